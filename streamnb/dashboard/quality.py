"""How good the predictions were, by the labels that followed them."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

from streamnb.dashboard.allowance import Allowance
from streamnb.dashboard.classes import ClassNumbers
from streamnb.model.limits import MAX_CLASSES
from streamnb.scoring import Scorecard

Judged = tuple[str, str | None, dict[str, float]]  # label, prediction, probabilities
Verdict = tuple[int, int, float]  # actual class, predicted class, the latter's probability

JUDGED_PER_SECOND = 2000
WINDOW = 5000  # verdicts behind the confusion matrix and the calibration curve
CALIBRATION_BINS = 10


class Quality:
    """Past `JUDGED_PER_SECOND` it takes runs of consecutive labels, as one baseline needs them."""

    def __init__(self, classes: ClassNumbers) -> None:
        self.allowance = Allowance(JUDGED_PER_SECOND, WINDOW)
        self.verdicts = deque[Verdict](maxlen=WINDOW)
        self._classes = classes
        self._card = Scorecard()
        self._taken: dict[str, float] = {}

    def add(self, judged: Sequence[Judged], now: float) -> None:
        card, classes = self._card, self._classes
        passed = max(0, len(judged) - self.allowance.available(now))
        self.allowance.spend(len(judged) - passed)
        if passed:
            card.reveal(judged[passed - 1][0])
        for label, prediction, probabilities in judged[passed:]:
            card.judge(label, prediction, probabilities)
            card.reveal(label)
            if prediction is not None:
                confidence = probabilities.get(prediction, 0.0)
                self.verdicts.append((classes[label], classes[prediction], confidence))

    def take_sums(self) -> dict[str, float]:
        """What has been added since the last call: `sampled` labels, and each score's sum."""
        summary, count = self._card.summary(), self._card.judged
        means = {name: summary[name] for name in ("accuracy", "log_loss")} | summary["baselines"]
        totals = {"sampled": count} | {name: (mean or 0) * count for name, mean in means.items()}
        before, self._taken = self._taken, totals
        # A scorer learns nothing, so no limit on classes keeps out labels that are ids.
        if len(summary["per_class"]) > MAX_CLASSES:
            self._card, self._taken = Scorecard(), {}
        return {name: round(total - before.get(name, 0), 4) for name, total in totals.items()}


def summarise(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """Precision and recall, commonest class first; the confusion matrix; the calibration curve."""
    cells = Counter((actual, predicted) for actual, predicted, _ in verdicts)
    actuals, predictions = Counter[int](), Counter[int]()
    for (actual, predicted), count in cells.items():
        actuals[actual] += count
        actuals[predicted] += 0  # a class that was only ever predicted is listed too
        predictions[predicted] += count
    bins: dict[int, list[Verdict]] = {}
    for verdict in verdicts:
        at = min(int(verdict[2] * CALIBRATION_BINS), CALIBRATION_BINS - 1)
        bins.setdefault(at, []).append(verdict)
    return {
        "window": len(verdicts),
        "classes": [
            {
                "class": number,
                "labels": count,
                "precision": cells[number, number] / made
                if (made := predictions[number])
                else None,
                "recall": cells[number, number] / count if count else None,
            }
            for number, count in actuals.most_common()
        ],
        "confusion": [[*pair, count] for pair, count in cells.items()],
        "calibration": [
            {
                "count": len(held),
                "confidence": sum(confidence for _, _, confidence in held) / len(held),
                "accuracy": sum(actual == predicted for actual, predicted, _ in held) / len(held),
            }
            for _, held in sorted(bins.items())
        ],
    }
