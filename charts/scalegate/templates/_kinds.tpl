{{/* The bundled CRDs, by kind. They give the webhooks their groups, versions and plurals. */}}
{{- define "scalegate.crds" -}}
{{- $crds := dict -}}
{{- range $_, $file := .Files.Glob "files/crds/*.yaml" -}}
{{- $crd := toString $file | fromYaml -}}
{{- $_ := set $crds $crd.spec.names.kind $crd -}}
{{- end -}}
{{- toJson $crds -}}
{{- end }}

{{/* The kinds that are validated, as a JSON list. */}}
{{- define "scalegate.kinds" -}}
{{- if .Values.admission.enabled }}{{ include "scalegate.kindsOn" (list . .Values.admission.kinds) }}{{ else }}[]{{ end -}}
{{- end }}

{{/*
The kinds under `crds` whose CRD is already in the cluster and is not this release's, as a JSON list. Helm refuses
to install over those, and an uninstalled release leaves its own behind.
*/}}
{{- define "scalegate.foreignCrds" -}}
{{- $kinds := list -}}
{{- $crds := include "scalegate.crds" . | fromJson -}}
{{- range $kind := include "scalegate.kindsOn" (list . .Values.crds) | fromJsonArray -}}
{{- $crd := get $crds $kind -}}
{{- with lookup $crd.apiVersion $crd.kind "" $crd.metadata.name -}}
{{- $owner := .metadata.annotations | default dict -}}
{{- if or (ne (get $owner "meta.helm.sh/release-name") $.Release.Name) (ne (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace) -}}
{{- $kinds = append $kinds $kind -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- toJson $kinds -}}
{{- end }}
