"""Admission, eviction and fleet decisions for Kubernetes, without the server stack."""
