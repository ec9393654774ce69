# The names, structure and constraints of Stackable's Scaler.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scalers.autoscaling.stackable.tech
spec:
  group: autoscaling.stackable.tech
  scope: Namespaced
  names:
    categories: []
    kind: Scaler
    plural: scalers
    shortNames: []
    singular: scaler
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        scale:
          labelSelectorPath: .status.selector
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
        status: {}
      additionalPrinterColumns: []
      schema:
        openAPIV3Schema:
          description: Resizes a StatefulSet in stages, with hooks before and after.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [replicas]
              properties:
                replicas:
                  description: The count wanted, usually set by an HPA through /scale.
                  type: integer
                  format: uint16
                  minimum: 0.0
                  maximum: 65535.0
            status:
              description: Written by the operator.
              type: object
              nullable: true
              required: [lastTransitionTime, replicas, state]
              properties:
                lastTransitionTime:
                  description: When the state last changed.
                  type: string
                  format: date-time
                replicas:
                  description: The count that the StatefulSet is set to.
                  type: integer
                  format: uint16
                  minimum: 0.0
                  maximum: 65535.0
                selector:
                  description: Labels by which an HPA finds the pods.
                  type: string
                  nullable: true
                state:
                  description: The present stage; exactly one key is set.
                  type: object
                  oneOf:
                    - required: [idle]
                    - required: [preScaling]
                    - required: [scaling]
                    - required: [postScaling]
                    - required: [failed]
                  properties:
                    failed:
                      description: Stopped by a hook's error until the retry annotation is set.
                      type: object
                      required: [failedIn, reason]
                      properties:
                        failedIn:
                          description: The stage that failed.
                          type: string
                          enum: [PreScaling, Scaling, PostScaling]
                        reason:
                          description: What the hook reported.
                          type: string
                    idle:
                      description: At rest.
                      type: object
                    postScaling:
                      description: The hook that follows a resize is at work.
                      type: object
                      required: [previousReplicas]
                      properties:
                        previousReplicas:
                          description: The count before this resize.
                          type: integer
                          format: uint16
                          minimum: 0.0
                          maximum: 65535.0
                    preScaling:
                      description: The hook that precedes a resize is at work.
                      type: object
                    scaling:
                      description: The StatefulSet is changing size.
                      type: object
                      required: [previousReplicas]
                      properties:
                        previousReplicas:
                          description: The count before this resize.
                          type: integer
                          format: uint16
                          minimum: 0.0
                          maximum: 65535.0
          title: Scaler
