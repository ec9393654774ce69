{{- if include "scalegate.enabled" . }}
{{- if ne (toString .Values.readerRole) "false" }}
# What `scalegate status` and `explain` read beyond the built-in role `view`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "scalegate.name" . }}-reader
  labels:
    {{- merge (dict "rbac.authorization.k8s.io/aggregate-to-view" "true") (include "scalegate.labels" . | fromYaml) | toYaml | nindent 4 }}
rules:
  - apiGroups: [rollout-operator.grafana.com]
    resources: [zoneawarepoddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [scalegate.io]
    resources: [fleetpolicies]
    verbs: [get, list, watch]
  # They say whether a budget is enforced. Only a ClusterRoleBinding grants this.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    verbs: [get, list]
{{- end }}
{{- end }}
