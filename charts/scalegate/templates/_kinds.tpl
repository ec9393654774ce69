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
{{- $kinds := list -}}
{{- range $kind, $on := .Values.admission.kinds -}}
{{- if and $on $.Values.admission.enabled }}{{ $kinds = append $kinds $kind }}{{ end -}}
{{- end -}}
{{- toJson $kinds -}}
{{- end }}

{{/* Not empty when the API server has anything to call. */}}
{{- define "scalegate.hasWebhooks" -}}
{{- if or .Values.eviction.enabled (include "scalegate.kinds" . | fromJsonArray) }}true{{ end -}}
{{- end }}
