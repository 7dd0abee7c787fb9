"""Score one event with what a pipeline has learned, and say why.

python consumers/explain_event.py STATE_DIRECTORY_OR_MODEL_FILE '{"amount": 980}'
"""

import sys

from streamnb import load
from streamnb.events import Decoder


def main(state: str, event: str) -> None:
    model = load(state)
    _, features, _ = Decoder().decode(event.encode())
    prediction, probabilities = model.classify_one(features)
    if prediction is None:
        sys.exit("nothing has been learned yet")
    print(f"{prediction!r} with probability {probabilities[prediction]:.3f}")
    for feature, log_odds in model.reasons_one(features, prediction):
        print(f"  {log_odds:+6.2f}  {feature!r} = {features[str(feature)]!r}")


if __name__ == "__main__":
    main(*sys.argv[1:])
