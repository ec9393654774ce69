"""The eviction door and its metrics."""
