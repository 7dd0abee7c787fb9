"""Data, timing and tables for the model's benchmarks."""

import argparse
import time
from pathlib import Path

import numpy as np
from river import datasets

from streamnb.files import DataFile

FILES = ["elec2", "weather", "adult", "mushroom", "outdoor"]


def data_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="a folder of NAME.csv.gz with a `label` column")
    return parser.parse_args().data


def read(folder, name):
    return [(x, y) for _, _, x, y in DataFile(folder / f"{name}.csv.gz")]


def real_streams(folder):
    streams = {name: read(folder, name) for name in FILES} if folder else {}
    for shipped in (datasets.Phishing, datasets.ImageSegments, datasets.Bananas):
        streams[shipped.__name__] = list(shipped())
    return streams


def numeric(rows, features, classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=rows)
    X = rng.normal(size=(rows, features))
    X += rng.normal(0, features**-0.5, (classes, features))[y]
    return X, y


def as_records(X, y):
    names = [f"f{j}" for j in range(X.shape[1])]
    return list(
        zip([dict(zip(names, row, strict=True)) for row in X.tolist()], y.tolist(), strict=True)
    )


def seconds(work, repeats=3):
    """The quickest of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def score_then_learn(model, records):
    for x, y in records:
        model.predict_proba_one(x)
        model.learn_one(x, y)
    return model


def micros_per_record(new_model, records, repeats=3):
    """Score, then learn, starting from an empty model."""
    return seconds(lambda: score_then_learn(new_model(), records), repeats) / len(records) * 1e6


def heading(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def against(ours, peer):
    return f"{float(f'{ours:.3g}'):g} ({peer / ours:.1f}x)"
