{{/*
What the chart of 0.1.0 rendered for the release scalegate in gate, with admission.enabled=false, fleet.enabled=false
and eviction.settleSeconds=0. Only the ports and the Kubernetes version are left open.
*/}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: gate
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: gate
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
---
apiVersion: v1
kind: Secret
metadata:
  namespace: gate
  name: scalegate-keyring
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
type: Opaque
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
rules:
- apiGroups: [rollout-operator.grafana.com]
  resources: [zoneawarepoddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: ['']
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: ['']
  resources: [pods/status]
  verbs: [patch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [scalegate]
  verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scalegate}
subjects:
- {kind: ServiceAccount, namespace: gate, name: scalegate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: gate
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
rules:
- apiGroups: ['']
  resources: [secrets]
  resourceNames: [scalegate-keyring]
  verbs: [get, list, watch, patch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: gate
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scalegate}
subjects:
- {kind: ServiceAccount, namespace: gate, name: scalegate}
---
apiVersion: v1
kind: Service
metadata:
  namespace: gate
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
spec:
  selector: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate}
  ports:
  - {name: https, port: {{ .Values.port }}, targetPort: https}
  - {name: metrics, port: {{ .Values.metricsPort }}, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: gate
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: scalegate, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/name: scalegate,
        app.kubernetes.io/version: 0.1.0}
    spec:
      serviceAccountName: scalegate
      enableServiceLinks: false
      terminationGracePeriodSeconds: 37
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: scalegate
        image: scalegate:0.1.0
        imagePullPolicy: IfNotPresent
        args: [serve, --port={{ .Values.port }}, --metrics-port={{ .Values.metricsPort }}, --shutdown-delay=2, --webhook-configuration=scalegate, --tls-secret=gate/scalegate-keyring,
          --tls-host=scalegate.gate.svc, --tls-lifetime=2160h, --tls-ca-lifetime=87600h, --door=eviction, --settle-seconds=0,
          --claim-seconds=120]
        env:
        - name: SCALEGATE_HOST
          valueFrom:
            fieldRef: {fieldPath: status.podIP}
        ports:
        - {name: https, containerPort: {{ .Values.port }} }
        - {name: metrics, containerPort: {{ .Values.metricsPort }} }
        startupProbe:
          httpGet: {path: /healthz, port: metrics}
          periodSeconds: 2
          failureThreshold: 60
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          periodSeconds: 2
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          limits: {memory: 1Gi}
          requests: {cpu: 50m, memory: 160Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
      volumes:
      - name: tmp
        emptyDir: {medium: Memory, sizeLimit: 64Mi}
      topologySpreadConstraints:
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate}
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
webhooks:
- name: evictions.scalegate.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {namespace: gate, name: scalegate, port: {{ .Values.port }}, path: /admission/pod-eviction}
  sideEffects: NoneOnDryRun
  failurePolicy: Fail
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, gate]
    - key: scalegate.io/guard
      operator: In
      values: ['true']
  rules:
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [pods/eviction]
    operations: [CREATE]
    scope: Namespaced
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      resources: [pods/status]
      operations: [UPDATE]
    - apiGroups: [admissionregistration.k8s.io]
      apiVersions: [v1]
      resources: [validatingwebhookconfigurations]
      operations: [UPDATE]
  matchConditions:
  - {name: our-account, expression: 'request.userInfo.username == ''system:serviceaccount:gate:scalegate'''}
  variables:
  - {name: isPod, expression: request.resource.resource == 'pods'}
  - {name: new, expression: dyn(object)}
  - {name: old, expression: dyn(oldObject)}
  validations:
  - {message: scalegate may not change an object's metadata, reason: Forbidden, expression: 'dyn(object.metadata).all(k,
      k in ["managedFields","resourceVersion","generation"] || k in dyn(oldObject.metadata) && dyn(object.metadata)[k] ==
      dyn(oldObject.metadata)[k]) && dyn(oldObject.metadata).all(k, k in ["managedFields","resourceVersion","generation"]
      || k in dyn(object.metadata))'}
  - {message: scalegate may change nothing in a pod's status but its own condition, reason: Forbidden, expression: '!variables.isPod
      || dyn(variables.new.status).all(k, k in ["conditions"] || k in dyn(variables.old.status) && dyn(variables.new.status)[k]
      == dyn(variables.old.status)[k]) && dyn(variables.old.status).all(k, k in ["conditions"] || k in dyn(variables.new.status))
      && variables.new.status.?conditions.orValue([]).filter(c, c.type != ''scalegate.io/EvictionClaim'') == variables.old.status.?conditions.orValue([]).filter(c,
      c.type != ''scalegate.io/EvictionClaim'')'}
  - {message: scalegate may change nothing in its webhooks but caBundle, reason: Forbidden, expression: 'variables.isPod
      || variables.new.?webhooks.orValue([]).size() == variables.old.?webhooks.orValue([]).size() && variables.new.?webhooks.orValue([]).all(n,
      variables.old.webhooks.exists(o, dyn(n).all(k, k in ["clientConfig"] || k in dyn(o) && dyn(n)[k] == dyn(o)[k]) &&
      dyn(o).all(k, k in ["clientConfig"] || k in dyn(n)) && dyn(n.clientConfig).all(k, k in ["caBundle"] || k in dyn(o.clientConfig)
      && dyn(n.clientConfig)[k] == dyn(o.clientConfig)[k]) && dyn(o.clientConfig).all(k, k in ["caBundle"] || k in dyn(n.clientConfig))))'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: scalegate
  labels: {app.kubernetes.io/name: scalegate, app.kubernetes.io/instance: scalegate, app.kubernetes.io/version: 0.1.0, app.kubernetes.io/managed-by: Helm}
spec:
  policyName: scalegate
  validationActions: [Deny]
{{- end }}
