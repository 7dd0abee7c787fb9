"""Files through `streamnb feed` and `streamnb run`, with no feature declared.

The accuracy is that of the published predictions. One partition keeps the file's order.
"""

from pathlib import Path

from benchmarks.pipeline.harness import arguments, bench, measure
from streamnb.model import MODELS
from tests.support.processes import Process
from tests.support.streams import read


def main():
    options = arguments(__doc__, data=Path("data"), files="adult.csv.gz,elec2.csv.gz")
    print(f"{'':24}{'events':>8}{'accuracy':>10}{'steady/s':>10}{'whole/s':>9}")
    with bench(options.bootstrap) as b:
        for file in options.files.split(","):
            topic = b.topic(partitions=1)
            with Process("feed", options.data / file, bootstrap=b.bootstrap, input=topic) as feed:
                feed.finish()
            labels = [str(event["label"]) for event in read(b.cluster, topic)]
            for model in MODELS:
                settings = b.settings(topic, model=model, exit_at_end=True)
                with Process("run", **settings) as process:
                    run = measure(process)
                said = [each["prediction"] for each in read(b.cluster, settings["output"])]
                correct = sum(a == b for a, b in zip(labels, said, strict=True))
                print(
                    f"{f'{file}, {model}':24}{len(said):8,}{correct / len(said):10.1%}"
                    f"{b.steady_rate(settings['output']):10,.0f}{len(said) / run.seconds:9,.0f}"
                )


if __name__ == "__main__":
    main()
