"""Judging excerpt by excerpt, and fitting heads, on a 135M model. Without a head it cannot judge anything."""

import json

import pytest
import yaml

pytest.importorskip("onnx", reason="needs the extra [local]")

# pytester unloads what a run imported, and extension modules cannot be imported twice.
import pytest_jev.engines.local.contrast
import pytest_jev.engines.local.download
import pytest_jev.engines.local.model  # noqa: F401
from pytest_jev.engines.local.engine import LocalEngine

HUNKS = {"side": "added", "ask": "Does the code sleep?", "pattern": r"sleep|wait", "languages": ["python"]}
QUESTION = {"type": "noul", "instructions": "Does `diff` add a sleep?", "expect": False, "hunks": HUNKS}
THRESHOLDS = {"engine": "local", "model": "HuggingFaceTB/SmolLM2-135M-Instruct"}
ALWAYS_FAIL = {**THRESHOLDS, "defaults": {"pass": 1, "fail": 0.9999}}


def set_up_branch(project, thresholds):
    project.branch({"questions": {"sleeps": QUESTION}}, thresholds)


def build_diff(line):
    return f"--- a/a.py\n+++ b/a.py\n@@ -1,0 +1 @@\n+{line}\n"


def read_latest_report(project):
    path = max((project.path / "calibration/runs").iterdir(), key=lambda path: path.stat().st_mtime_ns)
    return json.loads(path.read_text())["questions"]["sleeps"]


def test_change_without_excerpt_passes_without_model_and_says_so(project, monkeypatch):
    monkeypatch.setattr(LocalEngine, "send_request", None)
    set_up_branch(project, ALWAYS_FAIL)
    result = project.pytest("-m", "jev")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["hunks read by the model: sleeps 0 of 1"])


def test_finding_is_located_and_second_push_reads_only_new_excerpt(project):
    set_up_branch(project, ALWAYS_FAIL)
    project.write("src/a.py", "import time\n" * 30 + "time.sleep(1)\n")
    result = project.pytest("-m", "jev")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*src/a.py:31", "*+time.sleep(1)", "*sleeps 1 of 2", "1 request, 0 cached*"])
    project.write("src/a.py", "import os\n" + project.read("src/a.py"))
    project.write("src/b.py", "event.wait()\n")
    result = project.pytest("-m", "jev")
    result.stdout.fnmatch_lines(["*src/a.py:32", "*sleeps 2 of 3", "1 request, 1 cached*"])


def test_too_many_excerpts_is_no_grade(project):
    set_up_branch(project, THRESHOLDS)
    project.write("src/a.py", "".join(f"sleep({n})\n" for n in range(301)))
    result = project.pytest("-m", "jev")
    assert result.ret == 11
    result.stdout.fnmatch_lines(["*301 excerpts to read*"])


def test_hosted_engine_ignores_hunks(project, server):
    set_up_branch(project, {"engine": "typesafe"})
    project.pytest("-m", "jev")
    [request] = server.requests
    assert list(request["state"]) == ["diff"]
    assert request["questions"] == {"sleeps": {"type": "noul", "instructions": QUESTION["instructions"]}}


def test_calibration_fits_head_and_sets_thresholds_on_out_of_fold_answers(project):
    set_up_branch(project, THRESHOLDS)
    names = "job task queue worker socket child reply lock timer batch frame page".split()  # noqa: SIM905
    # The labels are opposite to the wording, so only a fitted head can rank them.
    lines = {f"{name}.wait(timeout={n})": "fail" for n, name in enumerate(names)}
    lines |= {f"time.sleep({name}_delay)": "pass" for name in names} | {"pause(5)": "fail"}
    for index, (line, verdict) in enumerate(lines.items()):
        labels = [{"question": "sleeps", "verdict": verdict, "reason": "By construction."}]
        case = {"id": f"case-{index}", "subject": {"diff": build_diff(line)}, "labels": labels}
        project.write(f"calibration/cases/{index}.yaml", case)
    project.pytest("--jev-calibrate")

    report = read_latest_report(project)
    proposal = yaml.safe_load(project.read("calibration/thresholds.proposed.yaml"))
    assert proposal["questions"]["sleeps"]["head"] == report["head"]
    out_of_fold_p = json.loads(project.read(f"calibration/heads/{report['head']}.json"))["out_of_fold_p"]
    rows = {row["case"]: row for row in report["rows"]}
    assert rows.pop("case-24")["p"] == [1.0]  # the pattern skips this flaw, which counts as a miss
    assert {row["state"]: row["p"][0] for row in rows.values()} == out_of_fold_p
    assert all((row["p"][0] > 0.5) == row["good"] for row in rows.values())

    project.pytest("--jev-calibrate", "--jev-offline")
    assert read_latest_report(project)["rows"] == report["rows"]
    project.write(
        "calibration/thresholds.yaml", THRESHOLDS | {"questions": {"sleeps": {"head": report["head"]}}}
    )
    project.pytest("--jev-calibrate")
    assert read_latest_report(project)["rows"] == report["rows"]

    project.write("change.yaml", {"diff": build_diff(next(iter(lines)))})
    assert project.pytest("-m", "jev", "--jev-change=change.yaml").ret == 1
    assert project.log()[-1]["results"][0]["p"] < rows["case-0"]["p"][0]  # the final head has seen this case
