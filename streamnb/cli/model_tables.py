"""`Model.describe()` as tables to read."""

from collections.abc import Sequence
from typing import Any

from streamnb.cli.terminal import percent, print_notes, print_table

_FEATURES_IN_DETAIL = 20
_VALUES_SHOWN = 12
_CLASSES_SIDE_BY_SIDE = 6


def print_model(description: dict[str, Any]) -> None:
    """The classes, the features by information, and what each of the best has learned."""
    records, features = description["records"], description["features"]
    print_table(
        f"{description['model'].capitalize()} model of {records:,} records",
        ["class", "records", "share"],
        [
            [label, count, percent(count / records)]
            for label, count in description["classes"].items()
        ],
    )
    if features:
        print_table(
            "Features, by what they tell of the class",
            ["feature", "kind", "bits"],
            [[feature["name"], feature["kind"], feature["information"]] for feature in features],
        )
    for feature in features[:_FEATURES_IN_DETAIL]:
        title = f"{feature['name']} ({feature['kind']})"
        if "mean" in feature:
            _print_moments(title, feature)
        elif feature["values"]:
            _print_values(title, feature)
    if len(features) > _FEATURES_IN_DETAIL:
        print(
            f"--json has the tables of the other {len(features) - _FEATURES_IN_DETAIL:,} features."
        )
    print_notes(description["notes"])


def _print_moments(title: str, feature: dict[str, Any]) -> None:
    rows = [[label, mean, feature["deviation"][label]] for label, mean in feature["mean"].items()]
    print_table(title, ["class", "mean", "deviation"], sorted(rows))


def _print_values(title: str, feature: dict[str, Any]) -> None:
    values = feature["values"][:_VALUES_SHOWN]
    distinct = feature.get("distinct", len(feature["values"]))
    if distinct > len(values):
        title += f", the commonest {len(values)} of {distinct:,} values"
    labels = sorted(feature["counts"])
    for start in range(0, len(labels), _CLASSES_SIDE_BY_SIDE):
        group = labels[start : start + _CLASSES_SIDE_BY_SIDE]
        print_table(
            f"{title}: count and P(value | class)",
            ["value", *(heading for label in group for heading in (label, "P"))],
            [[value, *_cells(feature, group, row)] for row, value in enumerate(values)],
        )


def _cells(feature: dict[str, Any], labels: Sequence[str], row: int) -> list[float]:
    return [feature[part][label][row] for label in labels for part in ("counts", "probabilities")]
