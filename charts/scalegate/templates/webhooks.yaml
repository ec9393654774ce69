{{- define "scalegate.call" -}}
admissionReviewVersions: [v1]
clientConfig:
  service:
    namespace: {{ .root.Release.Namespace | quote }}
    name: {{ include "scalegate.name" .root }}
    port: {{ .root.Values.port }}
    path: {{ .path }}
  {{- with .root.Values.certificates }}
  {{- if and (eq .mode "files") .files.caBundle }}
  caBundle: {{ b64enc .files.caBundle }}
  {{- end }}
  {{- end }}
{{- end }}

{{- define "scalegate.guard" -}}
{{ include "scalegate.call" (dict "root" . "path" "/admission/pod-eviction") }}
sideEffects: NoneOnDryRun
{{- with .Values.eviction }}
failurePolicy: {{ .failurePolicy }}
timeoutSeconds: {{ .timeoutSeconds }}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ list "kube-system" $.Release.Namespace | uniq | toJson }}
    {{- if and .namespaces .allNamespaces }}
    {{- fail "set eviction.namespaces or eviction.allNamespaces, not both" }}
    {{- else if .namespaces }}
    - key: kubernetes.io/metadata.name
      operator: In
      values: {{ toJson .namespaces }}
    {{- else if not .allNamespaces }}
    - key: scalegate.io/guard
      operator: In
      values: ["true"]
    {{- end }}
{{- end }}
{{- end }}

{{- if include "scalegate.hasWebhooks" . }}
{{- $crds := include "scalegate.crds" . | fromJson }}
{{- $kinds := include "scalegate.kinds" . | fromJsonArray }}
{{- $validate := include "scalegate.call" (dict "root" . "path" "/admission/validate") }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "scalegate.clusterMetadata" . | nindent 2 }}
  {{- if eq .Values.certificates.mode "certManager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "scalegate.name" . }}
  {{- end }}
webhooks:
  {{- if $kinds }}
  - name: validate.scalegate.io
    {{- $validate | nindent 4 }}
    sideEffects: None
    failurePolicy: {{ .Values.admission.failurePolicy }}
    timeoutSeconds: {{ .Values.admission.timeoutSeconds }}
    rules:
      {{- range $kinds }}
      {{- $spec := (get $crds .).spec }}
      - apiGroups: [{{ $spec.group }}]
        apiVersions:
          {{- range $spec.versions }}
          - {{ .name }}
          {{- end }}
        resources: [{{ $spec.names.plural }}{{ if eq . "Scaler" }}, scalers/scale{{ end }}]
        operations: [CREATE, UPDATE]
        scope: {{ $spec.scope }}
      {{- end }}
  {{- end }}
  {{- if has "Scaler" $kinds }}
  # It only warns, and the operator that writes the status must never wait long for it.
  - name: scaler-status.scalegate.io
    {{- $validate | nindent 4 }}
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    rules:
      - apiGroups: [autoscaling.stackable.tech]
        apiVersions: [v1alpha1]
        resources: [scalers/status]
        operations: [UPDATE]
        scope: Namespaced
  {{- end }}
  {{- if .Values.eviction.enabled }}
  # No objectSelector: it would test the Eviction's labels, not the pod's.
  - name: evictions.scalegate.io
    {{- include "scalegate.guard" . | nindent 4 }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods/eviction]
        operations: [CREATE]
        scope: Namespaced
  {{- if .Values.eviction.guardDeletes }}
  - name: deletes.scalegate.io
    {{- include "scalegate.guard" . | nindent 4 }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [DELETE]
        scope: Namespaced
    # The server would pass the rest. Not asking lets kubelets finish deletions while it is down.
    matchConditions:
      - name: ready-and-not-terminating
        expression: >-
          !has(oldObject.metadata.deletionTimestamp) && has(oldObject.status.conditions) &&
          oldObject.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  {{- end }}
  {{- end }}
{{- end }}
