apiVersion: core.kubestitute.quortex.io/v1alpha1
kind: PriorityExpander
metadata:
  name: priority-expander-default
spec:
  template: | # priorityexpander/template: a name with dashes cannot follow a dot
    50:
    {{- if lt .encoders-spot-a.Ready 3 }}
      - encoders-spot-a
    {{- end }}
    10:
      - .*
