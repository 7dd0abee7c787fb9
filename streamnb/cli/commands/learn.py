"""Learn from a topic and write snapshots, without publishing predictions."""

from streamnb.cli.commands._pipeline import PIPELINE_FLAGS, serve
from streamnb.cli.flags import with_settings
from streamnb.settings import Settings


@with_settings(*PIPELINE_FLAGS)
def main(settings: Settings) -> None:
    serve("learn", settings)
