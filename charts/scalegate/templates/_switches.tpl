{{/*
`helm upgrade --reuse-values` brings the earlier release's values and none of this chart's defaults. So a value that
0.1 lacks may be absent, and the templates must then do what its default says. These are not empty when they are on.
*/}}

{{- define "scalegate.enabled" -}}
{{- if ne (toString .Values.enabled) "false" }}true{{ end -}}
{{- end }}

{{- define "scalegate.pins" -}}
{{- if and .Values.eviction.enabled (ne (toString .Values.eviction.pin) "false") }}true{{ end -}}
{{- end }}

{{/* The API server has something to call. */}}
{{- define "scalegate.hasWebhooks" -}}
{{- if or .Values.eviction.enabled (include "scalegate.kinds" . | fromJsonArray) }}true{{ end -}}
{{- end }}

{{- define "scalegate.topologyBudgets" -}}
{{- if ne (toString (.Values.topologyBudgets | default dict).enabled) "false" }}true{{ end -}}
{{- end }}

{{/* Takes the root and a map of kinds to switches. Gives the kinds that are on, as a JSON list. */}}
{{- define "scalegate.kindsOn" -}}
{{- $switches := deepCopy (last .) -}}
{{- $topology := and (include "scalegate.topologyBudgets" (first .)) (ne (toString $switches.TopologyDisruptionBudget) "false") -}}
{{- $kinds := list -}}
{{- range $kind, $on := set $switches "TopologyDisruptionBudget" $topology -}}
{{- if $on }}{{ $kinds = append $kinds $kind }}{{ end -}}
{{- end -}}
{{- toJson $kinds -}}
{{- end }}

{{/* RBAC rules for the /scale of pods' owners. */}}
{{- define "scalegate.scaleRules" -}}
{{- $default := list "apps/replicasets" "argoproj.io/rollouts" "postgresql.cnpg.io/clusters" "core.pingcap.com/tikvgroups" -}}
{{- range dig "scaleResources" $default (.Values.topologyBudgets | default dict) }}
- apiGroups: [{{ splitList "/" . | first | quote }}]
  resources: [{{ splitList "/" . | last }}/scale]
  verbs: [get]
{{- end }}
{{- end }}
