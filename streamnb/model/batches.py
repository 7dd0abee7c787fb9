"""Learning and scoring a whole table.

Gaussian columns and columns of counts are handled as matrices. Any other column goes through the
code for single records, so a new likelihood works in batches with nothing more to write.
"""

import os
import reprlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from streamnb.model import curves, limits, values
from streamnb.model.arrays import Floats, Indices, head
from streamnb.model.engine import Engine
from streamnb.model.likelihoods import IGNORE, KINDS, numeric
from streamnb.model.likelihoods.gaussian import Gaussian
from streamnb.model.moments import Moments
from streamnb.model.reader import KIND_OF_BAG, SHARED_BAGS, SHARED_FLAGS
from streamnb.model.sums import Sums
from streamnb.model.tables import Table, dense

T = TypeVar("T")
# Enough of a batch's first rows to notice a column that only rises.
ROWS_FOLLOWED = 128
MOST_SEPARATE_FLAGS = 1000
CORES = os.cpu_count() or 1


def fit_table(sums: Sums, table: Table, learning: bool) -> None:
    """Refuse a table that the model cannot read, and make one bag of a wide table of flags."""
    if sums.kind_of_all == "bernoulli":
        is_wide = learning and table.is_sparse and len(table.numeric) > MOST_SEPARATE_FLAGS
        if SHARED_FLAGS in sums.features or (is_wide and not sums.features):
            table.gather(SHARED_FLAGS, whole_vocabulary=not sums.features)
    names = [*table.numeric, *table.others]
    known = sums.features.keys()
    # Scoring skips unknown features, so the wrong table would give the prior in silence.
    if not learning and names and known and known.isdisjoint([*names, *KIND_OF_BAG]):
        raise ValueError(
            f"X has none of the model's features: its columns are {reprlib.repr(names)}, "
            f"and the model's {reprlib.repr(list(known))}"
        )


class Layout:
    """A table's numeric columns, by the way they are handled."""

    def __init__(self, table: Table, sums: Sums, learning: bool) -> None:
        self.gaussian: list[int] = []
        self.counts: dict[str, list[int]] = {}
        self.by_row: list[int] = []
        unknown: defaultdict[str | None, list[int]] = defaultdict(list)
        for j, name in enumerate(table.numeric):
            if (feature := sums.features.get(name)) is None:
                unknown[sums.kind_of(name)].append(j)
            elif type(feature) is Gaussian and (learning or not feature.has_gaps()):
                self.gaussian.append(j)
            else:
                self.by_row.append(j)
        for kind, columns in unknown.items():
            if kind in SHARED_BAGS:
                bag = sums.features.get(SHARED_BAGS[kind])
                # Single records skip a missing count and name a wrong one.
                is_ready = learning or (bag is not None and not bag.has_gaps())
                if is_ready and _all_counts(table.whole(columns)):
                    self.counts[SHARED_BAGS[kind]] = columns
                else:
                    self.by_row += columns
            elif learning and kind != IGNORE:
                whole = sums.numbers is Gaussian and kind in (None, Gaussian.kind)
                (self.gaussian if whole else self.by_row).extend(columns)
        self.gaussian.sort()
        self.by_row.sort()
        self.has_rows = bool(self.by_row or table.others)


def _all_counts(matrix: Any) -> bool:
    cells = matrix if isinstance(matrix, np.ndarray) else matrix.data
    return not cells.size or bool(0.0 <= cells.min() <= cells.max() <= limits.MAX_WEIGHT)


def prepare(
    sums: Sums, table: Table, labels: list[Any], codes: Indices, weights: Floats
) -> Callable[[], None]:
    """Check and sum a table. Gives the step that adds it to `sums`, which cannot fail."""
    batch = sums.spawn()
    weights, elapsed, codes = _enter_classes(sums, batch, labels, codes, weights)
    if not batch.context.classes:
        return lambda: None
    layout = Layout(table, sums, learning=True)
    if layout.has_rows:
        _add_rows(sums, batch, table, layout.by_row, codes, weights)
    for name, columns in layout.counts.items():
        _add_counts(batch, name, table, columns, codes, weights)
    names = [values.storable(table.numeric[j], "feature name") for j in layout.gaussian]
    new = [name for name in [*batch.features, *names] if name not in sums.features]
    sums.check_room(len(new), new[-1] if new else None)
    matrix = table.select(layout.gaussian)
    classes = batch.context.classes
    parts = _sum_moments(table, matrix, names, codes, weights, classes) if names else []

    def commit() -> None:
        if sums.half_life:
            sums.age(elapsed)
        positions = sums.absorb(batch.state())
        for moments in parts:
            slots = sums.absorb_moments(names, moments, positions)
        if parts:
            sums.context.moments.follow_rows(dense(matrix[:ROWS_FOLLOWED]), slots)

    return commit


