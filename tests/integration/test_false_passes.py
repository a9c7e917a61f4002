"""Evidence paths, `only_if` on a proposal, and the outcomes of tests that use the fixture."""

import pytest

from pytest_jev import Jev, Verdict
from pytest_jev.core.errors import SourceLocation
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.core.questions import Question
from pytest_jev.core.subjects import Subject

RECORD = {
    "input": "Text",
    "output": {"title": "T", "empty": None, "a b": 1},
    "items": [{"name": "x"}, {"name": "y"}, {"id": 3}],
    "cell": '{"summary": "S"}',
    "flat.name": "F",
}


def create_query(instructions, **keys):
    question = Question("q", "noul", instructions, SourceLocation("q.yaml"), bank="bank.jsonl", **keys)
    return QueryBuilder(Subject("a", RECORD)).build_queries(question)[0]


@pytest.mark.parametrize(
    "path",
    [
        *("output.summary", "output.title.text", 'output["summary"]', "items[2].name", "items[3]"),
        *("items[*].price", "items.price", "input.summary", "cell.title", "result.summary", "steps[0]"),
    ],
)
def test_missing_path_is_named(path):
    assert f"`{path}` is missing" in create_query(f"Does `{path}` follow `input`?").error


@pytest.mark.parametrize(
    "text",
    [
        *("output.title", "output.empty", 'output["a b"]', "items[1].name", "items[-1].id", "items[].name"),
        *("items.0.name", "items.length", "cell.summary", "flat.name"),
        *("os.system", "package.json", "input.txt", "output.strip()", "Path.home"),
    ],
)
def test_existing_path_or_code_is_sent(text):
    query = create_query(f"Does `input` mention `{text}`?")
    assert (query.error, "input" in query.evidence) == ("", True)


def test_paths_are_checked_in_criteria_elements_and_listed_evidence():
    assert "`output.x`" in create_query("Is `input` valid?", criteria={"true": "`output.x` is set"}).error
    assert "`item.name`" in create_query("Is `item.name` short?", for_each="items").error
    assert "`output.x`" in create_query("Is `output.x` valid?", evidence=("output",)).error
    assert not create_query("Does it call `requests.get`?", evidence=("input",)).error


@pytest.mark.parametrize(
    ("text", "is_missing"),
    [("plan.steps", True), ("ticket.items[0]", True), ("client.send", False)],
)
def test_path_into_evidence_that_hook_omits_has_no_grade(project, server, text, is_missing):
    hook = "def pytest_jev_evidence(evidence):\n    if not evidence: return {'plan': 1, 'ticket': 1}\n"
    project.write("conftest.py", hook)
    project.branch({"questions": {"q": {"type": "noul", "instructions": f"Does `diff` follow `{text}`?"}}})
    result = project.pytest("-m", "jev")
    assert (result.ret, len(server.requests)) == ((11, 0) if is_missing else (0, 1))
    assert ("did not return it" in result.stdout.str()) == is_missing


@pytest.mark.parametrize("subject", [{"output": {"title": "T"}}, {"input": "Text"}])
def test_inline_claim_with_missing_path_has_no_grade(project, server, subject):
    with Jev() as jev:
        finding = jev.ask(subject, short="Is `output.summary` short?")["short"]
        assert (finding.verdict, server.requests) == (Verdict.NO_GRADE, [])
        assert "`output.summary`" in finding.reason
        assert jev.ask("requests.get(url)", calls="Does it call `requests.get`?")


@pytest.mark.parametrize(
    "instructions",
    [
        {"question": "Does `diff` follow `policy`?", "policy": "No globals."},
        {
            "task": {"text": "Does `diff` follow `policy.rules` and `tone`?", "tone": "x"},
            "policy": {"rules": []},
        },
        [{"question": "Does the change follow `policy`?"}, {"policy": "No globals."}],
    ],
)
def test_sibling_key_in_backticks_is_sent_unchanged(project, server, instructions):
    project.branch({"questions": {"follows": {"type": "noul", "instructions": instructions}}})
    project.pytest("-m", "jev").assert_outcomes(passed=1)
    [request] = server.requests
    assert (request["questions"]["follows"]["instructions"], "diff" in request["state"]) == (
        instructions,
        True,
    )


@pytest.mark.parametrize("fail_threshold", [0.5, 0.8])
@pytest.mark.parametrize(("yes", "exit_code"), [(0.99, 1), (0.55, 1), (0.45, 0), (0.01, 0)])
def test_proposed_condition_decides_by_its_answer(project, server, yes, exit_code, fail_threshold):
    questions = {
        "is_quiz": {"type": "noul", "instructions": "Is `text` a quiz?", "expect": {"field": "quiz"}},
        "has_key": {"type": "noul", "instructions": "Has `text` a key?", "only_if": "is_quiz"},
        "short": {"type": "noul", "instructions": "Is `text` short?"},
    }
    project.write("questions/bank.yaml", {"subjects": "bank.jsonl", "questions": questions})
    project.write("calibration/thresholds.yaml", {"defaults": {"fail": fail_threshold}})
    project.write("bank.jsonl", '{"text": "Which?", "quiz": ""}\n')
    server.answers = {"is_quiz": yes, "has_key": 0.1}
    assert project.pytest("-m", "jev").ret == exit_code


@pytest.mark.parametrize(
    "definition",
    [
        "class BlockedError(Exception): pass",
        "from pytest_jev import BlockedError",
        "import pytest_jev\nclass BlockedError(pytest_jev.BlockedError): pass",
    ],
)
@pytest.mark.parametrize(("p", "options"), [(0.7, ()), (0.1, ("--jev-shadow",))])
def test_own_blocked_error_fails_the_test(project, server, definition, p, options):
    server.answers = {"polite": p}
    body = "    jev.check('Hi', polite='Is `text` polite?')\n    raise BlockedError('account locked')\n"
    project.write("test_it.py", f"{definition}\ndef test_it(jev):\n{body}")
    result = project.pytest(*options)
    result.assert_outcomes(failed=1)
    assert (result.ret, "account locked" in result.stdout.str()) == (1, True)


@pytest.mark.parametrize(
    ("entry", "p", "exit_code"), [({}, 0.1, 1), ({}, 0.7, 10), ({}, None, 11), ({"gate": False}, 0.1, 0)]
)
def test_fixture_question_ignores_advisory_default(project, server, entry, p, exit_code):
    server.answers = {"polite": p}
    question = {"type": "noul", "instructions": "Is `text` polite?"}
    project.write("questions/replies.yaml", {"subjects": "Fixture", "questions": {"polite": question}})
    thresholds = {"defaults": {"gate": False, "on_hold": "block"}, "questions": {"polite": entry}}
    project.write("calibration/thresholds.yaml", thresholds)
    project.write("test_it.py", "def test_it(jev):\n    jev.check('Hi', 'polite')\n")
    assert project.pytest().ret == exit_code
