"""What only a TopologyDisruptionBudget needs: nodes, headcounts, the roster and its status."""
