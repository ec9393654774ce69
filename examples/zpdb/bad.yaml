apiVersion: rollout-operator.grafana.com/v1
kind: ZoneAwarePodDisruptionBudget
metadata:
  name: ingester
  annotations:
    scalegate.io/mode: dry-run # zpdb/annotation: the mode that only watches is called observe
spec:
  selector:
    matchLabels: {rollout-group: ingester}
  podNamePartitionRegex: (?<=zone-[a-z]-)([0-9]+) # zpdb/regex: RE2 cannot look behind
  crossZoneEvictionDelay: 20m # zpdb/delay-long: an EKS node upgrade gives up first
