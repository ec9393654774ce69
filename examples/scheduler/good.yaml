# When spot capacity runs short for two minutes, make up the difference with on-demand machines.
apiVersion: core.kubestitute.quortex.io/v1alpha1
kind: Scheduler
metadata:
  name: encoders
spec:
  trigger: ClusterAutoscaler
  autoscalingGroupTargets: [encoders-spot-a, encoders-spot-b]
  autoscalingGroupFallbacks: [encoders-fallback-a, encoders-fallback-b]
  scaleUpRules:
    stabilizationWindowSeconds: 240
    policies:
      - leftOperand: {field: CloudProviderTarget}
        operator: greaterThan
        rightOperand: {field: Ready}
        periodSeconds: 120
        replicas:
          operation:
            leftOperand: {field: CloudProviderTarget}
            operator: minus
            rightOperand: {field: Ready}
  scaleDownRules:
    stabilizationWindowSeconds: 300
    policies:
      - leftOperand: {field: Ready}
        operator: greaterThanOrEqual
        rightOperand: {field: CloudProviderTarget}
        periodSeconds: 600
