"""kafka-python's settings for each of our clients."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.errors import KafkaError, NodeNotReadyError, RetriableError

from streamnb.errors import did_you_mean
from streamnb.kafka.interface import BATCH_RECORDS, KafkaProblem
from streamnb.kafka.patience import Patience
from streamnb.kafka.properties import HEARTBEAT_MS, SESSION_TIMEOUT_MS, dotted

Result = TypeVar("Result")

COMMON = {
    "client_id": "streamnb",
    "allow_auto_create_topics": False,
    "bootstrap_timeout_ms": 3000,
    "reconnect_backoff_max_ms": 1000,
    "metrics_enabled": False,
}
ADMIN = {"request_timeout_ms": 5000}
CONSUMER = {
    "enable_auto_commit": False,
    "auto_offset_reset": "none",
    "isolation_level": "read_committed",
    "partition_assignment_strategy": (RangePartitionAssignor,),
    "session_timeout_ms": SESSION_TIMEOUT_MS,
    "heartbeat_interval_ms": HEARTBEAT_MS,
    "fetch_max_wait_ms": 100,
    "fetch_max_bytes": 4 << 20,
    "max_poll_records": BATCH_RECORDS,
}
PRODUCER = {"delivery_timeout_ms": 2**31 - 1, "batch_size": 256 << 10, "linger_ms": 5}

# So that one config file serves both clients.
FROM_LIBRDKAFKA = {
    "sasl.mechanisms": "sasl.mechanism",
    "sasl.username": "sasl.plain.username",
    "sasl.password": "sasl.plain.password",
    "ssl.ca.location": "ssl.cafile",
    "ssl.certificate.location": "ssl.certfile",
    "ssl.key.location": "ssl.keyfile",
    "ssl.key.password": "ssl.password",
    "ssl.crl.location": "ssl.crlfile",
}
DEFAULTS = {
    **KafkaAdminClient.DEFAULT_CONFIG,
    **KafkaProducer.DEFAULT_CONFIG,
    **KafkaConsumer.DEFAULT_CONFIG,
}


class _LastWarning(logging.Handler):
    """kafka-python tells why a connection failed only in its log."""

    text = ""

    def emit(self, record: logging.LogRecord) -> None:
        text, found, _ = record.getMessage().partition(" (backoff")
        # The attempt that our own deadline cuts short says less than the ones before it.
        if found and "failed: " in text and not (self.text and "Timeout" in text):
            hint = ", as when authentication fails or security.protocol is wrong"
            self.text = text + hint if "disconnected" in text else text


_connection = _LastWarning(logging.WARNING)
logging.getLogger("kafka.net.manager").addHandler(_connection)


class Config:
    """Builds clients, and repeats the calls that fail for a passing reason."""

    def __init__(
        self, bootstrap: str, properties: Mapping[str, object], patience: Patience
    ) -> None:
        self.bootstrap = bootstrap
        self.patience = patience
        self._properties = dict(_translate(*item) for item in dotted(properties).items())

    def build(self, kind: Any, own: Mapping[str, Any]) -> Any:
        config = {**COMMON, **own, **self._properties}
        config = {name: value for name, value in config.items() if name in kind.DEFAULT_CONFIG}
        try:
            return self.retry(
                f"reach Kafka at {self.bootstrap}",
                lambda: kind(bootstrap_servers=self.bootstrap, **config),
            )
        except (ValueError, OSError) as error:
            raise KafkaProblem(f"bad Kafka property: {error}") from None

    def retry(self, action: str, call: Callable[[], Result]) -> Result:
        wait = self.patience.begin(action)
        _connection.text = ""
        while True:
            try:
                return call()
            except NodeNotReadyError:
                wait.sleep(0.05, f"no broker of {self.bootstrap} answers")
            except RetriableError as error:
                wait.sleep(0.05, _connection.text or error)
            except KafkaError as error:
                raise KafkaProblem(f"cannot {action}: {error}") from None


def _translate(name: str, value: object) -> tuple[str, object]:
    own = FROM_LIBRDKAFKA.get(name, name).replace(".", "_")
    if own not in DEFAULTS:
        known = [*FROM_LIBRDKAFKA, *(each.replace("_", ".") for each in DEFAULTS)]
        hint = did_you_mean(name, known)
        raise KafkaProblem(f"bad Kafka property: kafka-python has no {name}.{hint}")
    # Flags and the environment give text, which librdkafka parses and kafka-python does not.
    text = str(value)
    if isinstance(DEFAULTS[own], bool):
        return own, text.lower() == "true"
    if own.endswith(("_ms", "_bytes", "_size", "_records")):
        if not text.isdigit():
            raise KafkaProblem(f"bad Kafka property: {name} must be a whole number")
        return own, int(text)
    return own, text.upper() if own in ("security_protocol", "sasl_mechanism") else value
