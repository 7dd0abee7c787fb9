"""Topics, the client and the stored state."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr

from streamnb.settings.fields import Flag, Group, Table

Topic = Annotated[str | None, Flag("TOPIC")]


class PipelineSettings(Group):
    bootstrap: Annotated[str, Flag("HOST:PORT")] = Field(
        "localhost:9092", description="Kafka brokers to start from, with commas between them."
    )
    input: Topic = Field(None, description="The topic of events.")
    output: Topic = Field(None, description="The topic for predictions.")
    labels_topic: Topic = Field(None, description="The topic of late labels, keyed as events are.")
    dead_letters: Topic = Field(None, description="The topic for refused records.")
    group: Annotated[str | None, Flag("NAME")] = Field(None, description="The consumer group.")
    state: Annotated[str | None, Flag("DIR|kafka:TOPIC")] = Field(
        None, description="Where snapshots are kept."
    )
    client: Literal["confluent", "kafka-python"] = Field(
        "confluent", description="The Kafka client library."
    )
    client_properties: Annotated[
        dict[str, SecretStr | bool], Table(free_text=True), Flag("NAME=VALUE")
    ] = Field({}, description="A property passed to the Kafka client, such as sasl.username.")
    snapshot_every: Annotated[float, Flag("SECONDS")] = Field(
        10.0, gt=0, description="Time between snapshots."
    )
    exit_at_end: bool = Field(
        False, description="Stop, with a snapshot, at the input's present end."
    )
