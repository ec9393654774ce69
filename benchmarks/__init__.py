"""Each figure beside its baseline, in one run. See docs/benchmarks.md."""
