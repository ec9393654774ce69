# One more machine in an Auto Scaling group. A Scheduler makes these, and so can you.
apiVersion: core.kubestitute.quortex.io/v1alpha1
kind: Instance
metadata:
  name: encoders-spare
spec:
  autoscalingGroup: encoders-fallback-a
  honorCooldown: true
