- id: scalegate-check
  name: scalegate check
  description: Check autoscaler and disruption budget manifests as the cluster would.
  entry: scalegate check
  language: python
  types_or: [yaml, json]
  # A chart's templates are not YAML until Helm has rendered them.
  exclude: (^|/)templates/
  # One process must see all the files, for the rules across objects.
  require_serial: true
