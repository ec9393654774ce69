"""Whether FleetAutoscalers, FleetPolicies and Fleets fit together, for `check`, admission and `doctor`."""
