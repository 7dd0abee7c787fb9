"""Protobuf records with no generated code: the message's class is built from the registry."""

from base64 import b64decode
from io import BytesIO
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from streamnb.events.json_records import as_json_values

# A record is read by its writer's schema alone, so a deserialiser needs no topic or subject.
NO_SUBJECT = {"subject.name.strategy": lambda context, record_name: None}
_DESCRIPTOR_FORMAT = "serialized"
_HAVE_JSON_FORMS = {f"google/protobuf/{name}.proto" for name in ("timestamp", "duration", "struct")}


class ProtobufReader:
    """Reads the messages of one schema."""

    def __init__(self, client: SchemaRegistryClient, schema_id: int) -> None:
        self._client = client
        self._pool = descriptor_pool.DescriptorPool()
        self._added: set[str] = set()
        self._deserializers: dict[tuple[int, ...], ProtobufDeserializer] = {}
        schema = client.get_schema(schema_id, fmt=_DESCRIPTOR_FORMAT)
        self._file = self._add_registered(f"schema-{schema_id}.proto", schema)

    def read(self, value: bytes) -> Any:
        header = SchemaId("PROTOBUF")
        header.from_bytes(BytesIO(value))
        path = tuple(header.message_indexes or ())
        if path not in self._deserializers:
            self._deserializers[path] = ProtobufDeserializer(self._message_class(path), NO_SUBJECT)
        return as_json_values(_message(self._deserializers[path](value)))

    def _message_class(self, path: tuple[int, ...]) -> Any:
        """The framing gives a message's place in its file, and in the messages around it."""
        names, messages = [self._file.package], self._file.message_type
        for index in path:
            if not 0 <= index < len(messages):
                raise ValueError(f"it has no message at {list(path)}")
            names.append(messages[index].name)
            messages = messages[index].nested_type
        descriptor = self._pool.FindMessageTypeByName(".".join(filter(None, names)))
        return message_factory.GetMessageClass(descriptor)

    def _add_registered(self, name: str, schema: Schema) -> Any:
        file = FileDescriptorProto.FromString(b64decode(schema.schema_str or ""))
        file.name = name
        self._add(file, {reference.name: reference for reference in schema.references or ()})
        return file

    def _add(self, file: Any, references: dict[Any, Any]) -> None:
        self._added.add(file.name)
        for name in file.dependency:
            if name in self._added:
                continue
            if reference := references.get(name):
                subject, version = reference.subject, reference.version
                found = self._client.get_version(subject, version, True, _DESCRIPTOR_FORMAT)
                self._add_registered(name, found.schema)
            else:
                # Google's and Confluent's standard types, which confluent-kafka has imported.
                standard = descriptor_pool.Default().FindFileByName(name)
                self._add(FileDescriptorProto.FromString(standard.serialized_pb), {})
        self._pool.Add(file)


def _message(message: Any) -> Any:
    """Unlike Protobuf's own JSON, this keeps a 64-bit integer a number and a zero present."""
    descriptor = message.DESCRIPTOR
    if descriptor.file.name == "google/protobuf/wrappers.proto":
        return message.value
    if descriptor.file.name in _HAVE_JSON_FORMS:
        return json_format.MessageToDict(message)
    return {
        field.name: _field(field, getattr(message, field.name))
        for field in descriptor.fields
        if not field.has_presence or message.HasField(field.name)
    }


def _field(field: Any, value: Any) -> Any:
    if field.message_type and field.message_type.GetOptions().map_entry:
        entry = field.message_type.fields_by_name["value"]
        return {key: _single(entry, item) for key, item in value.items()}
    if field.has_presence or isinstance(value, int | float | str | bytes):
        return _single(field, value)
    return [_single(field, item) for item in value]


def _single(field: Any, value: Any) -> Any:
    if field.enum_type:
        known = field.enum_type.values_by_number.get(value)
        return known.name if known else str(value)
    return _message(value) if field.message_type else value
