image:
  repository: scalegate
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []
replicas: 2
port: 10250
metricsPort: 9090
shutdownDelaySeconds: 5
admission:
  enabled: true
  failurePolicy: Fail
  timeoutSeconds: 10
  kinds:
    Autoscaler: true
    FleetAutoscaler: true
    FleetPolicy: true
    Instance: true
    PriorityExpander: true
    Scaler: true
    Scheduler: true
    ZoneAwarePodDisruptionBudget: true
  warnOnly: []
  tierTemplates: []
eviction:
  enabled: true
  failurePolicy: Fail
  timeoutSeconds: 10
  namespaces: []
  allNamespaces: false
  observe: false
  settleSeconds: 40
  claimSeconds: 120
  guardDeletes: false
  deleteExemptUsers: []
fleet:
  enabled: true
  port: 8000
  allowedHosts: []
  callSeconds: 5
  wasmProcesses: 2
certificates:
  mode: selfManaged
  selfManaged:
    lifetime: 2160h
    caLifetime: 87600h
  certManager:
    issuerRef: {}
  files:
    secretName: ""
    caBundle: ""
  clientCAConfigMap: ""
crds:
  Autoscaler: false
  FleetAutoscaler: false
  FleetPolicy: true
  Instance: false
  PriorityExpander: false
  Scaler: false
  Scheduler: false
  ZoneAwarePodDisruptionBudget: false
confineAccount: true
networkPolicy:
  enabled: false
  webhookFrom: []
  fleetFrom:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: agones-system
  metricsFrom: []
monitoring:
  serviceMonitor: false
  alerts: false
  dashboard: false
  labels: {}
resources:
  requests:
    cpu: 50m
    memory: 160Mi
  limits:
    memory: 1Gi
topologySpreadConstraints: []
affinity: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}
podLabels: {}
