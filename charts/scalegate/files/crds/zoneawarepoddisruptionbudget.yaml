# The names, structure and constraints of Grafana's ZoneAwarePodDisruptionBudget.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zoneawarepoddisruptionbudgets.rollout-operator.grafana.com
spec:
  group: rollout-operator.grafana.com
  scope: Namespaced
  names:
    kind: ZoneAwarePodDisruptionBudget
    plural: zoneawarepoddisruptionbudgets
    singular: zoneawarepoddisruptionbudget
    shortNames: [zpdb]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: Limits evictions to one zone, or to a few pods of each partition.
          type: object
          properties:
            spec:
              type: object
              required: [selector]
              properties:
                maxUnavailable:
                  description: Pods that one zone or partition may be short of.
                  type: integer
                  minimum: 0
                maxUnavailablePercentage:
                  description: The same allowance as a share of a zone's replicas. Not for partitions.
                  type: integer
                  minimum: 0
                  maximum: 100
                selector:
                  description: Labels of the pods and StatefulSets to guard.
                  type: object
                  required: [matchLabels]
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties: {type: string}
                podNamePartitionRegex:
                  description: Captures the partition from a pod's name. Setting it counts by partition, across zones.
                  type: string
                podNameRegexGroup:
                  description: Which capture is the partition, counting from 1.
                  type: integer
                  minimum: 1
                crossZoneEvictionDelay:
                  description: A Go duration to wait, after a pod is ready again, before its partition loses another.
                  type: string
