"""A real control plane and real scalegate processes on loopback, for tests, benchmarks and the demo."""
