"""Measurements against peers and floors. docs/benchmarks.md says how to run them."""

import webapp  # noqa: F401  (before numpy, which it sets up)
