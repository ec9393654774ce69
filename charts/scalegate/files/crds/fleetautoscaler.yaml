# The names, structure and constraints of Agones's FleetAutoscaler.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleetautoscalers.autoscaling.agones.dev
spec:
  group: autoscaling.agones.dev
  scope: Namespaced
  names:
    kind: FleetAutoscaler
    plural: fleetautoscalers
    shortNames: [fas]
    singular: fleetautoscaler
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: Sizes one Fleet of game servers.
          type: object
          properties:
            spec:
              type: object
              required: [fleetName, policy]
              properties:
                fleetName:
                  description: The Fleet to size, in this namespace.
                  type: string
                  minLength: 1
                  maxLength: 63
                  pattern: ^[a-z0-9]([-\.a-z0-9]*[a-z0-9])?$
                policy:
                  description: How the size is worked out; type names the block to use.
                  type: object
                  required: [type]
                  properties:
                    type:
                      type: string
                      enum: [Buffer, Webhook, Counter, List, Wasm, Schedule, Chain]
                    buffer: &buffer
                      description: Keeps spare servers beyond those allocated.
                      type: object
                      nullable: true
                      required: [maxReplicas]
                      properties:
                        minReplicas: {type: integer, minimum: 0}
                        maxReplicas: {type: integer, minimum: 1}
                        bufferSize: &bufferSize
                          description: The spare amount, as a count or a percentage.
                          x-kubernetes-int-or-string: true
                          anyOf: [{type: integer}, {type: string}]
                    webhook: &webhook
                      description: Asks an HTTP endpoint for the size.
                      type: object
                      nullable: true
                      properties: &endpoint
                        url: {type: string}
                        service:
                          type: object
                          required: [namespace, name]
                          properties:
                            namespace: {type: string}
                            name: {type: string}
                            path: {type: string}
                            port: {type: integer}
                        caBundle:
                          description: PEM certificates to trust, in base64.
                          type: string
                          format: byte
                    counter: &counter
                      description: Keeps spare capacity in a counter.
                      type: object
                      nullable: true
                      required: [key, bufferSize, maxCapacity]
                      properties: &capacity
                        key:
                          description: Its name in the Fleet's template.
                          type: string
                        minCapacity:
                          description: The floor on capacity across the Fleet.
                          type: integer
                          minimum: 0
                        maxCapacity:
                          description: The ceiling on capacity across the Fleet.
                          type: integer
                          minimum: 1
                        bufferSize: *bufferSize
                    list: &list
                      description: Keeps spare capacity in a list.
                      type: object
                      nullable: true
                      required: [key, bufferSize, maxCapacity]
                      properties: *capacity
                    schedule: &schedule
                      description: Applies an inner policy at set times.
                      type: object
                      nullable: true
                      required: [policy]
                      properties:
                        between:
                          description: RFC 3339 times outside which the schedule is off.
                          type: object
                          nullable: true
                          properties:
                            start: {type: string}
                            end: {type: string}
                        activePeriod:
                          description: A window that repeats.
                          type: object
                          nullable: true
                          properties:
                            timezone:
                              description: The IANA zone of startCron.
                              type: string
                            startCron:
                              description: When each window opens.
                              type: string
                            duration:
                              description: How long each window lasts, as a Go duration.
                              type: string
                        policy:
                          type: object
                          required: [type]
                          properties:
                            type:
                              type: string
                              enum: [Buffer, Webhook, Counter, List, Wasm]
                            buffer: *buffer
                            webhook: *webhook
                            counter: *counter
                            list: *list
                            wasm: &wasm
                              description: Asks a WebAssembly module for the size.
                              type: object
                              nullable: true
                              required: [from]
                              properties:
                                function:
                                  description: The export to call.
                                  type: string
                                  default: scale
                                config:
                                  description: Settings handed to the module.
                                  type: object
                                  additionalProperties: {type: string}
                                from:
                                  description: Where to download the module.
                                  type: object
                                  required: [url]
                                  properties:
                                    url:
                                      type: object
                                      nullable: true
                                      properties: *endpoint
                                hash:
                                  description: The module's SHA-256, in hex.
                                  type: string
                                  pattern: ^[a-fA-F0-9]{64}$
                    chain:
                      description: Policies tried in order until one answers.
                      type: array
                      nullable: true
                      items:
                        type: object
                        nullable: true
                        required: [type]
                        properties:
                          id: {type: string}
                          type:
                            type: string
                            enum: [Buffer, Webhook, Counter, List, Wasm, Schedule]
                          buffer: *buffer
                          webhook: *webhook
                          counter: *counter
                          list: *list
                          schedule: *schedule
                          wasm: *wasm
                    wasm: *wasm
                sync:
                  description: How often Agones asks.
                  type: object
                  required: [type]
                  properties:
                    type:
                      type: string
                      enum: [FixedInterval]
                    fixedInterval:
                      type: object
                      nullable: true
                      required: [seconds]
                      properties:
                        seconds: {type: integer, minimum: 0, exclusiveMinimum: true}
            status:
              description: Written by Agones.
              type: object
              properties:
                currentReplicas: {type: integer}
                desiredReplicas: {type: integer}
                lastScaleTime: {type: string, format: date-time, nullable: true}
                ableToScale: {type: boolean}
                scalingLimited: {type: boolean}
                lastAppliedPolicy: {type: string, default: ''}
