import re

from tests.support.processes import Process


def test_the_demo_learns_with_no_broker_at_hand():
    with Process("demo", "--no-browser", seconds=2) as demo:
        demo.finish()
        summary = re.search(r"Learned ([\d,]+) events; accuracy ([\d.]+)%", demo.log)
    assert int(summary[1].replace(",", "")) > 100
    assert float(summary[2]) > 50  # of seven classes
