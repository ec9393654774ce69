# The names, structure and constraints of kubestitute's PriorityExpander.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: priorityexpanders.core.kubestitute.quortex.io
spec:
  group: core.kubestitute.quortex.io
  scope: Namespaced
  names:
    kind: PriorityExpander
    listKind: PriorityExpanderList
    plural: priorityexpanders
    singular: priorityexpander
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - jsonPath: .status.state
          name: Status
          type: string
        - jsonPath: .status.configMapPath
          name: ConfigMapPath
          type: string
      schema:
        openAPIV3Schema:
          description: Keeps cluster-autoscaler's priority ConfigMap current.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [template]
              properties:
                template:
                  description: A Go template that yields priorities from the node groups' health.
                  type: string
            status:
              description: Written by the controller.
              type: object
              properties:
                configMapPath:
                  description: The ConfigMap written, as namespace/name.
                  type: string
                lastSuccessfulUpdate:
                  description: When it was last written.
                  type: string
                  format: date-time
                state:
                  description: How the latest attempt ended.
                  type: string
