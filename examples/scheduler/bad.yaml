apiVersion: core.kubestitute.quortex.io/v1alpha1
kind: Scheduler
metadata:
  name: encoders
spec: # scheduler/no-trigger: the schema lets it be left out, and the controller then does nothing
  autoscalingGroupTargets: [encoders-spot-a, encoders-spot-b]
  autoscalingGroupFallback: encoders-spot-b # scheduler/target-is-fallback: it would fall back on itself
  scaleUpRules:
    policies:
      - leftOperand: {field: LongNotStarted} # scheduler/long-not-started: this never matches
        operator: greaterThan
        rightOperand: {int: 0}
        replicas: {int: 2}
  scaleDownRules: # scheduler/no-policies: the machines would run for ever
    stabilizationWindowSeconds: 300
