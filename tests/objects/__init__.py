"""Builders of the Kubernetes objects that tests and benchmarks share, one module for each kind."""
