"""One Quix Streams application, with each of the steps that are compared.

    python -m benchmarks.engines.quix_apps KIND BOOTSTRAP INPUT OUTPUT EVENTS STATE

KIND is `plain`, `adaptive`, `river`, which saves no state, or `none`, which parses each event and
publishes a prediction with no model behind it.
"""

import sys

import orjson
from quixstreams import Application, message_context

from benchmarks.pipeline.peers import river


def no_model(value, topic, partition, offset):
    source = {"topic": topic, "partition": partition, "offset": offset}
    fixed = {"prediction": "ok", "probabilities": {"fraud": 0.25, "ok": 0.75}}
    return orjson.dumps({"id": orjson.loads(value)["id"], **fixed, "source": source})


def main(kind, bootstrap, source, output, events, state):
    app = Application(
        bootstrap,
        consumer_group=output,
        auto_offset_reset="earliest",
        consumer_extra_config={"fetch.queue.backoff.ms": 5},
        loglevel=None,
    )
    topic = app.topic(source, value_deserializer="bytes")
    sdf = app.dataframe(topic)
    if kind in ("none", "river"):
        step = river() if kind == "river" else no_model

        def apply(value):
            message = message_context()
            return step(value, source, message.partition, message.offset)

        sdf.apply(apply).to_topic(app.topic(output, value_serializer="bytes"))
    else:
        from streamnb.quix import Learner

        Learner(app, topic, model=kind, state=state).apply(sdf).to_topic(app.topic(output))
    app.run(count=int(events), collect=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
