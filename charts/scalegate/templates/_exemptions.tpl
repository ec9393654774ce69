{{/*
The users whose deletes the server passes, as one RE2 pattern. The API server must not even ask about them: with no
replica up, the scheduler could otherwise not preempt a pod to make room for one. A test holds the two lists equal.
*/}}
{{- define "scalegate.exemptUsers" -}}
{{- $controller := "system:serviceaccount:kube-system:" -}}
{{- $users := .Values.eviction.deleteExemptUsers | default (list
  "system:node:*"
  "system:kube-scheduler"
  (print $controller "node-controller")
  (print $controller "generic-garbage-collector")
  (print $controller "pod-garbage-collector")
  (print $controller "karpenter")
  "system:serviceaccount:karpenter:karpenter"
) -}}
(?s)^(?:{{ range $users }}{{ include "scalegate.wildcards" . }}|{{ end }}{{ $controller }}namespace-controller)$
{{- end }}

{{/* A shell pattern as RE2. As in the server, *, ? and [...] are special, and everything else is text. */}}
{{- define "scalegate.wildcards" -}}
{{- range regexFindAll `\[(!.|[^!])[^\]]*\]|.` . -1 -}}
{{- if eq . "*" }}.*
{{- else if eq . "?" }}.
{{- else if regexMatch `^\[.` . }}{{ include "scalegate.characterSet" (trimPrefix "[" . | trimSuffix "]") }}
{{- else }}{{ regexQuoteMeta . }}
{{- end -}}
{{- end -}}
{{- end }}

{{/* What stood between the brackets. A backward range matches nothing, where RE2 would refuse it. */}}
{{- define "scalegate.characterSet" -}}
{{- $members := "" -}}
{{- range regexFindAll `.-.|.` (trimPrefix "!" .) -1 -}}
{{- $ends := regexFindAll `.` . -1 -}}
{{- if le (first $ends) (last $ends) -}}
{{- $members = printf "%s%s-%s" $members (regexQuoteMeta (first $ends) | replace "-" `\-`) (regexQuoteMeta (last $ends) | replace "-" `\-`) -}}
{{- end -}}
{{- end -}}
[{{ if hasPrefix "!" . }}^{{ end }}{{ $members | default `\P{Any}` }}]
{{- end }}
