# Four wiring mistakes, all visible in this one file.
apiVersion: agones.dev/v1
kind: Fleet
metadata: {name: arena, namespace: games}
spec:
  template:
    spec:
      counters: {rooms: {capacity: 4}}
      template: {spec: {containers: [{name: g, image: g}]}}
---
apiVersion: scalegate.io/v1alpha1
kind: FleetPolicy
metadata: {name: arena, namespace: games}
spec:
  minReplicas: 1
  policies:
    - {type: Counter, counter: {key: room, bufferSize: 5, maxCapacity: 100}}   # 1: the Fleet's key is "rooms"
    - {type: Webhook, webhook: {service: {name: scalegate, namespace: scalegate, port: 8000, path: /fleet/arena}}}  # 2: calls itself
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata: {name: arena, namespace: games}
spec:
  fleetName: arenna   # 3: no such Fleet
  policy:
    type: Webhook
    webhook:
      service: {name: scalegate, namespace: scalegate, port: 8000, path: /fleet/aerna}  # 4: no such FleetPolicy
