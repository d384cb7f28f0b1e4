"""Run a module from the checkout, as in `python -m benchmarks.run`."""
