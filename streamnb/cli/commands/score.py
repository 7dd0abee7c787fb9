"""Publish predictions from the learners' newest snapshots, or from a model file."""

from streamnb.cli.commands._pipeline import PIPELINE_FLAGS, serve
from streamnb.cli.flags import with_settings
from streamnb.settings import Settings


@with_settings(*PIPELINE_FLAGS)
def main(settings: Settings) -> None:
    serve("score", settings)
