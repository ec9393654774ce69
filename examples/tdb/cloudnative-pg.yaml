# For the Cluster pg, with enablePDB: false. See docs/recipes.md#cloudnativepg.
apiVersion: scalegate.io/v1alpha1
kind: TopologyDisruptionBudget
metadata:
  name: pg
spec:
  selector:
    matchLabels:
      cnpg.io/cluster: pg
      cnpg.io/podRole: instance # leaves out the Pooler's pods
  maxUnavailable: 100%
  minReadySeconds: 60
---
# Holds the primary until the operator has switched over. The name pg-primary is the operator's own.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pg-switchover-first
spec:
  selector:
    matchLabels:
      cnpg.io/cluster: pg
      cnpg.io/instanceRole: primary
  minAvailable: 1
