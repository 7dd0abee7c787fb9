"""Serve a live page and metrics for a whole deployment, from its topics."""

import time
from math import inf

from streamnb.cli.commands._pipeline import open_cluster, start_logging, stopped_by_signals
from streamnb.cli.flags import with_settings
from streamnb.dashboard.board import Board
from streamnb.dashboard.deployment import Deployment
from streamnb.dashboard.server import serving
from streamnb.kafka.patience import Patience
from streamnb.settings import DashboardSettings, EventSettings, RegistrySettings, Settings
from streamnb.settings.pipeline import ConnectionSettings, NameSettings

DEFAULT_PORT = 8750


@with_settings(
    NameSettings,
    ConnectionSettings,
    EventSettings,
    RegistrySettings,
    DashboardSettings,
    "log_format",
)
def main(settings: Settings) -> None:
    """Serve a live page and metrics for a whole deployment, from its topics.

    Give it the pipeline's own settings. The port is 8750 unless another is given.
    """
    start_logging(settings)
    board, patience = Board("deployment", settings.input_topic), Patience()
    with (
        stopped_by_signals(patience),
        serving(board, settings, DEFAULT_PORT),
        open_cluster(settings, patience) as cluster,
    ):
        cluster.id()  # says so plainly if there is no broker
        deployment = Deployment(settings, cluster, board)
        patience.limit = inf
        while not patience.stopping:
            deployment.step()
            time.sleep(1 - time.time() % 1)
