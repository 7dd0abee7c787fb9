"""Benchmarks of the classifiers alone."""
