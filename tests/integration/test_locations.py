"""A fail or a hold about a flaw in the diff names its lines."""

import json
import re
from xml.etree import ElementTree

import pytest
from support.server import Raw

from pytest_jev import Jev
from pytest_jev.core.subjects import Subject
from pytest_jev.judging.pipeline import Judge, JudgeOptions
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project

HELP = "Every view needs require_admin or a policy."
QUESTION = {"type": "noul", "instructions": "Does `diff` have a flaw?", "expect": False, "help": HELP}
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def detect_flaw(question_id, question, evidence):
    """Return the probability of a flaw: high for a changed line with FLAW, uncertain for one with DOUBT."""
    changed = "\n".join(re.findall(r"^[+-].*", evidence["diff"], re.M))
    return (
        0.98 if "FLAW" in changed or "try_it\n+ignore_it" in changed else 0.3 if "DOUBT" in changed else 0.01
    )


def create_file_diff(path, line_count=1, **lines):
    """Return the diff of a new file. The keyword `l7` sets line 7."""
    body = "".join(f"+{lines.get(f'l{number}', f'x = {number}')}\n" for number in range(1, line_count + 1))
    return f"diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{line_count} @@\n{body}"


def create_sound_diff(file_count):
    return "".join(create_file_diff(f"sound{index}.py") for index in range(file_count))


def count_rounds(project):
    return max(record["request"].get("locate", 0) for record in project.log())


@pytest.fixture
def locate(project, server):
    """Return a function that judges a diff through the Python API, and returns its locations as text."""
    server.answer = detect_flaw

    def list_locations(diff):
        with Jev() as jev:
            return list(map(str, jev.ask({"diff": diff}, flaw=QUESTION)["flaw"].locations))

    return list_locations


@pytest.fixture
def change(project, server):
    """A branch with five sound files, which removes line 21 of src/views.py."""
    server.answer = detect_flaw
    lines = [f"step_{number}()\n" for number in range(1, 41)]
    project.write("src/views.py", "".join([*lines[:20], "    require_admin(FLAW)\n", *lines[20:]]))
    project.branch({"questions": {"flaw": QUESTION}})
    project.write("src/views.py", "".join(lines))
    for index in range(4):
        project.write(f"src/sound{index}.py", "x = 1\n")
    project.commit()
    return project


