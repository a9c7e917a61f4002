"""The `jev` fixture and the Python API."""

from dataclasses import dataclass
from datetime import date

import pytest

from pytest_jev import BlockedError, InputError, Jev, Verdict

TEST = """
def test_reply(jev):
    jev.check(
        "Sorry, it is fixed now.",
        polite="Is `text` polite?",
        blames={"instructions": "Does `text` blame the customer?", "expect": False},
    )
"""


@pytest.fixture
def suite(project, server):
    server.answers = {"blames": 0.01}
    project.write("calibration/thresholds.yaml", {"on_hold": "block"})
    project.write("test_reply.py", TEST)
    return project


@pytest.mark.parametrize(
    ("p", "outcome", "code", "workers"),
    [
        (0.95, "passed", 0, ()),
        (0.7, "xfailed", 10, ()),
        (0.1, "failed", 1, ()),
        (None, "errors", 11, ()),
        (0.7, "xfailed", 10, ("-n", "1")),
        (None, "errors", 11, ("-n", "1")),
    ],
)
def test_claims_share_one_request_and_map_to_gate_outcomes(suite, server, workers, p, outcome, code):
    server.answers["polite"] = p
    result = suite.pytest(*workers)
    result.assert_outcomes(**{outcome: 1})
    result.stdout.fnmatch_lines(["1 request, *"])
    assert (result.ret, len(server.requests), len(suite.log())) == (code, 1, 1)


def test_fixture_test_is_marked_and_cached(suite, server):
    suite.write("test_plain.py", "def test_plain(): pass")
    suite.pytest("-m", "not jev").assert_outcomes(passed=1, deselected=1)
    assert server.requests == []
    for _ in range(2):
        suite.pytest("-m", "jev").assert_outcomes(passed=1)
    assert len(server.requests) == 1


def test_shadow_and_dry_run_apply(suite, server):
    server.answers["polite"] = 0.1
    assert (suite.pytest("--jev-dry-run").ret, server.requests) == (11, [])
    suite.pytest("--jev-shadow").assert_outcomes(xfailed=1)


def test_rerun_does_not_resend_request(suite, server):
    server.answer = lambda id, *_: 0.01 if id == "blames" or len(server.requests) == 1 else 0.99
    assert (
        suite.pytest("-p", "rerunfailures", "--force-reruns", "2", "--jev-no-cache").ret,
        len(server.requests),
    ) == (1, 1)


def test_hold_does_not_hide_later_failure(suite, server):
    server.answers["polite"] = 0.7
    suite.write("test_reply.py", TEST + "    assert 1 == 2\n")
    result = suite.pytest()
    result.stdout.fnmatch_lines(["*assert 1 == 2"])
    assert result.ret == 1


def test_hold_in_subtest_blocks(suite, server):
    if not hasattr(pytest, "Subtests"):
        pytest.skip("subtests came with pytest 9")
    server.answer = lambda id, question, state: 0.7 if state["text"] == "first" else 0.99
    suite.write(
        "test_reply.py",
        """
        def test_both(jev, subtests):
            for text in ("first", "second"):
                with subtests.test(text=text):
                    jev.check(text, fine="Is `text` fine?")
        """,
    )
    assert suite.pytest().ret == 10


def test_secret_in_node_id_is_not_logged(suite):
    token = "ghp_" + "a1B2" * 9
    mark = f"import pytest\n@pytest.mark.parametrize('text', ['{token}'])\n"
    suite.write("test_reply.py", mark + "def test_it(jev, text): jev.check(text, fine='Is `text` fine?')")
    suite.pytest().assert_outcomes(passed=1)
    assert token not in str(suite.log())


def test_label_releases_held_claim(suite, server):
    server.answers["polite"] = 0.7
    suite.pytest()
    state = suite.log()[0]["results"][-1]["state"]
    suite.cli("label", "polite", "pass", "--state", state, "--reason", "It apologises.", "--by", "tester")
    suite.pytest().assert_outcomes(passed=1)


def test_question_from_file_uses_its_thresholds(project, server):
    question = {"type": "noul", "instructions": "Is `text` polite?"}
    project.write("questions/replies.yaml", {"subjects": "fixture", "questions": {"polite": question}})
    project.write("calibration/thresholds.yaml", {"questions": {"polite": {"pass": 0.99, "fail": 0.98}}})
    project.write("test_reply.py", "def test_reply(jev):\n    jev.check('Hello', 'polite')\n")
    project.pytest("-m", "jev").assert_outcomes(failed=1)


