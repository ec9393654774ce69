# The names, structure and constraints of kubestitute's Instance.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: instances.core.kubestitute.quortex.io
spec:
  group: core.kubestitute.quortex.io
  scope: Namespaced
  names:
    kind: Instance
    listKind: InstanceList
    plural: instances
    singular: instance
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - jsonPath: .status.state
          name: STATUS
          type: string
        - jsonPath: .status.ec2InstanceID
          name: EC2 INSTANCE
          type: string
        - jsonPath: .status.node
          name: NODE
          type: string
      schema:
        openAPIV3Schema:
          description: One EC2 machine added to a fallback group.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [autoscalingGroup]
              properties:
                autoscalingGroup:
                  description: The group to add the machine to.
                  type: string
                honorCooldown:
                  description: Wait out the group's cooldown first.
                  type: boolean
            status:
              description: Written by the controller.
              type: object
              properties:
                ec2InstanceID:
                  description: The machine's id in EC2.
                  type: string
                node:
                  description: The node that it joined as.
                  type: string
                state:
                  description: How far it has come.
                  type: string
