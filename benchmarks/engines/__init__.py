"""Benchmarks of the adapters. Run each with `python -m`; it starts its own broker or Spark."""
