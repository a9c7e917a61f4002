"""The fake engine answers offline, as scripted, and never gates."""

import json

import pytest

from pytest_jev import BlockedError, Jev, Verdict

SCORE = {
    "type": "score",
    "instructions": "How long is `text`?",
    "criteria": ["One line", "A page"],
    "expect": 1,
}
CHOICE = {"type": "choice", "instructions": "Tone of `text`?", "criteria": ["kind", "rude"], "expect": "kind"}
NOUL = "Is `text` polite?"


@pytest.fixture
def bank(project, server):
    question = {"type": "noul", "instructions": "Is `stem` clear?"}
    project.write("questions/bank.yaml", {"subjects": "items.yaml", "questions": {"clear": question}})
    project.write("items.yaml", [{"id": "a", "stem": "Plain"}, {"id": "b", "stem": "Vague"}])
    project.write("known_bad/vague.yaml", {"subject": {"stem": "Vague"}, "must_fail": ["clear"]})
    script = [{"question": "clear", "contains": "Vague", "answer": 0.1}, {"answer": True}]
    project.write("calibration/thresholds.yaml", {"engine": "fake", "fake_answers": script})
    project.commit()
    yield project
    assert server.requests == [] and not list(project.path.glob(".jev/cache/**/*.json"))


@pytest.mark.parametrize(
    "arguments", [("-m", "jev"), ("questions/bank.yaml::clear[a]",), ("-m", "known_bad")]
)
def test_gate_exits_with_no_grade_whatever_the_verdicts(bank, arguments):
    result = bank.pytest(*arguments)
    result.stdout.fnmatch_lines(["*fake engine, which never gates*"])
    assert (result.ret, "passed" in result.parseoutcomes()) == (11, False)


def test_gate_exits_with_no_grade_when_nothing_is_sent(bank):
    bank.write("questions/bank.yaml", bank.read("questions/bank.yaml") + "    when: {id: [other]}\n")
    assert bank.pytest("-m", "jev").ret == 11


def test_shadow_shows_scripted_verdicts_and_exits_zero(bank):
    result = bank.pytest("--jev-shadow")
    result.assert_outcomes(passed=1, xfailed=1)
    assert result.ret == 0


def test_fixture_does_not_pass_on_fake_answers(bank):
    bank.write("test_reply.py", f"def test_reply(jev):\n    jev.check('Hello', polite={NOUL!r})\n")
    assert bank.pytest("test_reply.py").ret == 11


def test_answers_are_never_calibrated_or_written(bank):
    bank.write(
        "calibration/cases/a.yaml",
        {"subject": {"stem": "x"}, "labels": [{"question": "clear", "verdict": "pass"}]},
    )
    bank.commit()
    result = bank.pytest("--jev-calibrate")
    assert (result.ret, "never calibrated" in result.stderr.str()) == (4, True)
    for command in (["annotate"], ["annotate", "--backfill"], ["revise", "--with", "none"]):
        assert bank.cli(*command).exit_code == 0
        result = bank.cli(*command, "--write", "--force")
        assert (result.exit_code, "never written" in result.output) == (2, True)
    assert bank.git("status", "--porcelain") == ""


def test_report_ignores_fake_answers_once_there_are_real_ones(bank, server):
    bank.pytest("--jev-shadow")
    assert json.loads(bank.cli("report", "--json").output)["shadow"]["failed"] == 1
    bank.pytest("--jev-shadow", "--jev-engine", "typesafe", "--jev-no-cache")
    bank.pytest("--jev-shadow")
    assert json.loads(bank.cli("report", "--json").output)["shadow"]["failed"] == 0
    server.requests.clear()


def test_unscripted_answers_are_valid_deterministic_and_depend_on_evidence(project):
    with Jev(answers={}) as jev:
        first, second = (jev.ask_many(map(str, range(40)), a=NOUL, b=CHOICE, c=SCORE) for _ in range(2))
    assert list(map(dict, first)) == list(map(dict, second))
    for id in "abc":
        assert {each[id].verdict for each in first} == {Verdict.PASS, Verdict.HELD, Verdict.FAIL}


@pytest.mark.parametrize(
    ("claim", "answer", "p", "reason"),
    [
        (NOUL, 0.7, 0.7, ""),
        (NOUL, False, 0, ""),
        (NOUL, "Yes", 1, ""),
        (CHOICE, "rude", 0, ""),
        (CHOICE, {"kind": 0.8, "rude": 0.2}, 0.8, ""),
        (SCORE, 1, 1, ""),
        (NOUL, None, None, "no answer"),
        (NOUL, 7, None, "not a probability"),
        (CHOICE, "rud", None, 'did you mean "rude"'),
        (CHOICE, {"kind": 0.2}, None, "add up to 1"),
    ],
)
def test_scripted_answer_gives_its_p_or_a_no_grade(pytester, claim, answer, p, reason):
    with Jev(answers={"q": answer}) as jev:
        finding = jev.ask("Hello", q=claim)["q"]
    assert (finding.p, reason in finding.reason) == (p, True)


def test_function_scripts_answers_by_evidence(pytester):
    with Jev(answers=lambda id, evidence: "Sorry" in evidence["text"]) as jev:
        assert jev.check("Sorry.", polite=NOUL)
        with pytest.raises(BlockedError):
            jev.check("Go away.", polite=NOUL)
