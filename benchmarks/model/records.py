"""Microseconds for one record at a time, with the ratio to a River model in the same run."""

import resource
import sys
import uuid

import numpy as np
from river import feature_extraction, forest, naive_bayes, tree

from benchmarks.model.common import (
    against,
    as_records,
    data_folder,
    heading,
    micros_per_record,
    numeric,
    read,
    row,
    score_then_learn,
    seconds,
)
from streamnb import AdaptiveNaiveBayes, NaiveBayes

SHAPES = [(5, 2), (10, 2), (100, 2), (1000, 2), (10, 10), (10, 40)]


def learn_and_score(model_type, records, scored):
    def learn():
        for x, y in records:
            model.learn_one(x, y)

    def score():
        for x, _ in records[:scored]:
            model.predict_proba_one(x)

    model = model_type()
    return seconds(learn) / len(records) * 1e6, seconds(score) / scored * 1e6


def numbers():
    heading(
        *("Features, classes", "`learn_one` (GaussianNB)", "`predict_proba_one` (GaussianNB)"),
        *("Both, plain (HoeffdingTree)", "Both, adaptive (GaussianNB)", "Both, adaptive (ARF)"),
    )
    for features, classes in SHAPES:
        size = max(1_000_000 // features, 10_000)
        records = as_records(*numeric(size, features, classes))
        few = max(100_000 // features // classes, 50)
        peer_learn, peer_score = learn_and_score(naive_bayes.GaussianNB, records, few)
        learn, score = learn_and_score(NaiveBayes, records, size)
        hoeffding = micros_per_record(tree.HoeffdingTreeClassifier, records)
        arf = micros_per_record(lambda: forest.ARFClassifier(seed=1), records[:20_000], 1)
        plain, adaptive = (micros_per_record(m, records) for m in (NaiveBayes, AdaptiveNaiveBayes))
        row(
            *(f"{features}, {classes}", against(learn, peer_learn), against(score, peer_score)),
            *(against(plain, hoeffding), against(adaptive, peer_learn + peer_score)),
            f"{arf / adaptive:.1f}x",
        )


def others(folder):
    def words():
        return feature_extraction.BagOfWords(on="text") | naive_bayes.MultinomialNB()

    def hoeffding(records):
        names = [name for name, value in records[0][0].items() if isinstance(value, str)]
        return lambda: tree.HoeffdingTreeClassifier(nominal_attributes=names)

    heading("Score, then learn", "Peer", "Peer µs", "Plain", "Adaptive")
    for name in ("sms_spam", "mushroom", "adult"):
        records = read(folder, name)
        is_text = name == "sms_spam"
        peer = micros_per_record(words if is_text else hoeffding(records), records, 2)
        ours = [micros_per_record(model, records) for model in (NaiveBayes, AdaptiveNaiveBayes)]
        peer_name = "BagOfWords, MultinomialNB" if is_text else "HoeffdingTree"
        row(name, peer_name, f"{peer:.3g}", *(against(micros, peer) for micros in ours))


def vocabulary():
    heading("Score and learn 3 words", "µs at 1,000 words", "µs at 100,000 words")
    for kind in ("multinomial", "complement", "bernoulli"):
        times = []
        for size in (1000, 100_000):
            words = np.random.default_rng(0).permutation(300_000).reshape(-1, 3) % size
            records = [({"t": [f"w{n}" for n in bag]}, bag[0] % 2) for bag in words.tolist()]
            model = score_then_learn(NaiveBayes(kind), records)
            times.append(seconds(lambda: score_then_learn(model, records)) / len(records))  # noqa: B023
        row(kind, *(f"{time * 1e6:.2f}" for time in times))


def ids():
    """Comes first, since the peak memory is that of the whole process."""
    heading("Ten million ids", "µs, first million", "µs, last million", "Peak MB")
    for model_type, wrap in (
        (NaiveBayes, str),
        (AdaptiveNaiveBayes, str),
        (NaiveBayes, lambda u: [u]),
    ):
        model, times, prefix = model_type(), [], uuid.uuid4().hex
        for start in range(0, 10_000_000, 1_000_000):
            span = range(start, start + 1_000_000)
            records = (({"u": wrap(f"{prefix}{n}"), "x": n % 7}, n % 2) for n in span)
            times.append(seconds(lambda: score_then_learn(model, records), 1))  # noqa: B023
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        name = f"{model.name}, {'as strings' if wrap is str else 'as tokens'}"
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        row(name, f"{times[0]:.2f}", f"{times[-1]:.2f}", f"{megabytes:.0f}")


if __name__ == "__main__":
    folder = data_folder(__doc__)
    ids()
    numbers()
    vocabulary()
    if folder:
        others(folder)
