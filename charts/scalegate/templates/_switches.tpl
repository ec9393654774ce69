{{/*
`helm upgrade --reuse-values` brings the earlier release's values and none of this chart's defaults. So a value that
0.1 lacks may be absent, and the templates must then do what its default says. These are not empty when they are on.
*/}}

{{- define "scalegate.enabled" -}}
{{- if ne (toString .Values.enabled) "false" }}true{{ end -}}
{{- end }}

{{/* The API server has something to call. */}}
{{- define "scalegate.hasWebhooks" -}}
{{- if or .Values.eviction.enabled (include "scalegate.kinds" . | fromJsonArray) }}true{{ end -}}
{{- end }}
