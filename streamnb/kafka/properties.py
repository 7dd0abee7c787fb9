"""Client properties that users pass through: SASL, TLS, tuning."""

from collections.abc import Mapping

from streamnb.kafka.interface import KafkaProblem

SESSION_TIMEOUT_MS = 6000  # the least that brokers accept by default
HEARTBEAT_MS = 500  # how soon a member hears of a rebalance

_GUARANTEED = "exact learning depends on it"
RESERVED = {
    "bootstrap.servers": "use the `bootstrap` setting",
    "metadata.broker.list": "use the `bootstrap` setting",
    "group.id": "use the `group` setting",
    "client.id": "members recognise each other's command by it",
    "auto.offset.reset": "use `streamnb reset` to choose where to start",
    "acks": _GUARANTEED,
    "request.required.acks": _GUARANTEED,
    "allow.auto.create.topics": _GUARANTEED,
    "enable.auto.commit": _GUARANTEED,
    "enable.partition.eof": _GUARANTEED,
    "group.protocol": _GUARANTEED,
    "isolation.level": _GUARANTEED,
    "partition.assignment.strategy": _GUARANTEED,
    "transactional.id": _GUARANTEED,
}


def dotted(properties: Mapping[str, object]) -> dict[str, object]:
    """Spell each name with dots, and refuse the ones that streamnb must set itself."""
    spelled = {name.lower().replace("_", "."): value for name, value in properties.items()}
    for name in spelled:
        if name in RESERVED:
            raise KafkaProblem(f"the Kafka property {name} cannot be set: {RESERVED[name]}")
    return spelled
