- id: scalegate-check
  name: scalegate check
  description: Check autoscaler and disruption budget manifests as the cluster would.
  entry: scalegate check
  language: python
  types_or: [yaml, json]
  # One process must see all the files, for the rules across objects.
  require_serial: true
  # A run that passes still says what it skipped.
  verbose: true
