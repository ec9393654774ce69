apiVersion: core.kubestitute.quortex.io/v1alpha1
kind: Instance
metadata:
  name: encoders-spare
spec:
  autoscalingGroup: "" # instance/group-name: what a chart renders when its value is not set