def _enter_classes(
    sums: Sums, batch: Sums, labels: list[Any], codes: Indices, weights: Floats
) -> tuple[Floats, int, Indices]:
    """Gives the weights as faded by the batch's end, the records learned, and their positions."""
    if len(weights) and weights.strides == (0,) and weights[0] > 0.0 and not sums.half_life:
        records = np.bincount(codes, minlength=len(labels))
        totals = records * weights[0]
    else:
        counted = weights > 0.0
        records = np.bincount(codes[counted], minlength=len(labels))
        if sums.half_life:
            ages = records.sum() - np.cumsum(counted)
            weights = np.maximum(weights * 2.0 ** (-ages / sums.half_life), 1e-200 * counted)
        totals = np.bincount(codes, weights, len(labels))
    positions, newcomers, counts = [0] * len(labels), 0, records.tolist()
    for code, label in enumerate(labels):
        newcomers += bool(counts[code]) and label not in sums.context.positions
        sums.check_label(label, newcomers)
        if counts[code]:
            c = positions[code] = batch.position_of(label)
            batch.context.records[c] += counts[code]
            batch.context.weights[c] += totals[code]
    if positions != list(range(len(labels))):
        codes = np.array(positions)[codes]
    return weights, sum(counts), codes


def _add_rows(
    sums: Sums, batch: Sums, table: Table, columns: list[int], codes: Indices, weights: Floats
) -> None:
    for name in [*(table.numeric[j] for j in columns), *table.others]:
        if name in sums.features:
            batch.feature_like(name, type(sums.features[name]))
    rows = zip(table.rows(columns), codes.tolist(), weights.tolist(), strict=True)
    for i, (row, c, weight) in enumerate(rows):
        try:
            batch.read(row, True)
        except ValueError as error:
            raise ValueError(f"row {i}: {error}") from None
        if weight > 0.0:
            batch.welcome()
            batch.learn_features(c, weight)
            if batch.context.misread:
                batch.reconsider()


def _add_counts(
    batch: Sums, name: str, table: Table, columns: list[int], codes: Indices, weights: Floats
) -> None:
    matrix = table.whole(columns)
    classes = batch.context.classes
    counts = np.zeros((len(columns), classes))
    step = 2**22 // classes
    for start in range(0, table.size, step):
        rows = slice(start, start + step)
        members = np.zeros((len(codes[rows]), classes))
        members[np.arange(len(members)), codes[rows]] = weights[rows]
        counts += (matrix if table.size <= step else matrix[rows]).T @ members
    bag: Any = batch.feature_like(name, KINDS[KIND_OF_BAG[name]])
    state = {
        "seen": head(batch.context.weights, classes),
        "keys": [bag.token_of(table.numeric[j]) for j in columns],
        "counts": counts,
        "totals": counts.sum(axis=0),
        "pruned": False,
    }
    bag.absorb(state, np.arange(classes), 1.0)


def _sum_moments(
    table: Table, matrix: Any, names: list[Hashable], codes: Indices, weights: Floats, classes: int
) -> list[Floats]:
    """For each thread's rows: the weight, mean and m2 of every class and column."""

    def add(blocks: list[slice]) -> Floats:
        moments = Moments(classes, len(names))
        for rows in blocks:
            block = np.ascontiguousarray(dense(matrix[rows]))
            if not moments.learn_rows(block, codes[rows], weights[rows]):
                j = int(np.argmax(moments.x))
                raise values.refusal(names[j], float(moments.x[j]), numeric.WITHIN_RANGE)
        return np.asarray(moments.by_class)

    return _share_rows(add, table.size, table.block_rows(len(names)))


def records(sums: Sums, table: Table) -> Iterator[dict[Hashable, Any]]:
    """Every row as a record. A sparse row of counts leaves out its zeros."""
    columns = range(len(table.numeric))
    if table.is_sparse and all(sums.kind_of(j) in SHARED_BAGS for j in columns):
        return table.sparse_rows()
    return table.rows(columns)


def probabilities(engine: Engine, table: Table) -> Floats:
    """A row for each record and a column for each class, in the model's own order."""
    sums = engine.sums
    classes = sums.context.classes
    layout = Layout(table, sums, learning=False)
    engine.write_priors()
    start = np.broadcast_to(head(engine.scores, classes)[:, None], (classes, table.size))
    if layout.has_rows:
        start = engine.score_rows(table.rows(layout.by_row), table.size)
    for name, columns in layout.counts.items():
        bag: Any = sums.features[name]
        token_scores = bag.token_scores([table.numeric[j] for j in columns])
        start = start + (table.whole(columns) @ token_scores).T
    matrix = table.select(layout.gaussian)
    table_of_curves = sums.curves.table(sums.slots_of([table.numeric[j] for j in layout.gaussian]))
    result = np.empty((classes, table.size))

    def score(blocks: list[slice]) -> None:
        for rows in blocks:
            scores = np.array(start[:, rows], order="C")
            curves.score_rows(dense(matrix[rows]), table_of_curves, scores)
            softmax_columns(scores, result[:, rows])

    _share_rows(score, table.size, table.block_rows(len(layout.gaussian) + classes))
    return result.T


def softmax_columns(scores: Floats, into: Floats) -> None:
    """NumPy's exponential works on several numbers at once, which a loop over records cannot."""
    scores -= scores.max(axis=0)
    np.exp(scores, out=scores)
    np.divide(scores, scores.sum(axis=0), out=into)


def _share_rows(work: Callable[[list[slice]], T], size: int, step: int) -> list[T]:
    """Give each core some blocks of rows; a small table is not worth a thread."""
    blocks = [slice(start, start + step) for start in range(0, size, step)]
    threads = min(CORES, len(blocks) // 2, 8)
    if threads < 2:
        return [work(blocks)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, [blocks[i::threads] for i in range(threads)]))
