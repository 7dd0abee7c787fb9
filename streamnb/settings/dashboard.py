"""The dashboard and metrics server."""

from pydantic import Field

from streamnb.settings.fields import Group


class DashboardSettings(Group):
    port: int | None = Field(
        None, ge=0, le=65535, description="Serve the dashboard and metrics on this port."
    )
