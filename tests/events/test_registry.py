"""Records made by confluent-kafka's serialisers, read through a registry on loopback."""

import json
import logging
from base64 import b64encode
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    topic_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pool, message_factory, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from streamnb.errors import StreamnbError
from streamnb.events import Decoder, Refused, RegistryError, Skipped
from streamnb.settings import load_settings
from tests.events.registry_server import running_registry

CONTEXT = SerializationContext("events", MessageField.VALUE)
BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}


def avro_record(name, **types):
    fields = [{"name": field, "type": kind} for field, kind in types.items()]
    return {"type": "record", "name": name, "fields": fields}


USER = avro_record("User", age="int")
ROW = avro_record("Row", x="double", label=["null", "string"])


@pytest.fixture
def registry():
    with running_registry() as server, SchemaRegistryClient({"url": server.url}) as server.client:
        yield server


def decoder_for(url, **options):
    return Decoder.from_settings(load_settings(registry=url, **options))


def avro(registry, schema, record, references=()):
    schema = Schema(json.dumps(schema), "AVRO", list(references))
    return AvroSerializer(registry.client, schema, conf=BY_TOPIC)(record, CONTEXT)


def avro_with_reference(registry):
    registry.client.register_schema("user", Schema(json.dumps(USER), "AVRO"))
    references = [SchemaReference("User", "user", 1)]
    return avro(registry, avro_record("Event", user="User"), {"user": {"age": 31}}, references)


