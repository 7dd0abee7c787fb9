"""Kafka behind three small interfaces. Importing this package loads neither client."""

from collections.abc import Mapping

from streamnb.kafka.interface import Cluster
from streamnb.kafka.patience import Patience


def connect(
    bootstrap: str,
    client: str = "confluent",
    properties: Mapping[str, object] | None = None,
    patience: Patience | None = None,
) -> Cluster:
    """Open a cluster through `confluent` (confluent-kafka) or `kafka-python`."""
    if client == "kafka-python":
        from streamnb.kafka.python.cluster import PythonCluster

        return PythonCluster(bootstrap, properties or {}, patience or Patience())
    from streamnb.kafka.confluent.cluster import ConfluentCluster

    return ConfluentCluster(bootstrap, properties or {}, patience or Patience())
