import pytest

from streamnb.pipeline.times import RecordClock

NOW = 10_000


@pytest.mark.parametrize(
    ("batches", "expected"),
    [
        ([[1, 2, 3]], [1, 2, 3]),
        ([[1, 500], [1000], [5000, 9000]], [1, 500, 1000, 5000, 9000]),  # sparse, and true
        ([[5, 1, 6]], [5, 1, 6]),
        ([[1, 9000, 3]], [1, 3, 3]),
        ([[99_999, 2, 3]], [2, 2, 3]),
        ([[1, 2], [99_999], [3]], [1, 2, 2, 3]),
        ([[99_999, 99_999]], [NOW, NOW]),  # a producer whose clock is ahead
        ([[-0.001]], [NOW]),  # no stamp
    ],
)
def test_record_times(batches, expected):
    clock = RecordClock(leap=60)
    stamps = [[round(time * 1000) for time in batch] for batch in batches]
    assert [time for batch in stamps for time in clock.seconds(batch, NOW)] == expected
