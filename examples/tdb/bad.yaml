apiVersion: scalegate.io/v1alpha1
kind: TopologyDisruptionBudget
metadata:
  name: store
  annotations:
    scalegate.io/mode: observe # tdb/annotation: this kind has spec.mode
spec:
  selector:
    matchExpressions:
      - {key: app, operator: In} # tdb/expression: In needs values
  partitionLabels: [shard]
  maxUnavailable: 50% # tdb/percentage-with-partitions: a shard's allowance is a count
