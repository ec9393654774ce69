# The names, structure and constraints of kubestitute's Scheduler.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: schedulers.core.kubestitute.quortex.io
spec:
  group: core.kubestitute.quortex.io
  scope: Namespaced
  names:
    kind: Scheduler
    listKind: SchedulerList
    plural: schedulers
    singular: scheduler
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: Adds machines to fallback groups while the target groups fall short.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                autoscalingGroupFallback:
                  description: The one group to add machines to. Keep it away from cluster-autoscaler.
                  type: string
                autoscalingGroupFallbacks:
                  description: Several fallback groups, in place of the singular field.
                  type: array
                  minItems: 1
                  items: {type: string}
                autoscalingGroupTarget:
                  description: The one group to watch.
                  type: string
                autoscalingGroupTargets:
                  description: Several groups to watch as a sum, in place of the singular field.
                  type: array
                  minItems: 1
                  items: {type: string}
                scaleDownRules:
                  description: When to remove a fallback machine.
                  type: object
                  properties:
                    policies:
                      description: Conditions, any of which removes one machine.
                      type: array
                      items:
                        type: object
                        required: [leftOperand, operator, rightOperand]
                        properties:
                          leftOperand: &operand
                            description: A health figure of the targets, or a constant.
                            type: object
                            properties:
                              field:
                                type: string
                                enum: [Ready, Unready, NotStarted, LongNotStarted, Registered, LongUnregistered, CloudProviderTarget]
                              int: {type: integer, format: int32}
                          operator:
                            type: string
                            enum: [equal, notEqual, greaterThan, greaterThanOrEqual, lowerThan, lowerThanOrEqual]
                          periodSeconds:
                            description: How long the condition must last.
                            type: integer
                            format: int32
                          rightOperand: *operand
                    stabilizationWindowSeconds:
                      description: The pause between two changes in this direction.
                      type: integer
                      format: int32
                scaleUpRules:
                  description: When to add fallback machines.
                  type: object
                  properties:
                    policies:
                      description: Conditions with counts; the largest count that applies is used.
                      type: array
                      items:
                        type: object
                        required: [leftOperand, operator, replicas, rightOperand]
                        properties:
                          leftOperand: *operand
                          operator:
                            type: string
                            enum: [equal, notEqual, greaterThan, greaterThanOrEqual, lowerThan, lowerThanOrEqual]
                          periodSeconds:
                            description: How long the condition must last.
                            type: integer
                            format: int32
                          replicas:
                            description: Machines wanted, as a constant or a calculation.
                            type: object
                            properties:
                              int: {type: integer, format: int32}
                              operation:
                                type: object
                                required: [leftOperand, operator, rightOperand]
                                properties:
                                  leftOperand: *operand
                                  operator:
                                    type: string
                                    enum: [plus, minus, multiply, divide]
                                  rightOperand: *operand
                          rightOperand: *operand
                    stabilizationWindowSeconds:
                      description: The pause between two changes in this direction.
                      type: integer
                      format: int32
                trigger:
                  description: Where the health figures come from.
                  type: string
                  enum: [ClusterAutoscaler]
            status:
              description: Written by the controller.
              type: object
              properties:
                lastScaleDown:
                  description: When a machine was last removed.
                  type: string
                  format: date-time
                lastScaleUp:
                  description: When machines were last added.
                  type: string
                  format: date-time
