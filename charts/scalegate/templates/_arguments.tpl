{{/* The server's command line, one argument to a line. */}}
{{- define "scalegate.arguments" -}}
{{- $kinds := include "scalegate.kinds" . | fromJsonArray -}}
{{- if not (or $kinds .Values.eviction.enabled .Values.fleet.enabled) }}
{{- fail "every door is switched off; enable admission, eviction or fleet" }}
{{- end -}}
serve
--port={{ .Values.port }}
--metrics-port={{ .Values.metricsPort }}
--shutdown-delay={{ .Values.shutdownDelaySeconds }}
{{- if include "scalegate.hasWebhooks" . }}
--webhook-configuration={{ include "scalegate.name" . }}
{{- end }}

{{- with .Values.certificates }}
{{- if eq .mode "selfManaged" }}
--tls-secret={{ $.Release.Namespace }}/{{ include "scalegate.secretName" $ }}
--tls-host={{ include "scalegate.host" $ }}
--tls-lifetime={{ .selfManaged.lifetime }}
--tls-ca-lifetime={{ .selfManaged.caLifetime }}
{{- else }}
--tls-cert=/etc/scalegate/tls/tls.crt
--tls-key=/etc/scalegate/tls/tls.key
{{- end }}
{{- if .clientCAConfigMap }}
--tls-client-ca=/etc/scalegate/clients/ca.crt
{{- end }}
{{- end }}

{{- if $kinds }}
--door=admission
{{- range $kinds }}
--kind={{ . }}
{{- end }}
{{- /* The API server has already enforced the installed CRD, which may be newer than ours. */}}
--warn-only=schema
{{- range .Values.admission.warnOnly }}
--warn-only={{ . }}
{{- end }}
{{- range .Values.admission.tierTemplates }}
--tier-template={{ . }}
{{- end }}
{{- end }}

{{- with .Values.eviction }}
{{- if .enabled }}
--door=eviction
--settle-seconds={{ .settleSeconds }}
--claim-seconds={{ .claimSeconds }}
{{- if .observe }}
--observe
{{- end }}
{{- range .deleteExemptUsers }}
--delete-exempt-user={{ . }}
{{- end }}
{{- end }}
{{- end }}

{{- with .Values.fleet }}
{{- if .enabled }}
--door=fleet
--fleet-port={{ .port }}
--fleet-call-seconds={{ .callSeconds }}
--fleet-wasm-processes={{ .wasmProcesses }}
{{- range .allowedHosts }}
--fleet-allow-host={{ . }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
