# Six tiers: three sizes in which cpu and memory grow together, each with two disks.
apiVersion: autoscaling.pingcap.com/v1alpha1
kind: Autoscaler
metadata:
  name: orders-tikv
spec:
  mode: AUTO
  targetRef: {apiVersion: core.pingcap.com/v1alpha1, kind: TiKVGroup, name: orders}
  replicas: {min: 3, max: 9}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600}
  tiers:
    template: {name: standard}
    sets:
      - dimensions:
          - resources:
              - {name: cpu, variants: ["2", "4", "8"]}
              - {name: memory, variants: [8Gi, 16Gi, 32Gi]}
          - resources:
              - name: storage
                range: {min: 512Gi, max: 1Ti, step: 512Gi}
