# ingester-zone-a-7, ingester-zone-b-7 and ingester-zone-c-7 hold one partition, and only one of them may be down.
apiVersion: rollout-operator.grafana.com/v1
kind: ZoneAwarePodDisruptionBudget
metadata:
  name: ingester
spec:
  selector:
    matchLabels: {rollout-group: ingester}
  maxUnavailable: 1
  podNamePartitionRegex: ingester-zone-[a-z]-([0-9]+)
  crossZoneEvictionDelay: 5m
