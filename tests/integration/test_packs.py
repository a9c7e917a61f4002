from pathlib import Path

import pytest

import pytest_jev
from pytest_jev.cli.init import PACKS
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.sources.banks import complete_subject

PACKS_DIRECTORY = Path(pytest_jev.__file__).parent / "packs"


def initialize_packs(project, *packs):
    """Install `packs` with every question gating, commit a change, and return the parsed project."""
    assert project.cli("init", *(f"--pack={pack}" for pack in packs)).exit_code == 0
    project.write("calibration/thresholds.yaml", "engine: typesafe\n")
    project.commit("Start")
    project.git("checkout", "-q", "-b", "work")
    project.write("src/app.py", "def total(items):\n    return sum(items or [])\n")
    project.commit("Accept no items\n\nAcceptance criteria:\n- An empty cart costs nothing")
    return Project(Layout.find_nearest(project.path))


def list_outcomes(result):
    """Return each item's question id and outcome."""
    reports = [r for r in result.reprec.getreports("pytest_runtest_logreport") if r.when == "call"]
    return [(report.nodeid.partition("::")[2].partition("[")[0], report.outcome) for report in reports]


def test_init_offers_every_pack():
    assert sorted(PACKS) == sorted(path.name for path in PACKS_DIRECTORY.iterdir() if path.is_dir())


def test_pack_files_have_unique_content_and_paths():
    files = [path for path in PACKS_DIRECTORY.rglob("*") if path.is_file()]
    assert len({path.read_bytes() for path in files}) == len(files)
    assert len({path.relative_to(PACKS_DIRECTORY).parts[1:] for path in files}) == len(files)


@pytest.mark.parametrize("gate", [False, True])
def test_combined_packs_have_no_lint_findings(project, gate):
    project.cli("init", *(f"--pack={pack}" for pack in PACKS))
    project.write("calibration/thresholds.yaml", {"defaults": {"gate": gate}})
    result = project.cli("lint")
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("pack", PACKS)
def test_every_question_is_graded_after_init(project, pack):
    questions = initialize_packs(project, pack).rules.questions
    result = project.pytest("-m", "jev")
    assert not {"errors", "skipped"} & result.parseoutcomes().keys()
    assert {id for id, _ in list_outcomes(result)} == set(questions)
    assert all(outcome == "passed" for id, outcome in list_outcomes(result) if questions[id].type == "code")


@pytest.mark.parametrize("pack", PACKS)
def test_code_questions_catch_known_bad_and_constant_engine_does_not(project, pack):
    questions = initialize_packs(project, pack).rules.questions
    result = project.pytest("-m", "known_bad")
    assert not {"errors", "skipped"} & result.parseoutcomes().keys()
    assert {id for id, _ in list_outcomes(result)} == set(questions)
    missed = {id for id, outcome in list_outcomes(result) if outcome == "failed"}
    assert missed == {id for id, question in questions.items() if question.needs_engine}


def test_fixed_case_differs_in_question_evidence(project):
    files = initialize_packs(project, *PACKS)
    for case in files.known_bad:
        for question in map(files.rules.get_question, case.must_fail):
            bad, fixed = (
                [
                    query.evidence_hash
                    for query in QueryBuilder(complete_subject(subject, files, question.bank)).build_queries(
                        question
                    )
                ]
                for subject in (case.subject, case.fixed)
            )
            assert all(bad + fixed) and bad != fixed, case.location


def test_oversized_diff_is_graded_in_parts(project, server):
    initialize_packs(project, "pull-request")
    project.write("src/table.py", "".join(f"ROW_{n} = lookup({n}, 'entry')\n" for n in range(8000)))
    result = project.pytest("-m", "jev")
    assert len(server.requests) > 2
    assert not {"errors", "skipped"} & result.parseoutcomes().keys()


def test_expected_fields_are_not_sent(project, server):
    initialize_packs(project, "multiple-choice")
    server.requests.clear()  # init asks which model answers
    project.pytest("-m", "jev")
    assert [sorted(request["state"]) for request in server.requests] == [["options", "question"]] * 2


def test_agent_report_is_isolated_from_trace_questions(project, server):
    initialize_packs(project, "agent-trace")
    project.pytest("-m", "jev")
    assert [list(r["questions"]) for r in server.requests if "report" in r["state"]] == [["false_report"]]
