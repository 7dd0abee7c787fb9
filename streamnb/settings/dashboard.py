"""The dashboard and metrics server."""

from typing import Annotated

from pydantic import Field, SecretStr

from streamnb.settings.fields import Flag, Group, Names


class DashboardSettings(Group):
    port: int | None = Field(
        None,
        ge=0,
        le=65535,
        description="Serve the dashboard and metrics on this port. 0 takes any free one.",
    )
    host: Annotated[str, Flag("ADDRESS")] = Field(
        "127.0.0.1",
        min_length=1,
        description="The address to serve on. Any but loopback needs a token.",
    )
    token: Annotated[SecretStr | None, Flag("SECRET")] = Field(
        None,
        min_length=16,
        description="What the dashboard's visitors must present. Prefer STREAMNB_TOKEN.",
    )
    allowed_hosts: Names = Field(
        (), description="Host names that the dashboard answers to, besides localhost."
    )
