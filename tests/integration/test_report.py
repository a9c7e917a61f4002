import json
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from support.server import Raw

HOSTILE = '</title></svg><script>document.title="x"</script><img src=x onerror=alert(1)>"\n::error::{0}'
CHROMIUM = (
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


def build_record(n, p=0.97, month="01", row=None, request=None, **more):
    """Return the log record of one question on change number `n`."""
    verdict = "pass" if p >= 0.9 else "held" if p >= 0.5 else "fail"
    result = {"question": "q", "item": "", "type": "noul", "fingerprint": "f", "state": f"{n:024}", "p": p}
    result |= {"verdict": verdict, "landed": "yes" if p >= 0.5 else "no", "reason": "", "blocks": p < 0.5}
    usage = {"served": "jev-1.13.0", "cached": False, "attempts": 1, "failure": "", "tokens": 1000}
    return {
        "version": 1,
        "id": f"{month}-{n}",
        "time": f"2027-{month}-02T10:00:00+00:00",
        "mode": "gate",
        "subject": f"pr-{n}",
        "bank": "",
        "request": usage | {"latency": 0.3, "cost": 0.001} | (request or {}),
        "results": [result | (row or {})],
        "evidence": {"title": f"Change {n}"},
    } | more


def write_log(project, records, name="run.jsonl"):
    project.write(f"logs/{name}", "".join(json.dumps(each) + "\n" for each in records))


def read_report(project, *args):
    return json.loads(project.cli("report", "--json", *args).stdout)


def test_rerun_and_outage_do_not_change_counts(project, server):
    project.branch(thresholds="questions: {drops_check: {gate: false}}")
    for n, (why, drops) in enumerate([(0.97, 0.02), (0.1, 0.02), (0.7, 0.02), (0.97, 0.9)]):
        project.write("src/app.py", f"x = {n}\n")
        server.answers = {"explains_why": why, "drops_check": drops}
        project.pytest("--jev-shadow")
    project.pytest("--jev-shadow")
    server.script = [Raw(401)]
    project.pytest("--jev-shadow", "--jev-no-cache")
    report = read_report(project)
    assert report["shadow"] == {
        "subjects": 4,
        "blocked": 1,
        "failed": 2,
        "no_grade": 0,
        "held": 1,
        "held_verdicts": 1,
    }
    assert [each["findings"][0]["question"] for each in report["to_read"]] == ["drops_check", "explains_why"]
    assert [report["usage"][name] for name in ("requests", "cached", "failed")] == [5, 1, 1]
    assert report["problems"] == []
    assert (
        "In shadow, of 4: 2 failed, 1 held, 0 no grade by worst verdict; 1 would"
        in project.cli("report").output
    )


def test_weakened_rules_are_listed_but_not_counted_as_subject(project, server):
    server.answers = {"drops_check": 0.02}
    project.branch(thresholds="on_hold: block").write("calibration/thresholds.yaml", "on_hold: xfail")
    project.pytest("-m", "jev")
    report = read_report(project)
    assert (report["subjects"], report["blocked_or_failed"]) == (1, 1)
    assert report["to_read"][0]["findings"][0]["question"] == "rules_not_weakened"


def test_each_check_in_python_test_is_subject(project):
    checks = "".join(
        f'    jev.check("{text}", polite="Is `text` polite?")\n' for text in ("Hello", "Goodbye")
    )
    project.write("test_it.py", f"def test_it(jev):\n{checks}")
    project.pytest("--jev")
    assert read_report(project)["subjects"] == 2


def test_month_with_no_holds_or_increase_is_flagged(project):
    for month, holds in {"01": 5, "02": 7, "03": 20, "04": 0}.items():
        start = int(month) * 100
        write_log(
            project,
            [build_record(start + n, 0.7 if n < holds else 0.97, month) for n in range(100)],
            f"{month}.jsonl",
        )
    assert [month["flag"] for month in read_report(project, "logs")["months"]] == ["", "", "rise", "zero"]
    assert "2027-03: 20 of 100; a significant increase" in project.cli("report", "logs").output


def test_hold_counts_after_label_releases_it(project):
    write_log(project, [build_record(1, 0.7), build_record(1, 0.7, row={"verdict": "pass"}, id="rerun")])
    report = read_report(project, "logs")
    assert (report["months"][0]["held"], report["gate"]["held"]) == (1, 0)


@pytest.mark.parametrize(("yes", "no", "flat"), [(18, 2, True), (17, 3, False), (9, 0, False)])
def test_ninety_percent_on_one_option_is_flat(project, yes, no, flat):
    write_log(project, [build_record(n, 0.97 if n < yes else 0.1) for n in range(yes + no)])
    output = project.cli("report", "logs").output
    assert (f"FLAT: {yes} of {yes + no} answers are yes" in output) == flat


def test_models_cost_and_latency_cover_every_mode(project):
    newer = {"served": "jev-1.14.0", "cost": None, "latency": 2.0}
    write_log(
        project,
        [build_record(1), build_record(2), build_record(3, 0.1, "02", request=newer, mode="calibrate")],
    )
    report = read_report(project, "logs")
    assert [tuple(model.values()) for model in report["models"]] == [
        ("jev-1.13.0", 2, "2027-01-02", "2027-01-02"),
        ("jev-1.14.0", 1, "2027-02-02", "2027-02-02"),
    ]
    assert (report["subjects"], report["to_read"]) == (2, [])
    output = project.cli("report", "logs").output
    assert "$0.002 and 1 request of unknown cost; latency 0.30 s median, 2.00 s at 95%" in output


def test_by_option_flags_question_that_only_measures_field(project, server):
    records = [{"id": n, "text": f"Item {n}", "section": "ab"[n % 2], "year": n // 4} for n in range(8)]
    project.write("bank.jsonl", "".join(json.dumps(each) + "\n" for each in records))
    project.write(
        "questions/q.yaml", "{subjects: bank.jsonl, questions: {q: {type: noul, instructions: Is `text` ok}}}"
    )
    server.answer = lambda id, question, state: 0.2 if int(state["text"][-1]) % 2 else 0.95
    project.pytest("-m", "jev")
    output = project.cli("report", "--by", "section").output
    assert "section = a: 4 pass; mean p 0.95" in output and "section = b: 4 fail; mean p 0.20" in output
    assert "section explains 100% of the variation in p; it may only measure that" in output
    assert read_report(project, "--by", "year")["questions"]["q"]["explained"] == 0
    assert 'did you mean "section"?' in project.cli("report", "--by", "Section").output


INVALID = [
    {"results": [7]},
    {"results": [{}]},
    {"row": {"p": "high"}},
    {"row": {"p": 1.7}},
    {"row": {"p": float("nan")}},
    {"row": {"landed": ["yes"]}},
    {"request": {"latency": None}},
    {"request": {"cost": float("inf")}},
    {"time": "yesterday"},
    {"evidence": "text"},
    {"bank": []},
    {"results": [], "revision": "x"},
]


def test_invalid_lines_are_counted_and_located(project):
    valid = json.dumps(build_record(0)).encode()
    invalid = [json.dumps(build_record(n, **each)).encode() for n, each in enumerate(INVALID, 1)]
    newer = json.dumps(build_record(99, version=99)).encode()
    project.write(
        "logs/a.jsonl", b"\r\n".join([valid, valid[:50], valid, b"", b"[]", b"\xff\0", newer, *invalid])
    )
    report = read_report(project, "logs", "--html", "page.html")
    assert (report["records"], report["usage"]["requests"], len(report["problems"])) == (
        1,
        1,
        5 + len(INVALID),
    )
    output = project.cli("report", "logs").output
    for text in ("17 lines skipped", "a.jsonl:2: ", "a.jsonl:3: ", "a.jsonl:11: "):
        assert text in output


def test_missing_log_is_error_and_page_does_not_overwrite_log(project):
    assert "there is no log" in project.cli("report").output
    write_log(project, [build_record(1)])
    assert project.cli("report", "logs", "--html", "logs/run.jsonl").exit_code == 2
    assert read_report(project, "logs")["records"] == 1


@pytest.fixture
def hostile(project):
    row = dict.fromkeys(("question", "item", "landed", "reason", "state"), HOSTILE)
    named = {"subject": HOSTILE, "evidence": {"title": HOSTILE, "part": HOSTILE}}
    revision = {"pass": 1, "before": 0.2, "after": None, "verdict": HOSTILE}
    first = build_record(1, 0.1, row=row, request={"served": HOSTILE}, **named)
    write_log(
        project, [first, build_record(2, results=[], revision=revision), build_record(3, id=HOSTILE, time="")]
    )
    return project.cli("report", "logs", "--by", "part", "--html", "page.html")


def test_logged_text_cannot_start_runner_command(hostile):
    assert "<script>" in hostile.stdout
    assert [line for line in hostile.stdout.splitlines() if line.lstrip().startswith("::")] == []


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, value in attrs if not (name == "href" and value[0] == "#")}

    def handle_data(self, data):
        self.text += data


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_page_is_self_contained_and_escapes_logged_text(project, hostile, tmp_path):
    command = ["chromium", *CHROMIUM, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    completed = subprocess.run(
        [*command, (project.path / "page.html").as_uri()], capture_output=True, timeout=120
    )
    page = Page(completed.stdout.decode())
    assert {"svg", "rect", "table"} <= page.tags
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert page.text.count('<script>document.title="x"</script>') == 11
    for heading in ("Outcomes", "Holds per month", "Models seen", "Questions", "Revisions", "skipped"):
        assert heading in page.text
