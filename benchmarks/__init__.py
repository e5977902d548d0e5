"""Measurements against peers and floors. docs/benchmarks.md says how to run them."""
