# Grow the smaller of two zones first, and any other group only when neither can grow.
apiVersion: core.kubestitute.quortex.io/v1alpha1
kind: PriorityExpander
metadata:
  name: priority-expander-default
spec:
  template: |
    {{- $a := index . "encoders-spot-a" "Ready" -}}
    {{- $b := index . "encoders-spot-b" "Ready" -}}
    50:
      - encoders-spot-{{ if le $a $b }}a{{ else }}b{{ end }}
    30:
      - encoders-spot-.*
    10:
      - .*
