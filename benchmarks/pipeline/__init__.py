"""Benchmarks of the Kafka pipeline. Run each with `python -m`; it starts its own broker."""
