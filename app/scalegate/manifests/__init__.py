"""Reading YAML, JSON and CRD files, with positions."""
