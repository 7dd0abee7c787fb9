"""The adaptive model: the same sums, under a small layer of weights learned from its errors."""
