"""`streamnb evaluate` against River on CSV, its memory on a larger file, and start-up time.

    python -m benchmarks.files [--rows N]

Each figure is of a whole process, start-up included. River's side is `stream.iter_csv` with
`evaluate.progressive_val_score`, on GaussianNB, keeping accuracy and log-loss as we do.
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

FEATURES = [f"x{n}" for n in range(10)]
FORMATS = ("csv", "csv.gz", "jsonl", "parquet")
STREAMNB = [sys.executable, "-m", "streamnb"]
RIVER = f"""
import json, sys
from river import evaluate, metrics, naive_bayes, stream
rows = stream.iter_csv(sys.argv[1], target="label", converters=dict.fromkeys({FEATURES}, float))
scores = metrics.Accuracy() + metrics.CrossEntropy()
evaluate.progressive_val_score(rows, naive_bayes.GaussianNB(), scores)
print(json.dumps({{"accuracy": scores[0].get()}}))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(command: list[str], repeats: int = 1) -> Run:
    """The quickest of some runs, with its peak resident memory."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command} failed")
        unit = 1 if sys.platform == "darwin" else 1024
        runs.append(Run(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6, output))
    return min(runs)


def write_files(stem: Path, rows: int) -> None:
    """Two overlapping Gaussian classes, in each format."""
    import numpy as np
    import polars as pl

    generator = np.random.default_rng(0)
    is_b = generator.random(rows) < 0.4
    numbers = (generator.normal(size=(rows, len(FEATURES))) + 0.5 * is_b[:, None]).round(5)
    frame = pl.DataFrame(numbers, FEATURES).with_columns(label=pl.Series(np.where(is_b, "b", "a")))
    frame.write_csv(f"{stem}.csv")
    frame.write_ndjson(f"{stem}.jsonl")
    frame.write_parquet(f"{stem}.parquet", row_group_size=50_000)
    with open(f"{stem}.csv", "rb") as plain, gzip.open(f"{stem}.csv.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)


def evaluate(path: str, *flags: str, repeats: int = 1) -> Run:
    return run([*STREAMNB, "evaluate", path, "--json", *flags], repeats)


def compare_speed(path: str, rows: int) -> None:
    river = run([sys.executable, "-c", RIVER, path])
    runs = {
        "River": river,
        "streamnb --model plain": evaluate(path, "--model", "plain", repeats=3),
        "streamnb": evaluate(path, repeats=3),
    }
    for name, result in runs.items():
        print(
            f"| {rows:,} | {name} | {result.seconds:.2f} | {river.seconds / result.seconds:.1f}x "
            f"| {json.loads(result.output)['accuracy']:.4f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows in the larger file")
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        stems = {size: Path(folder, str(size)) for size in (rows // 10, rows)}
        # A child's peak memory starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(write_files, stems.values(), stems))

        print(
            "| Rows of CSV | evaluate | Seconds | Against River | Accuracy |\n" + "|---" * 5 + "|"
        )
        for size, stem in stems.items():
            compare_speed(f"{stem}.csv", size)

        print(f"\n| Format | MB at {rows // 10:,} rows | MB at {rows:,} | Seconds |")
        print("|---" * 4 + "|")
        for suffix in FORMATS:
            small, large = (evaluate(f"{stem}.{suffix}") for stem in stems.values())
            memory = f"{small.megabytes:.0f} | {large.megabytes:.0f}"
            print(f"| {suffix} | {memory} | {large.seconds:.2f} |")

    print("\n| Start-up | Seconds | Against River |\n" + "|---" * 3 + "|")
    river = run([sys.executable, "-c", "import river.naive_bayes"], repeats=5).seconds
    print(f"| import river.naive_bayes | {river:.3f} | 1.0x |")
    for program in ("import streamnb", "from streamnb import NaiveBayes"):
        seconds = run([sys.executable, "-c", program], repeats=5).seconds
        print(f"| {program} | {seconds:.3f} | {river / seconds:.1f}x |")
    for arguments in (["--help"], ["evaluate", "--help"]):
        seconds = run([*STREAMNB, *arguments], repeats=5).seconds
        print(f"| streamnb {' '.join(arguments)} | {seconds:.3f} | {river / seconds:.1f}x |")


if __name__ == "__main__":
    main()
