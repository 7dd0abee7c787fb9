"""The full fault run: a million events with late labels on 8 partitions, through 100 faults.

Members use both clients. With --order broken, snapshots are written before predictions are
flushed, and the run must fail.
"""

import random
import sys
import time

from benchmarks.pipeline.harness import arguments
from tests.support.broker import start_broker
from tests.support.fault_run import FAULTS, FaultRun


def main():
    options = arguments(__doc__, events=1_000_000, faults=100, seed=0, order="honest")
    if options.bootstrap:
        sys.exit("the fault run restarts its broker, so it always starts its own")
    faults = [fault for fault, weight in FAULTS.items() for _ in range(weight)] * options.faults
    faults = random.Random(options.seed).sample(faults[: max(options.faults, 20)], options.faults)
    clients, began = ["confluent", "confluent", "kafka-python"], time.monotonic()
    with start_broker() as broker:
        run = FaultRun(broker, clients, options.events, options.seed, options.order == "broken")
        problems = run.run(faults)
    print(f"{options.events:,} events in {time.monotonic() - began:.0f} s; {dict(run.suffered)}")
    print(f"expected {run.oracle.class_counts} and {len(run.bad):,} dead letters")
    print(f"largest relative error of a mean or variance: {run.error:.1e}")
    print(f"{run.repeats:,} predictions repeated; {run.compacted:,} state records compacted away")
    print("\n".join(problems) or "exact: no count differs and nothing is missing")
    sys.exit(1 if problems else 0)


if __name__ == "__main__":
    main()
