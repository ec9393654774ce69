"""The rules of Agones's scaling policies, which FleetAutoscaler and FleetPolicy share."""
