"""May this pod go now? Budgets, zones, partitions and claims."""
