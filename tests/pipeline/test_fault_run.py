"""The short form of `python -m benchmarks.pipeline.faults`."""

from tests.support.fault_run import FAULTS, FaultRun


def test_every_kind_of_fault_leaves_the_result_exact(broker, client):
    run = FaultRun(broker, [client], events=20_000)
    assert run.run([*FAULTS, "kill in a write"]) == []
    assert run.compacted > 0


def test_the_run_fails_if_snapshots_come_before_the_flush(broker):
    run = FaultRun(broker, ["confluent"], events=20_000, broken=True)
    assert any("predictions are missing" in problem for problem in run.run(["kill in a write"] * 2))
