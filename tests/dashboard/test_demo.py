import os
import re
import sys

from tests.dashboard.support import ask, scrape, url_of
from tests.support.processes import Process


def test_the_demo_learns_and_ends_with_no_broker_at_hand():
    with Process("demo", "--no-browser", seconds=2) as demo:
        demo.finish()
        assert re.search(r"[\d,]+ events/s +accuracy [\d.]+%", demo.log)
        summary = re.search(r"Learned ([\d,]+) events; accuracy ([\d.]+)%", demo.log)
    assert int(summary[1].replace(",", "")) > 100
    assert float(summary[2]) > 50  # of seven classes


def test_the_demo_opens_its_page_where_the_drift_is_marked_and_owned_up_to(tmp_path):
    opened = tmp_path / "opened"
    browser = f"{sys.executable} -c \"open('{opened}', 'w').write('%s')\""
    with Process("demo", env=os.environ | {"BROWSER": browser}) as demo:
        url = url_of(demo)
        assert demo.until(lambda: opened.exists() and opened.read_text()) == url
        demo.until(lambda: scrape(url)["streamnb_drifts_total",], timeout=60)
        assert "drift is injected" in ask(url, "/api/state").json()["notice"]
        demo.until(lambda: "drift found" in demo.log)
        demo.popen.terminate()
        demo.finish()
