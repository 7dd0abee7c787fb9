"""Nanoseconds a row for `learn_many` and `predict_proba_many`, against scikit-learn and MOA.

MOA is fetched with Maven, and left out where there is none.
"""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from benchmarks.model.common import against, heading, numeric, row, seconds
from streamnb import NaiveBayes

SHAPES = [
    (1000, 10, 2),
    (100_000, 10, 2),
    (1_000_000, 10, 2),
    (1_000_000, 5, 2),
    (100_000, 100, 2),
    (10_000, 1000, 2),
    (100_000, 10, 40),
]
MOA = "nz.ac.waikato.cms.moa:moa:2024.07.0"
JARS = Path(".cache/moa")


def moa(*shape):
    if not (shutil.which("mvn") and shutil.which("java")):
        return None
    if not JARS.exists():
        fetch = ["mvn", "-q", "-B", "dependency:copy", f"-DoutputDirectory={JARS}"]
        for artifact in (MOA, "com.github.fracpete:sizeofag:1.0.4"):
            subprocess.run([*fetch, f"-Dartifact={artifact}"], check=True, capture_output=True)
    program = ["java", "-cp", f"{JARS}/*", Path(__file__).with_name("Moa.java"), *map(str, shape)]
    return [float(figure) for figure in subprocess.check_output(program).split()[:2]]


def compare(name, X, y, features=None, peer_type=GaussianNB, on_jvm=None):
    model, peer = NaiveBayes(features), peer_type().fit(X, y)
    model.learn_many(X, y)
    learn, peer_learn, score, peer_score = (
        seconds(work, 100 if len(y) <= 1000 else 5) / len(y) * 1e9
        for work in (
            lambda: NaiveBayes(features).learn_many(X, y),
            lambda: peer_type().fit(X, y),
            lambda: model.predict_proba_many(X),
            lambda: peer.predict_proba(X),
        )
    )
    jvm = f"{on_jvm[0] / learn:.1f}x, {on_jvm[1] / score:.1f}x" if on_jvm else ""
    row(name, against(learn, peer_learn), against(score, peer_score), jvm)


def main():
    heading("Rows, features, classes", "Learn (scikit-learn)", "Score (scikit-learn)", "MOA")
    for shape in SHAPES:
        compare("{:,}, {:,}, {}".format(*shape), *numeric(*shape), on_jvm=moa(*shape))
    X, y = numeric(1_000_000, 10, 2)
    names = [f"f{j}" for j in range(10)]
    compare("1,000,000, 10, 2, pandas", pd.DataFrame(X, columns=names), pd.Series(y))
    compare("1,000,000, 10, 2, polars", pl.DataFrame(X, names), pl.Series(y))
    compare("1,000,000, 10, 2, text labels", X, np.array(["ok", "fraud"])[y])
    counts = sparse.random_array((100_000, 20_000), density=0.002, format="csr", rng=0).ceil()
    compare("100,000, 20,000, 2, sparse counts", counts, y[:100_000], "multinomial", MultinomialNB)


if __name__ == "__main__":
    main()
