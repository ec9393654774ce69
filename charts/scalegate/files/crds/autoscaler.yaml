# The names, structure and constraints of PingCAP's Autoscaler.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: autoscalers.autoscaling.pingcap.com
spec:
  group: autoscaling.pingcap.com
  scope: Namespaced
  names:
    kind: Autoscaler
    listKind: AutoscalerList
    plural: autoscalers
    singular: autoscaler
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: Moves a workload between resource tiers as its usage changes.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [metrics, mode, targetRef, tiers]
              properties:
                behavior:
                  description: Damping for each direction.
                  type: object
                  properties:
                    scaleDown: &direction
                      type: object
                      properties:
                        stabilizationWindowSeconds:
                          description: How far back earlier recommendations still count.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 3600
                    scaleUp: *direction
                metrics:
                  description: The usage signals to follow.
                  type: array
                  minItems: 1
                  items:
                    type: object
                    required: [type]
                    x-kubernetes-validations:
                      - message: metrics.resource must be set if and only if metrics.type == 'Resource'
                        rule: 'self.type == ''Resource'' ? has(self.resource) : !has(self.resource)'
                    properties:
                      resource:
                        type: object
                        required: [name, target]
                        properties:
                          name:
                            description: The resource to measure, such as cpu.
                            type: string
                          target:
                            type: object
                            required: [type]
                            x-kubernetes-validations:
                              - message: averageUtilization must be set if and only if target.type == 'Utilization'
                                rule: 'self.type == ''Utilization'' ? has(self.averageUtilization) : !has(self.averageUtilization)'
                            properties:
                              averageUtilization:
                                description: Wanted usage, in percent.
                                type: integer
                                format: int32
                                minimum: 1
                                maximum: 100
                              type:
                                type: string
                                enum: [Utilization]
                      type:
                        type: string
                        enum: [Resource]
                mode:
                  description: AUTO acts, DRY_RUN only recommends, DISABLED does neither.
                  type: string
                  enum: [AUTO, DRY_RUN, DISABLED]
                policy:
                  description: How to choose among the tiers that fit.
                  type: string
                  enum: [CostOptimized]
                replicas:
                  description: Bounds on the replica count.
                  type: object
                  required: [max, min]
                  x-kubernetes-validations:
                    - message: replicas.max must be greater than or equal to replicas.min
                      rule: self.max >= self.min
                  properties:
                    max: {type: integer, format: int32, minimum: 1}
                    min: {type: integer, format: int32, minimum: 0}
                targetRef:
                  description: The workload to resize.
                  type: object
                  required: [apiVersion, kind, name]
                  properties:
                    apiVersion: {type: string, minLength: 1}
                    kind: {type: string, minLength: 1}
                    name: {type: string, minLength: 1}
                tiers:
                  description: The sizes to choose from.
                  type: object
                  required: [sets, template]
                  properties:
                    sets:
                      description: Groups of tiers, appended to one another.
                      type: array
                      minItems: 1
                      items:
                        type: object
                        required: [dimensions]
                        properties:
                          dimensions:
                            description: Axes whose choices are multiplied.
                            type: array
                            minItems: 1
                            items:
                              type: object
                              required: [resources]
                              properties:
                                resources:
                                  description: Resources that move in step along this axis.
                                  type: array
                                  minItems: 1
                                  items:
                                    type: object
                                    required: [name]
                                    x-kubernetes-validations:
                                      - message: exactly one of variants or range must be set
                                        rule: has(self.variants) != has(self.range)
                                    properties:
                                      name: {type: string}
                                      range:
                                        description: Quantities from min to max, one step apart.
                                        type: object
                                        required: [max, min, step]
                                        properties:
                                          max: &quantity
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                            anyOf: [{type: integer}, {type: string}]
                                          min: *quantity
                                          step: *quantity
                                      variants:
                                        description: Quantities listed one by one.
                                        type: array
                                        minItems: 1
                                        items: *quantity
                    template:
                      description: The tier template to build on.
                      type: object
                      required: [name]
                      properties:
                        name: {type: string, minLength: 1}
            status:
              description: Written by the controller.
              type: object
              properties:
                conditions:
                  type: array
                  items:
                    type: object
                    required: [lastTransitionTime, message, reason, status, type]
                    properties:
                      lastTransitionTime: {type: string, format: date-time}
                      message: {type: string, maxLength: 32768}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      status:
                        description: Written by the controller.
                        type: string
                        enum: ['True', 'False', Unknown]
                      type:
                        type: string
                        maxLength: 316
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                observedGeneration: {type: integer, format: int64}
