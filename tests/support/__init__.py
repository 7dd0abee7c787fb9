"""What tests and benchmarks share: a real broker, an in-memory one, and ways to drive them."""
