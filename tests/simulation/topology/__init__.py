"""The simulation under a TopologyDisruptionBudget."""
