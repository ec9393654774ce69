# For the CassandraDatacenter dc1 of the cluster cluster1. See docs/recipes.md#cassandra.
apiVersion: scalegate.io/v1alpha1
kind: TopologyDisruptionBudget
metadata:
  name: dc1
spec:
  selector:
    matchLabels:
      cassandra.datastax.com/cluster: cluster1
      cassandra.datastax.com/datacenter: dc1
  zone:
    podLabel: cassandra.datastax.com/rack
  maxUnavailable: 100%
  minReadySeconds: 120
