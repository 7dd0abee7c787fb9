"""The interfaces on confluent-kafka."""
