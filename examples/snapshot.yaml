# A small cluster, cut down from what this prints:
#   kubectl get -A -o yaml zpdb,statefulsets,pods,pdb,nodes,fleetpolicies,fleets
# Mimir's ingesters run in three zones, and ingester-zone-a-1 is not ready. A game team has one Fleet.
apiVersion: v1
kind: List
items:
  - apiVersion: rollout-operator.grafana.com/v1
    kind: ZoneAwarePodDisruptionBudget
    metadata: {name: ingester, namespace: mimir}
    spec:
      maxUnavailable: 2
      selector:
        matchLabels: {rollout-group: ingester}

  - apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: ingester-zone-a
      namespace: mimir
      labels: {rollout-group: ingester, zone: zone-a}
    spec: {replicas: 3}
    status: {replicas: 3}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ingester-zone-a-0
      namespace: mimir
      creationTimestamp: "2025-11-03T09:10:00Z"
      labels: {rollout-group: ingester, zone: zone-a}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-a, controller: true}]
    spec: {nodeName: node-a1}
    status:
      phase: Running
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-11-03T09:11:30Z"}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ingester-zone-a-1
      namespace: mimir
      creationTimestamp: "2025-11-03T09:11:00Z"
      labels: {rollout-group: ingester, zone: zone-a}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-a, controller: true}]
    spec: {nodeName: node-a1}
    status:
      phase: Running
      conditions: [{type: Ready, status: "False", lastTransitionTime: "2025-11-03T09:12:30Z"}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ingester-zone-a-2
      namespace: mimir
      creationTimestamp: "2025-11-03T09:12:00Z"
      labels: {rollout-group: ingester, zone: zone-a}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-a, controller: true}]
    spec: {nodeName: node-a2}
    status:
      phase: Running
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-11-03T09:13:30Z"}]

  - apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: ingester-zone-b
      namespace: mimir
      labels: {rollout-group: ingester, zone: zone-b}
    spec: {replicas: 3}
    status: {replicas: 3}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ingester-zone-b-0
      namespace: mimir
      creationTimestamp: "2025-11-03T09:10:00Z"
      labels: {rollout-group: ingester, zone: zone-b}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-b, controller: true}]
    spec: {nodeName: node-b1}
    status:
      phase: Running
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-11-03T09:11:30Z"}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ingester-zone-b-1
      namespace: mimir
      creationTimestamp: "2025-11-03T09:11:00Z"
      labels: {rollout-group: ingester, zone: zone-b}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-b, controller: true}]
    spec: {nodeName: node-b1}
    status:
      phase: Running
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-11-03T09:12:30Z"}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ingester-zone-b-2
      namespace: mimir
      creationTimestamp: "2025-11-03T09:12:00Z"
      labels: {rollout-group: ingester, zone: zone-b}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-b, controller: true}]
    spec: {nodeName: node-b2}
    status:
      phase: Running
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-11-03T09:13:30Z"}]

  - apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: ingester-zone-c
      namespace: mimir
      labels: {rollout-group: ingester, zone: zone-c}
    spec: {replicas: 3}
    status: {replicas: 3}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ingester-zone-c-0
      namespace: mimir
      creationTimestamp: "2025-11-03T09:10:00Z"
      labels: {rollout-group: ingester, zone: zone-c}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-c, controller: true}]
    spec: {nodeName: node-c1}
    status:
      phase: Running
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-11-03T09:11:30Z"}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ingester-zone-c-1
      namespace: mimir
      creationTimestamp: "2025-11-03T09:11:00Z"
      labels: {rollout-group: ingester, zone: zone-c}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-c, controller: true}]
    spec: {nodeName: node-c1}
    status:
      phase: Running
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-11-03T09:12:30Z"}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ingester-zone-c-2
      namespace: mimir
      creationTimestamp: "2025-11-03T09:12:00Z"
      labels: {rollout-group: ingester, zone: zone-c}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ingester-zone-c, controller: true}]
    spec: {nodeName: node-c2}
    status:
      phase: Running
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-11-03T09:13:30Z"}]

  - apiVersion: v1
    kind: Node
    metadata: {name: node-a1, labels: {topology.kubernetes.io/zone: zone-a}}
    status: {conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a2, labels: {topology.kubernetes.io/zone: zone-a}}
    status: {conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b1, labels: {topology.kubernetes.io/zone: zone-b}}
    status: {conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b2, labels: {topology.kubernetes.io/zone: zone-b}}
    status: {conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-c1, labels: {topology.kubernetes.io/zone: zone-c}}
    status: {conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-c2, labels: {topology.kubernetes.io/zone: zone-c}}
    status: {conditions: [{type: Ready, status: "True"}]}

  - apiVersion: scalegate.io/v1alpha1
    kind: FleetPolicy
    metadata: {name: arena, namespace: games}
    spec:
      policies: # 20% spare, but never fewer than 6 servers
        - {type: Buffer, buffer: {bufferSize: 20%, minReplicas: 1, maxReplicas: 500}}
        - {type: Buffer, buffer: {bufferSize: 6, maxReplicas: 500}}
  - apiVersion: agones.dev/v1
    kind: Fleet
    metadata: {name: arena, namespace: games}
    spec: {replicas: 104}
    status: {replicas: 104, readyReplicas: 4, reservedReplicas: 0, allocatedReplicas: 100}
