"""Test-then-train accuracy and log-loss, with labels at once and 100 records late.

Every model has its default settings; ARFClassifier is told which features are nominal. Every
record is judged, so one that comes before any learning, or is the first of its class, is an error
and costs 34.5 in log-loss.
"""

from collections import deque

import numpy as np
from river import forest

from benchmarks.model.common import (
    data_folder,
    heading,
    micros_per_record,
    read,
    real_streams,
    row,
)
from streamnb import AdaptiveNaiveBayes, NaiveBayes

DELAY = 100


class PreviousLabel:
    def __init__(self):
        self.probabilities = {}

    def learn_one(self, x, y):
        self.probabilities = {y: 1.0}

    def predict_proba_one(self, x):
        return self.probabilities


def judge(model, records, delay=0):
    """Per record: whether it was right, its true class's probability, and the top probability."""
    waiting, found = deque(), []
    for x, y in records:
        p = model.predict_proba_one(x)
        best = max(p, key=p.get, default=None)
        found.append((best == y, p.get(y, 0.0), p.get(best, 0.0)))
        waiting.append((x, y))
        if len(waiting) > delay:
            model.learn_one(*waiting.popleft())
    return np.array(found).T


def scores(model, records, delay=0):
    right, truth, _ = judge(model, records, delay)
    return right.mean(), -np.log(np.maximum(truth, 1e-15)).mean()


def new_forest(records):
    names = {name for x, _ in records for name, value in x.items() if isinstance(value, str)}
    return forest.ARFClassifier(seed=1, nominal_attributes=sorted(names))


def compare(streams, delay):
    heading(f"Labels {delay} late", "Previous label", "ARFClassifier", "Plain", "Adaptive")
    table = []
    for name, records in streams.items():
        models = [PreviousLabel(), new_forest(records), NaiveBayes(), AdaptiveNaiveBayes()]
        table.append([scores(model, records, delay) for model in models])
        row(name, f"{table[-1][0][0]:.3f}", *(f"{a:.3f} / {loss:.3f}" for a, loss in table[-1][1:]))
    row("Mean accuracy", *(f"{accuracy:.3f}" for accuracy in np.mean(table, axis=0)[:, 0]))


def costs(streams):
    heading("Stream", "ARFClassifier µs", "Adaptive µs", "Ratio")
    for name, records in streams.items():
        peer = micros_per_record(lambda: new_forest(records[:99]), records[:8000], 1)  # noqa: B023
        ours = micros_per_record(AdaptiveNaiveBayes, records[:8000])
        row(name, f"{peer:.0f}", f"{ours:.1f}", f"{peer / ours:.0f}x")


def robustness(adult, messages):
    heading("Check", "Plain", "Adaptive")
    models = (NaiveBayes, AdaptiveNaiveBayes)

    def calibration_error(model):
        right, _, top = judge(model(), adult)
        bins = np.minimum(top * 10, 9).astype(int)
        return f"{np.abs(np.bincount(bins, right - top)).sum() / len(adult):.4f}"

    def worst_copy(model):
        def copied(name):
            return [(x | dict.fromkeys(range(10), x.get(name)), y) for x, y in adult]

        losses = np.array([scores(model(), copied(name))[1] for name in adult[0][0]])
        return f"{np.abs(losses / scores(model(), adult)[1] - 1).max():.1%}"

    def outlier(model):
        spoiled = [
            (x | {"capital-gain": 1e12} if i == 999 else x, y) for i, (x, y) in enumerate(adult)
        ]
        clean, after = (judge(model(), records)[0][1000:].mean() for records in (adult, spoiled))
        return f"{100 * (after - clean):+.2f}"

    row("adult: expected calibration error, 10 bins", *map(calibration_error, models))
    row("adult: most that ten copies of any feature move log-loss", *map(worst_copy, models))
    row("adult: points of accuracy after one capital-gain of 1e12", *map(outlier, models))
    for delay in (0, DELAY):
        accuracies = [f"{scores(model(), messages, delay)[0]:.4f}" for model in models]
        row(f"sms_spam: accuracy, labels {delay} late", *accuracies)


if __name__ == "__main__":
    folder = data_folder(__doc__)
    streams = real_streams(folder)
    for delay in (0, DELAY):
        compare(streams, delay)
    costs(streams)
    if folder:
        robustness(streams["adult"], read(folder, "sms_spam"))