def test_avro_with_logical_types(registry):
    schema = avro_record(
        "Payment",
        id="long",
        amount={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        at={"type": "long", "logicalType": "timestamp-millis"},
        user=["null", USER],
        tags={"type": "array", "items": "string"},
        label={"type": "enum", "name": "Verdict", "symbols": ["ok", "fraud"]},
    )
    at = datetime(2024, 1, 2, tzinfo=UTC)
    record = {"id": 5, "amount": Decimal("12.50"), "at": at, "user": {"age": 31}, "tags": ["a"]}
    value = avro(registry, schema, record | {"label": "fraud"})
    features = {"amount": 12.5, "at": at.isoformat(), "user.age": 31, "tags": ["a"]}
    assert decoder_for(registry.url).decode(value) == (5, features, "fraud")


@pytest.mark.parametrize(
    ("number", "as_id", "as_feature"),
    [(2**53 + 1, 2**53 + 1, 2**53 + 1), (10**30 + 1, str(10**30 + 1), 1e30)],
)
def test_a_whole_decimal_in_avro_is_an_exact_id_and_a_numeric_feature(
    registry, number, as_id, as_feature
):
    whole = {"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 0}
    record = dict.fromkeys(["id", "wei"], Decimal(number))
    value = avro(registry, avro_record("Order", id=whole, wei=whole), record)
    assert decoder_for(registry.url).decode(value) == (as_id, {"wei": as_feature}, None)


def test_debezium_in_avro(registry):
    schema = avro_record("Envelope", before=["null", ROW], after=["null", "Row"], op="string")
    row = {"x": 1.5, "label": "a"}
    created = avro(registry, schema, {"before": None, "after": row, "op": "c"})
    deleted = avro(registry, schema, {"before": row, "after": None, "op": "d"})
    decoder = decoder_for(registry.url)
    assert decoder.decode(created) == (None, {"x": 1.5}, "a")
    with pytest.raises(Skipped):
        decoder.decode(deleted)


def test_json_schema_beside_plain_json(registry):
    serialise = JSONSerializer('{"title": "E", "type": "object"}', registry.client, conf=BY_TOPIC)
    record = {"id": 7, "user": {"age": 31}, "label": 1.0}
    decoder = decoder_for(registry.url)
    expected = (7, {"user.age": 31}, "1")
    assert decoder.decode(serialise(record, CONTEXT)) == expected
    assert decoder.decode(json.dumps(record).encode()) == expected
    long_id = serialise(record, CONTEXT)[:5] + json.dumps({"id": 2**70, "wei": 2**70}).encode()
    assert decoder.decode(long_id)[:2] == (str(2**70), {"wei": 2.0**70})


PROTO_FILES = [
    """name: "user.proto" package: "shop" syntax: "proto3"
    message_type { name: "User" field { name: "age" number: 1 type: TYPE_INT32 } }""",
    """name: "payment.proto" package: "shop" syntax: "proto3"
    dependency: ["user.proto", "google/protobuf/timestamp.proto", "google/protobuf/wrappers.proto"]
    enum_type { name: "Verdict" value { name: "OK" number: 0 } value { name: "FRAUD" number: 1 } }
    message_type { name: "Unused" }
    message_type { name: "Outer" nested_type {
      name: "Payment"
      field { name: "total_cents" number: 1 type: TYPE_INT64 }
      field { name: "retries" number: 2 type: TYPE_INT32 }
      field { name: "user" number: 3 type_name: ".shop.User" }
      field { name: "payee" number: 4 type_name: ".shop.User" }
      field { name: "tags" number: 5 type: TYPE_STRING label: LABEL_REPEATED }
      field { name: "at" number: 6 type_name: ".google.protobuf.Timestamp" }
      field { name: "limit" number: 7 type_name: ".google.protobuf.Int64Value" }
      field { name: "seen" number: 8 type_name: "SeenEntry" label: LABEL_REPEATED }
      field { name: "label" number: 9 type_name: ".shop.Verdict" }
      nested_type {
        name: "SeenEntry" options { map_entry: true }
        field { name: "key" number: 1 type: TYPE_STRING }
        field { name: "value" number: 2 type: TYPE_INT32 }
      }
    } }""",
]


def test_protobuf_keeps_zeros_and_long_integers(registry):
    pool = descriptor_pool.Default()
    for text in PROTO_FILES:
        pool.AddSerializedFile(text_format.Parse(text, FileDescriptorProto()).SerializeToString())
    payment = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Outer.Payment"))
    message = payment(
        total_cents=2**40,
        user={"age": 31},
        tags=["a", "b"],
        at={"seconds": 86_400},
        limit={"value": 9},
        seen={"web": 2},
    )
    value = ProtobufSerializer(payment, registry.client, BY_TOPIC)(message, CONTEXT)
    decoder = decoder_for(registry.url)
    features = {
        "total_cents": 2**40,
        "retries": 0,
        "user.age": 31,
        "tags": ["a", "b"],
        "at": "1970-01-02T00:00:00Z",
        "limit": 9,
        "seen.web": 2,
    }
    assert decoder.decode(value) == (None, features, "OK")
    for damaged in (value[:-3], value[:5] + b"\x02\x08"):
        with pytest.raises(Refused, match="cannot be read by schema"):
            decoder.decode(damaged)


def test_a_bad_record_is_refused(registry):
    value = avro(registry, ROW, {"x": 1.5, "label": "a"})
    decoder = decoder_for(registry.url)
    for bad, reason in [(value[:8], "schema-mismatch"), (b"\0\0\0\0\x63ab", "unknown-schema")]:
        with pytest.raises(Refused) as refusal:
            decoder.decode(bad)
        assert refusal.value.reason == reason


@pytest.mark.parametrize("failing", ["/schemas", "/subjects"])
def test_an_outage_is_not_the_records_fault_and_passes(registry, failing):
    value = avro_with_reference(registry)
    decoder = decoder_for(registry.url)
    registry.fail_with, registry.fail_under = 503, failing
    with pytest.raises(RegistryError, match="503") as outage:
        decoder.decode(value)
    assert outage.value.retriable
    assert not isinstance(outage.value, ValueError)
    registry.fail_with = None
    assert decoder.decode(value)[1] == {"user.age": 31}
    registry.fetches.clear()
    decoder.decode(value)
    assert registry.fetches == []


def test_a_registry_that_is_gone_can_be_tried_again():
    with running_registry() as stopped:
        decoder = decoder_for(stopped.url)
    with pytest.raises(RegistryError, match=stopped.url) as outage:
        decoder.decode(b"\0\0\0\0\x01ab")
    assert outage.value.retriable


def test_a_wrong_url_stops_rather_than_refusing_every_record(registry):
    value = avro(registry, ROW, {"x": 1.5, "label": "a"})
    with pytest.raises(RegistryError, match="404") as failure:
        decoder_for(f"{registry.url}/wrong").decode(value)
    assert not failure.value.retriable


def test_credentials_work_and_stay_secret(registry, caplog):
    value = avro(registry, ROW, {"x": 1.5, "label": "a"})
    registry.authorization = f"Basic {b64encode(b'ann:s3cret/').decode()}"
    caplog.set_level(logging.DEBUG)
    properties = ["basic.auth.user.info=ann:s3cret/", "max.retries=1"]
    assert decoder_for(registry.url, registry_properties=properties).decode(value)[2] == "a"
    assert decoder_for(registry.url.replace("//", "//ann:s3cret%2F@")).decode(value)[2] == "a"
    with pytest.raises(RegistryError, match="credentials") as denied:
        decoder_for(registry.url.replace("//", "//ann:s3cretx@")).decode(value)
    with pytest.raises(StreamnbError, match="percent-encoded") as malformed:
        decoder_for(registry.url.replace("//", "//ann:s3cret/@"))
    assert not denied.value.retriable
    assert "s3cret" not in caplog.text + str(denied.value) + str(malformed.value)
