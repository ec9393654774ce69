# A StatefulSet that is spread over zones. A whole zone may be down, but only one.
apiVersion: scalegate.io/v1alpha1
kind: TopologyDisruptionBudget
metadata:
  name: store
spec:
  selector:
    matchLabels: {app: store}
  maxUnavailable: 100%
  minReadySeconds: 60
