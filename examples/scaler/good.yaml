# The size of one NiFi role group. A HorizontalPodAutoscaler writes it through /scale.
apiVersion: autoscaling.stackable.tech/v1alpha1
kind: Scaler
metadata:
  name: nifi-node-default
spec:
  replicas: 3
