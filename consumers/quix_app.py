"""The model inside Quix Streams: score each event, then learn from it exactly once.

    python consumers/quix_app.py BOOTSTRAP INPUT OUTPUT STATE

STATE is a directory or kafka:TOPIC. Start several to share the partitions; kill any at any time.
"""

import sys

from quixstreams import Application

from streamnb.quix import Learner


def main(bootstrap: str, topic: str, output: str, state: str) -> None:
    app = Application(
        bootstrap,
        consumer_group=f"{topic}.quix",
        auto_offset_reset="earliest",
        commit_interval=1,
        consumer_extra_config={"session.timeout.ms": 6000},
    )
    # As bytes, a record that is not JSON is refused by the learner and does not stop the app.
    events = app.topic(topic, value_deserializer="bytes")
    with Learner(app, events, state=state) as learner:
        learner.apply(app.dataframe(events)).to_topic(app.topic(output))
        app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
