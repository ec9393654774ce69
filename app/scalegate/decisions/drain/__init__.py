"""Draining nodes: what stands in the way of one, and the waves of a pool."""
