apiVersion: autoscaling.pingcap.com/v1alpha1
kind: Autoscaler
metadata:
  name: orders-tikv
spec:
  mode: AUTO
  targetRef: {apiVersion: core.pingcap.com/v1alpha1, kind: TiKVGroup, name: orders}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  tiers:
    template: {name: standard}
    sets:
      - dimensions:
          - resources:
              - {name: cpu, variants: ["2", "8", "4"]} # autoscaler/variants-descend: 4 follows 8
              - {name: memory, variants: [8Gi, 16Gi]} # autoscaler/variant-counts: three cpus, two memories
          - resources:
              - name: storage
                range: {min: 500Gi, max: 1Ti, step: 500Gi} # autoscaler/range-unreachable: 1Ti is 1024Gi