def test_location_and_help_are_in_every_report(change, server, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = change.pytest("-m", "jev", "--junitxml", "out.xml")
    lines = ["src/views.py:21", "  -    require_admin(FLAW)", f"help: {HELP}"]
    result.stdout.fnmatch_lines(["FAIL *flaw*", *(f"         {line}" for line in lines)], consecutive=True)
    result.stdout.fnmatch_lines(
        [f"::error file=src/views.py,line=21,*%0A-    require_admin(FLAW)%0Ahelp: {HELP}*"]
    )
    case = next(ElementTree.parse(change.path / "out.xml").iter("testcase"))
    assert "\n  ".join(lines) in case.find("failure").text
    assert case.find(".//property[@name='jev_locations']").get("value") == "src/views.py:21"
    [row] = change.log()[-1]["results"]
    location = {"path": "src/views.py", "line": 21, "lines": ["-    require_admin(FLAW)"], "p": 0.02}
    assert (result.ret, row["locations"], row["help"]) == (1, [location], HELP)
    assert len(change.log()) == len(server.requests) == 7
    assert HELP not in json.dumps(server.requests)

    change.pytest("-m", "jev").stdout.fnmatch_lines(["*src/views.py:21", "0 requests, 7 cached*"])


@pytest.mark.parametrize("cause", ["option", "cost cap", "engine error"])
def test_verdict_stands_without_location(change, server, cause):
    options = {"option": ["--jev-no-locate"], "cost cap": ["--jev-max-cost=0.00001"]}.get(cause, [])
    if cause == "engine error":
        server.reply = lambda body: (
            Raw(402) if body["state"]["diff"].startswith("diff --git a/src/sound1") else server.usual(body)
        )
    result = change.pytest("-m", "jev", *options)
    result.stdout.fnmatch_lines([f"*help: {HELP}"])
    assert (result.ret, "views.py:" in result.stdout.str()) == (1, False)
    assert len(server.requests) == (7 if cause == "engine error" else 1)


def test_locating_does_not_use_budget_of_later_verdicts(change, server):
    change.write("questions/notes.yaml", {"subjects": "notes.jsonl", "questions": {"note": QUESTION}})
    change.write("notes.jsonl", "".join(f'{{"diff": "note {index}"}}\n' for index in range(12)))
    change.write("calibration/thresholds.yaml", {"concurrency": 1})
    change.pytest("questions").assert_outcomes(failed=1, passed=12)
    is_note = [body["state"]["diff"].startswith("note") for body in server.requests]
    assert is_note[1:13] == [True] * 12 and len(is_note) > 13


def test_known_bad_cases_are_judged_before_locating(change, server):
    change.write("pytest.ini", "[pytest]\njev_known_bad = z_cases\n")
    change.write("z_cases/a.yaml", {"subject": {"diff": "+FLAW known"}, "must_fail": ["flaw"]})
    change.pytest("questions", "z_cases").assert_outcomes(failed=1, passed=1)
    diffs = [body["state"]["diff"] for body in server.requests]
    assert diffs.index("+FLAW known") < 2 < len(diffs)


@pytest.mark.parametrize(("max_cost", "is_located"), [("0.00005", False), ("inf", True)])
def test_fixture_does_not_locate_with_budget_of_later_tests(project, server, max_cost, is_located):
    server.answer = detect_flaw
    diffs = [create_sound_diff(5) + create_file_diff("a.py", l1="FLAW"), create_sound_diff(1)]
    source = f"def test_diff(jev, index):\n    jev.check({{'diff': {diffs!r}[index]}}, flaw={QUESTION!r})\n"
    project.write("test_a.py", f"import pytest\n@pytest.mark.parametrize('index', [0, 1])\n{source}")
    project.pytest(f"--jev-max-cost={max_cost}").assert_outcomes(failed=1, passed=1)
    assert (len(server.requests) > 2) == is_located


def test_deleted_and_renamed_files_are_located_and_hold_names_its_location(change):
    lines = [f"step_{number}()\n" for number in range(1, 41)]
    change.git("checkout", "-q", "main")
    change.write("gone.py", "".join(["gone()\n"] * 29 + ["DOUBT\n"] + ["left()\n"] * 9))
    change.write("old.py", "".join(lines))
    change.commit()
    change.git("checkout", "-q", "-b", "other")
    change.git("rm", "-q", "gone.py", "old.py")
    change.write("new é.py", "".join([*lines, "DOUBT\n"]))
    result = change.pytest("-m", "jev", "-rx")
    result.stdout.fnmatch_lines([f"XFAIL*held: *; at gone.py:30 (deleted file), new é.py:41; help: {HELP}"])
    assert result.ret == 0


def test_sound_change_and_single_small_hunk_cost_one_request(locate, server):
    assert locate(create_sound_diff(40)) == []
    assert locate(create_file_diff("a.py", 2, l1="FLAW")) == ["a.py:1"]
    assert len(server.requests) == 2


def test_flaw_among_100_hunks_takes_two_rounds(locate, server, project):
    assert locate(create_sound_diff(99) + create_file_diff("a.py", l1="FLAW")) == ["a.py:1"]
    assert (len(server.requests), count_rounds(project)) == (21, 2)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ({"l77": "FLAW"}, ["a.py:77"]),
        ({"l3": "FLAW", "l77": "FLAW"}, ["a.py:3", "a.py:77"]),
        ({"l50": "FLAW", "l51": "FLAW", "l52": "FLAW"}, ["a.py:50"]),
        ({"l3": "DOUBT", "l77": "FLAW"}, ["a.py:77"]),
        ({"l74": "try_it", "l75": "ignore_it"}, ["a.py:73"]),
        ({"l50": "try_it", "l51": "ignore_it"}, ["a.py:49"]),
    ],
)
def test_large_hunk_is_narrowed(locate, lines, expected):
    assert locate(create_file_diff("a.py", 100, **lines)) == expected


def test_flaw_of_two_lines_is_separated_from_earlier_edit_in_small_hunk(locate):
    hunk = "@@ -1,5 +1,8 @@\n+x = 1\n" + " context\n" * 5 + "+try_it\n+ignore_it\n"
    assert locate(f"--- a/a.py\n+++ b/a.py\n{hunk}") == ["a.py:7"]


