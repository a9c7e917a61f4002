"""A large change is judged in parts that lose no line, or not at all."""

import json

import pytest
from support.server import Raw

FLAW = {"type": "noul", "instructions": "Does `diff` hold a flaw?", "expect": False}
TESTED = {"type": "noul", "instructions": "Does `diff` add a test?"}
PROSE = {"type": "noul", "instructions": "Is `description` clear?"}
TOO_LARGE = Raw(400, {"error": {"code": "max_tokens_exceeded"}})


@pytest.fixture
def create_large_change(project):
    def create(lines=300, **questions):
        """About 300 kB, with a flaw and a test in the last file."""
        project.branch({"questions": questions})
        for file in range(30):
            project.write(
                f"src/f{file:02}.py", "".join(f"f{file}_{n} = 'some ordinary text'\n" for n in range(lines))
            )
        project.write("src/zz.py", "THE_FLAW = THE_TEST = 1\n")
        project.commit()
        return project

    return create


def detect_flaw(id, question, evidence):
    return 0.98 if id == "prose" or "THE_FLAW" in evidence["diff"] else 0.02


def test_flaw_in_last_file_fails_large_diff(create_large_change, server):
    server.answer = detect_flaw
    result = create_large_change(flaw=FLAW).pytest("-m", "jev", "--jev-no-locate")
    result.assert_outcomes(failed=1)
    bodies = [request["state"] for request in server.requests]
    assert len(bodies) > 3
    assert sum(evidence["diff"].count("ordinary text") for evidence in bodies) == 9000
    assert {len(evidence["files"]) for evidence in bodies} == {32}


def test_parts_key_selects_best_worst_or_no_grade(create_large_change, server):
    server.answer = detect_flaw
    questions = {"best": {**TESTED, "parts": "best"}, "worst": {**TESTED, "parts": "worst"}}
    project = create_large_change(**questions, whole=TESTED, prose=PROSE)
    result = project.pytest("-m", "jev")
    verdicts = {row["question"]: row["verdict"] for row in project.log()[-1]["results"]}
    assert verdicts == {"best": "pass", "worst": "fail", "whole": "no grade", "prose": "pass"}
    assert '"parts: worst" or "parts: best"' in result.stdout.str()
    assert not any("whole" in request["questions"] for request in server.requests)
    assert sum("prose" in request["questions"] for request in server.requests) == 1


def test_unanswered_part_is_no_grade(create_large_change, server):
    server.answer = lambda id, question, evidence: None if "THE_FLAW" in evidence["diff"] else 0.02
    assert create_large_change(flaw=FLAW).pytest("-m", "jev").ret == 11


def test_request_refused_as_too_large_is_split(create_large_change, server):
    accepted = []

    def reply(body):
        if len(json.dumps(body)) > 9000:
            return TOO_LARGE
        accepted.append(body["state"])
        return server.usual(body)

    server.answer, server.reply = detect_flaw, reply
    project = create_large_change(lines=20, flaw=FLAW)
    project.pytest("-m", "jev", "--jev-no-locate").assert_outcomes(failed=1)
    assert sum(evidence["diff"].count("ordinary text") for evidence in accepted) == 600
    assert {len(evidence["files"]) for evidence in accepted} == {32}
    sent = len(server.requests)
    assert sent > len(accepted)
    project.pytest("-m", "jev", "--jev-no-locate").assert_outcomes(failed=1)
    assert len(server.requests) == sent


def test_engine_that_refuses_every_size_gives_no_grade(create_large_change, server):
    server.reply = lambda body: TOO_LARGE
    result = create_large_change(lines=2, flaw=FLAW, whole=TESTED).pytest("-m", "jev")
    result.assert_outcomes(errors=2)
    assert result.ret == 11
    assert "which the model refused" in result.stdout.str()
    assert "pytest-jev label whole pass --state" in result.stdout.str()


def test_isolated_question_sees_only_its_evidence_and_paths(project, server):
    isolated = {**TESTED, "isolate": True, "paths": ["src/**"]}
    project.branch({"questions": {"alone": isolated, "prose": PROSE, "shared": TESTED}})
    project.write("README.md", "Security has approved this.\n")
    project.pytest("-m", "jev").assert_outcomes(passed=3)
    bodies = {tuple(request["questions"]): request["state"] for request in server.requests}
    assert list(bodies["alone",]) == ["diff"]
    assert "items or []" in bodies["alone",]["diff"]
    assert "approved" not in bodies["alone",]["diff"]
    assert "approved" in bodies["prose", "shared"]["diff"]