def test_object_fields_are_evidence_and_secrets_are_masked(project, server):
    @dataclass
    class Order:
        due: date
        password: str
        note: str

    with Jev() as jev:
        judgement = jev.ask(
            Order(date(2027, 1, 2), "hunter" + "2x9", "Rush"), complete="Is this order complete?"
        )
        jev.ask({"note": "Rush", "unread": 1}, urgent="Is `note` urgent?")
    assert judgement and judgement["complete"].p == 0.97
    assert [request["state"] for request in server.requests] == [
        {"due": "2027-01-02", "note": "Rush", "password": "[SECRET:password:1]"},
        {"note": "Rush"},
    ]


@pytest.mark.parametrize(
    ("p", "verdict"), [(0.1, Verdict.FAIL), (0.7, Verdict.HELD), (None, Verdict.NO_GRADE)]
)
def test_check_raises_on_blocking_verdict_outside_pytest(suite, server, p, verdict):
    server.answers["polite"] = p
    with Jev() as jev:
        judgement = jev.ask("Go away.", polite="Is `text` polite?", other="Is `text` short?")
        assert (bool(judgement), judgement.verdict, bool(judgement["other"])) == (False, verdict, True)
        with pytest.raises(BlockedError, match="Is `text` polite"):
            jev.check("Go away.", polite="Is `text` polite?")


@pytest.mark.parametrize(
    ("ids", "claims", "message"),
    [
        ((), {}, "nothing to ask"),
        (("Is it polite?",), {}, "give a claim a name"),
        ((), {"a": {"text": "?"}}, "unknown key"),
    ],
)
def test_invalid_call_raises_input_error(project, ids, claims, message):
    with Jev() as jev, pytest.raises(InputError, match=message):
        jev.check("text", *ids, **claims)


@pytest.mark.parametrize("in_fixture", [False, True])
def test_failure_shows_masked_text_and_distribution(project, server, in_fixture):
    server.answers["polite"] = 0.1
    token = "ghp_" + "a1B2" * 9
    text = f"Go away.\n::error::{token}" + "\nand stay away" * 20
    if in_fixture:
        project.write("reply.txt", text)
        project.write("test_it.py", "def test_it(jev): jev.check(open('reply.txt').read(), polite='`text`?')")
        message = project.pytest("test_it.py").stdout.str()
    else:
        with Jev() as jev, pytest.raises(BlockedError) as error:
            jev.check(text, polite="Is `text` polite?")
        message = str(error.value)
    assert (
        "  distribution: yes 0.1, no 0.9 (confidence 0.8)\njudged `text`:\n  | Go away.\n  | ::error::[SECRET"
        in message
    )
    assert "and 2 more lines" in message and token not in message


def test_finding_has_probabilities_and_confidence(project, server):
    server.answers = {"polite": 0.8, "silent": None}
    with Jev() as jev:
        polite, silent = jev.ask("Hello", polite="Is `text` polite?", silent="Is `text` short?").values()
    assert (polite.probabilities, polite.confidence) == ({"true": 0.8, "false": 0.2}, 0.6)
    assert (silent.probabilities, silent.confidence) == ({}, None)


def test_inline_claim_has_its_own_thresholds(project, server):
    server.answers["polite"] = 0.7
    settings = [{}, {"pass": 0.6}, {"fail": 0.8}, {"fail": 0.8, "min_confidence": 0.5}, {"on_hold": "block"}]
    with Jev() as jev:
        findings = [
            jev.ask("Hi", polite={"instructions": "Is `text` polite?", **each})["polite"] for each in settings
        ]
        for invalid, message in [
            ({"pass": 0.4}, "below fail"),
            ({"pass": 80}, "did you mean 0.8"),
            ({"gate": False}, "gate"),
        ]:
            with pytest.raises(InputError, match=message):
                jev.ask("Hi", polite={"instructions": "Is `text` polite?", **invalid})
    assert [(finding.verdict, finding.blocks) for finding in findings] == [
        ("held", False),
        ("pass", False),
        ("fail", True),
        ("held", False),
        ("held", True),
    ]
    assert len(server.requests) == 1
