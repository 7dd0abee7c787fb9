"""The interfaces on kafka-python."""
