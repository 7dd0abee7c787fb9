"""How a record becomes an id, features and a label."""

from typing import Annotated

from pydantic import Field, SecretStr

from streamnb.settings.fields import Flag, Group, Names, Table


class EventSettings(Group):
    label: Annotated[str, Flag("FIELD")] = Field(
        "label", min_length=1, description="The field that holds the class; may be a dotted path."
    )
    id: Annotated[str, Flag("FIELD")] = Field(
        "id", description="The field that names a record. It is never a feature."
    )
    include: Names = Field((), description="Use only these fields, and what is nested in them.")
    exclude: Names = Field((), description="Leave out these fields, and what is nested in them.")


class RegistrySettings(Group):
    # A URL may hold a password.
    registry: Annotated[SecretStr | None, Flag("URL")] = Field(
        None, description="The Schema Registry, for Avro, Protobuf and JSON Schema records."
    )
    registry_properties: Annotated[
        dict[str, SecretStr | bool], Table(free_text=True), Flag("NAME=VALUE")
    ] = Field({}, description="A property of the registry client, such as basic.auth.user.info.")
