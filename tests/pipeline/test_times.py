import pytest

from streamnb.pipeline.times import RecordClock

NOW = 10_000


@pytest.mark.parametrize(
    ("batches", "expected"),
    [
        ([[1, 2, 3]], [1, 2, 3]),
        ([[1, 500, 1000, 5000, 5001]], [1, 500, 1000, 5000, 5001]),  # sparse, and true
        ([[1], [5000], [5001]], [1, 1, 5001]),  # a leap that the next record bears out
        ([[1, 2, 9000], [3]], [1, 2, 2, 3]),
        ([[1], [9000], [2]], [1, 1, 2]),
        ([[1], [-0.001], [2]], [1, 1, 2]),
        ([[5000], [1], [5001]], [5000, 1, 5001]),
        ([[5, 1, 6]], [5, 1, 6]),
        ([[1, 9000, 3]], [1, 3, 3]),
        ([[99_999, 2, 3]], [2, 2, 3]),
        ([[1, 2], [99_999], [3]], [1, 2, 2, 3]),
        ([[99_999, 99_999]], [NOW, NOW]),  # a producer whose clock is ahead
        ([[-0.001]], [NOW]),  # no stamp
    ],
)
def test_record_times(batches, expected):
    clock = RecordClock()
    stamps = [[round(time * 1000) for time in batch] for batch in batches]
    assert [time for batch in stamps for time in clock.seconds(batch, NOW, 60)] == expected


def test_a_quiet_partition_that_resumes_is_believed_at_once_even_after_a_restart():
    clock = RecordClock()
    clock.seconds([1_000_000], 1001, 60)
    assert RecordClock(clock.state).seconds([9_000_000], 9001, 60) == [9000]


def test_a_trusted_last_record_may_leap_but_not_into_the_future():
    assert RecordClock().seconds([1000, 9_000_000], NOW, 60, trust_last=True) == [1, 9000]
    assert RecordClock().seconds([1000, 99_999_000], NOW, 60, trust_last=True) == [1, 1]
