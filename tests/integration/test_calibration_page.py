"""The calibration report, as a browser reads it."""

import shutil
import subprocess
from collections import Counter
from html.parser import HTMLParser

import pytest
from support.labelled import QUESTION, create_case, create_separated_cases, run_calibration, set_up_project

from pytest_jev.reports import plots

HOSTILE = "</td></table><script>document.title='run'</script><img src=x onerror=alert(1)><h4>\"'&amp;"
FLAGS = (
    "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run "
    "--disable-background-networking --disable-component-update --disable-sync"
)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = Counter(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def report(project, server):
    """A second run, with every section filled and hostile text wherever a user's text goes."""
    cases = [
        *create_separated_cases(),
        create_case(
            f"a{HOSTILE}",
            0.99,
            "fail",
            label={"reason": f"b{HOSTILE}"},
            holdout=True,
            baseline={"why": "fail"},
        ),
        create_case(f"c{HOSTILE}", 0.5, "pass"),
        create_case(f"c{HOSTILE}", 0.5, "fail"),
    ]
    for each in cases[-3:]:
        each["subject"]["description"] = each["subject"]["description"].replace(HOSTILE, "")
    why = QUESTION | {"instructions": f"Is `description` d{HOSTILE}?", "control": {"drop": "description"}}
    set_up_project(project, server, cases, {"why": why, "unlabelled": QUESTION})
    subject = {"description": "it p=0.01"}
    project.write("known_bad/a.yaml", {"id": f"e{HOSTILE}", "subject": subject, "must_fail": "why"})
    run_calibration(project, repeats=2)
    shutil.rmtree(project.path / ".jev")
    run_calibration(project, "--jev-offline")
    [path] = project.path.glob(".jev/reports/*.html")
    return path


def test_report_has_every_section_and_loads_nothing(report):
    page = Page(report.read_text("utf-8"))
    for heading in (
        "Distributions",
        "Risk and coverage",
        "Reliability",
        "At the proposed thresholds",
        "Holdout cases",
        "Variance between repeats",
        "Worst misses",
        "Control: drop description",
        "The old judge, then this one",
        "What other thresholds would have cost",
        "Confusion pairs (1)",
        "Known-bad cases (1)",
        "Left out (1)",
        "needs 19 more good and 19 more bad cases",
    ):
        assert heading in page.text
    assert page.tags["svg"] == 3
    assert [value for name, value in page.attributes if name in ("src", "href")] == [
        "#q-why",
        "#q-unlabelled",
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_hostile_text_stays_text_in_chromium(report, tmp_path):
    command = [
        "chromium",
        *FLAGS.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        report.as_uri(),
    ]
    page = Page(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode())
    assert [mark for mark in "abcde" if mark + HOSTILE not in page.text] == []
    assert not page.tags.keys() & {"script", "img", "h4"}
    assert page.tags["svg"] == 3


def test_histogram_bins_include_lower_edge():
    counts = plots.compute_histogram([0, 0.15, 0.35, 0.349, 1])
    assert {number: n for number, n in enumerate(counts) if n} == {0: 1, 3: 1, 6: 1, 7: 1, 19: 1}


def test_risk_curve_has_bounded_point_count():
    assert plots.compute_risk_curve([0.5, 0.9], [0.1, 0.5]) == [(0, 0), (0.5, 0), (1, 0.5), (1, 1), (1, 1)]
    many = [n / 5000 for n in range(5000)]
    assert len(plots.compute_risk_curve(many, many)) < 250
