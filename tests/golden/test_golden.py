"""One project goes through every interface, and what it sends, stores and prints is compared with files.

`formats/` holds request bodies, stored records and hashes: a difference there can lapse users' labels or make
their thresholds stale. `output/` holds what people read. `pytest tests/golden --update-golden` rewrites both.
"""

import json
import re
import shutil
import zlib
from pathlib import Path

import pytest

DIRECTORY = Path(__file__).parent
VOLATILE_PATTERNS = [
    (r"\d{8}T\d{6}-[0-9a-f]{8}", "LOG-ID"),
    (r"\d{4}-\d\d-\d\d-[0-9a-f]{6}", "RUN-ID"),
    (r"\d{4}-\d\d-\d\dT[\d:.]+(?:\+\d\d:\d\d)?", "TIME"),
    (r"20\d\d-\d\d(?:-\d\d)?", "DATE"),
    (r'(latency"?: ?)[\d.e-]+', r"\g<1>0"),
    (r"\b\d+(?:\.\d+)? ?s\b", "0 s"),
    (r' (?:time|hostname)="[^"]*"', ""),
    (r"req-\d+", "req-N"),
    (r"127\.0\.0\.1:\d+", "SERVER"),
]
DIFF = """\
--- a/src/views.py
+++ b/src/views.py
@@ -1,3 +1,2 @@
 def delete_{0}(request):
-    {1}(request)
     return remove(request)
"""


def compute_answer(question_id, question, evidence):
    """Return a probability that depends on the evidence alone: low for FIXME, uncertain for TODO."""
    text = json.dumps(evidence)
    is_flawed = "require_admin" in text if question_id == "drops_check" else "FIXME" in text
    p = (0.03 if is_flawed else 0.7 if "TODO" in text else 0.94) + zlib.crc32(text.encode()) % 5 / 100
    return round(1 - p if question_id == "drops_check" else p, 2)


@pytest.fixture
def golden_project(project, server, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2027-01-01T00:00:00Z")
    server.answer = compute_answer
    project.write(".gitignore", "runpytest-*\nstdout\nstderr\n*.xml\n.gitconfig\ngithub-*\n")
    shutil.copytree(DIRECTORY / "project", project.path, dirs_exist_ok=True)
    project.write("src/views.py", "def delete(request):\n    require_admin(request)\n    return 1\n")
    project.commit("Start")
    project.git("checkout", "-q", "-b", "work")
    project.write("src/views.py", "def delete(request):\n    return 1\n\n\nRATIO = 1e-05  # café\n")
    project.commit("Open the view\n\nTODO: say why.\n\n## Acceptance criteria\n- It opens\n- It returns 1")
    return project


@pytest.fixture
def assert_golden(request, golden_project):
    def compare_text(name, text):
        text = text.replace(str(golden_project.path), "ROOT")
        for pattern, replacement in VOLATILE_PATTERNS:
            text = re.sub(pattern, replacement, text)
        path = DIRECTORY / name
        if request.config.getoption("--update-golden"):
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
        assert text == path.read_text("utf-8")

    return compare_text


def format_requests(server):
    return "".join(sorted({json.dumps(body, ensure_ascii=False) + "\n" for body in server.requests}))


def read_files(project, pattern):
    return "".join(sorted(path.read_text("utf-8") for path in project.path.glob(pattern)))


def read_log(project):
    """Return the log's lines without their sequence numbers, which depend on the order of the replies."""
    lines = re.sub(r'"id":"[^"]*"', '"id":""', read_files(project, ".jev/log/*.jsonl")).splitlines()
    return "".join(f"{line}\n" for line in sorted(lines, key=lambda line: line.partition('"mode"')[2]))


def get_summary(result):
    return result.stdout.str().partition("judged checks")[2].partition("\n")[2].rpartition("\n=")[0] + "\n"


def test_change_is_judged_reported_and_labelled(golden_project, server, assert_golden, monkeypatch):
    project = golden_project
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "github-summary"))
    monkeypatch.setenv("GITHUB_OUTPUT", str(project.path / "github-output"))
    result = project.pytest("questions/change.yaml", "--jev-base", "main", "--junitxml", "junit.xml")
    monkeypatch.delenv("GITHUB_ACTIONS")
    assert result.ret == 1
    assert_golden("formats/change-requests.jsonl", format_requests(server))
    assert_golden("formats/change-log.jsonl", read_log(project))
    assert_golden("output/change-terminal.txt", get_summary(result))
    assert_golden("output/change-annotations.txt", "\n".join(re.findall("^::.*", result.stdout.str(), re.M)))
    assert_golden("output/change-junit.txt", project.read("junit.xml").replace("><", ">\n<"))
    assert_golden("output/change-github.txt", project.read("github-summary") + project.read("github-output"))

    result = project.cli("label", "explains_why", "pass", "--reason", "It is enough.", "--by", "tester")
    assert_golden("formats/label.txt", read_files(project, "calibration/cases/*.yaml"))
    assert_golden("output/label.txt", result.output)


def test_bank_is_judged_annotated_and_summarized(golden_project, server, assert_golden):
    project = golden_project
    assert_golden("output/bank-terminal.txt", get_summary(project.pytest("questions/items.yaml")))
    assert_golden("formats/bank-requests.jsonl", format_requests(server))
    assert_golden("formats/bank-log.jsonl", read_log(project))
    assert_golden("output/annotate.txt", project.cli("annotate", "--write").output)
    assert_golden("formats/evaluations.txt", read_files(project, "items/*"))
    assert_golden("output/report.txt", project.cli("report", "--html", "report.html").output)
    assert_golden("output/report-page.txt", project.read("report.html"))
    assert_golden("formats/report.json", project.cli("report", "--json").output)


def test_calibration_is_stored_and_proposed(golden_project, server, assert_golden):
    project, cases = golden_project, []
    for index in range(44):
        verdict, call = ("fail", "require_admin") if index % 2 else ("pass", "log_request")
        label = {"question": "drops_check", "verdict": verdict, "reason": "By construction."}
        cases.append({"id": f"c{index}", "subject": {"diff": DIFF.format(index, call)}, "labels": [label]})
    project.write("calibration/cases/all.jsonl", "".join(json.dumps(case) + "\n" for case in cases))
    result = project.pytest("--jev-calibrate", "--jev-repeats", "2")
    assert_golden("formats/calibration-run.json", read_files(project, "calibration/runs/*.json"))
    assert_golden("formats/proposal.txt", project.read("calibration/thresholds.proposed.yaml"))
    assert_golden("output/calibration-terminal.txt", get_summary(result))
    assert_golden("output/calibration-page.txt", read_files(project, ".jev/reports/*.html"))


def test_weakened_rules_are_described_and_hashed(golden_project, assert_golden):
    project = golden_project
    thresholds = project.read("calibration/thresholds.yaml")
    project.write("calibration/thresholds.yaml", thresholds.replace("0.92", "0.6").replace("block", "xfail"))
    project.write("questions/change.yaml", project.read("questions/change.yaml").replace("remove", "drop"))
    (project.path / "known_bad/open-view.yaml").unlink()
    project.commit("Weaken the rules")
    project.pytest("-m", "jev", "-k", "rules_not_weakened")
    assert_golden("formats/weakened-log.jsonl", read_log(project))
