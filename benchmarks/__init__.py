"""Measurements against peers and floors. docs/benchmarks.md says how to run them."""

from webapp.runtime import tuning

tuning.load_numpy()  # as the command does
tuning.multiply_on_all_cores()