def test_at_most_five_flaws_are_located_and_each_hunk_precedes_a_second_flaw(locate):
    crowded = create_file_diff("a.py", 16, **{f"l{number}": "FLAW" for number in range(1, 16, 2)})
    others = "".join(create_file_diff(f"{name}.py", l1="FLAW") for name in "bcd")
    assert locate(crowded + others) == ["a.py:1", "a.py:3", "b.py:1", "c.py:1", "d.py:1"]


def test_flaw_that_no_hunk_shows_alone_has_no_location(locate, server):
    server.answer = lambda id, question, evidence: 0.98 if evidence["diff"].count("@@ -") > 1 else 0.01
    assert locate(create_sound_diff(3)) == []


def test_diff_in_parts_is_located(locate, project):
    diff = "".join(create_file_diff(f"f{index}.py", 2000, l9="FLAW" * (index == 7)) for index in range(9))
    assert locate(diff) == ["f7.py:9"]
    assert project.log()[-1]["request"]["part"]


def test_questions_share_requests_and_one_about_the_whole_diff_is_not_located(project, server):
    server.answer = lambda id, *rest: 0.01 if id == "tested" else detect_flaw(id, *rest)
    diff = create_sound_diff(2) + create_file_diff("a.py", l1="FLAW")
    with Jev() as jev:
        findings = jev.ask({"diff": diff}, first=QUESTION, second=QUESTION, tested="Does `diff` add a test?")
    assert [len(findings[id].locations) for id in ("first", "second", "tested")] == [1, 1, 0]
    assert (len(server.requests), findings["first"].help) == (4, HELP)


def test_code_question_is_located_without_request_and_lines_are_masked(project, server):
    question = {
        **QUESTION,
        "type": "code",
        "call": "pytest_jev.checks:adds_line",
        "args": {"pattern": "ghp_"},
    }
    with Jev() as jev:
        diff = create_sound_diff(20) + create_file_diff("a.py", 50, l31=f"key = '{TOKEN}'")
        [location] = jev.ask({"diff": diff}, leak=question)["leak"].locations
    assert (str(location), server.requests) == ("a.py:31", [])
    assert location.lines[0].startswith("+key = '[SECRET:")
    assert TOKEN not in json.dumps(project.log())


def test_chat_engine_is_located(locate, project, server):
    def reply(body):
        answer = {
            "answer": "true" if "FLAW" in body["messages"][-1]["content"] else "false",
            "reason": "Seen.",
        }
        message = {"content": json.dumps({"q1": answer})}
        return Raw(body={"model": body["model"], "choices": [{"message": message, "finish_reason": "stop"}]})

    server.reply = reply
    project.write("calibration/thresholds.yaml", {"engine": "chat", "model": "chat-2027-01-01"})
    assert locate(create_sound_diff(3) + create_file_diff("a.py", 9, l6="FLAW")) == ["a.py:6"]


def test_flaws_are_located_on_demand_under_given_threshold(project, server):
    server.answer = detect_flaw
    project.write("questions/change.yaml", {"questions": {"flaw": QUESTION}})
    subject = Subject("change", {"diff": create_sound_diff(2) + create_file_diff("a.py", l1="DOUBT")})
    with Judge(Project(Layout.find_nearest(project.path)), JudgeOptions("calibrate")) as judge:
        locations = [judge.locate_flaws(subject, judge.rules.questions["flaw"], p) for p in (0.6, 0.8)]
    assert [list(map(str, each)) for each in locations] == [[], ["a.py:1"]]


def test_changed_help_keeps_fingerprint_and_is_no_weakening(project, server):
    server.answer = detect_flaw
    project.branch({"questions": {"flaw": QUESTION}}).pytest("-m", "jev")
    project.write("questions/change.yaml", {"questions": {"flaw": {**QUESTION, "help": "Other advice."}}})
    project.pytest("-m", "jev").assert_outcomes(passed=1)
    [before], [after] = (record["results"] for record in project.log())
    assert (before["fingerprint"], "help" in after) == (after["fingerprint"], False)
