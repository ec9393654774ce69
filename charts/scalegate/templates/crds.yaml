{{- $kept := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" }}
{{- range $kind, $crd := include "scalegate.crds" . | fromJson }}
{{- if get $.Values.crds $kind }}
---
{{ merge (dict "metadata" (dict "annotations" $kept | deepCopy)) (omit $crd "status") | toYaml }}
{{- end }}
{{- end }}
