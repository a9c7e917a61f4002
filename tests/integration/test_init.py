import re
from pathlib import Path

import pytest
from support.project import QUESTIONS
from support.server import Raw

import pytest_jev
from pytest_jev.cli.init import PACKS, WORKFLOWS
from pytest_jev.cli.main import COMMANDS
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project


@pytest.fixture(autouse=True)
def set_served_model(server):
    server.model = "jev-1.16.0"


def read_rules(project):
    return Project(Layout.find_nearest(project.path)).rules


def list_gating_ids(project):
    rules = read_rules(project)
    return sorted(id for id, question in rules.questions.items() if rules.get_rule(question).gate)


def read_files(project):
    paths = (path for path in project.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: path.read_bytes() for path in paths}


def test_schemas_are_excluded_from_change(project, server):
    server.model = "jev-1.14.0"
    project.commit()
    project.cli("init", "--workflow", "none")
    project.write("app.py", "x = 1\n")
    project.pytest("-m", "jev")
    assert project.log()[-1]["evidence"]["files"] == ["app.py"]


def test_new_project_is_advisory_with_blocking_holds(project):
    output = project.cli("init").output
    rules = read_rules(project)
    assert rules.questions and list_gating_ids(project) == []
    assert {rules.get_rule(question).on_hold for question in rules.questions.values()} == {"block"}
    assert Project(Layout.find_nearest(project.path)).known_bad
    assert "CODEOWNERS" in output and "/calibration/cases/" in output
    assert (project.path / ".github/workflows/jev-gate.yml").exists()


@pytest.mark.parametrize(
    ("unset", "served", "engine", "model", "expected"),
    [
        ([], "jev-1.16.0", "typesafe", "jev-1.16.0", "the version that answered"),
        (["TYPESAFE"], "typesafe/jev-1.14-20261014", "openrouter", "typesafe/jev-1.14", "that answered"),
        ([], "jev-latest", "typesafe", "jev-1.13.0", "unchecked"),
        ([], "x\ndefaults: {}", "typesafe", "jev-1.13.0", "unchecked"),
        (["TYPESAFE", "OPENROUTER"], None, "local", None, "pinned the embedded model"),
    ],
)
def test_pinned_model_version_is_printed(
    project, server, monkeypatch, unset, served, engine, model, expected
):
    server.model = served
    for vendor in unset:
        monkeypatch.setenv(f"{vendor}_API_KEY", " ")
    output, judge = project.cli("init").output, read_rules(project).thresholds
    assert (judge.engine, judge.model) == (engine, model or judge.model)
    assert expected in output and judge.model in output
    assert ("embedded-model" in project.read(".github/workflows/jev-gate.yml")) == (engine == "local")


def test_rejected_key_does_not_select_another_engine(project, server):
    server.script = [Raw(401, {"detail": "no"})]
    assert "run `pytest-jev doctor`" in project.cli("init").output
    assert (read_rules(project).thresholds.engine, len(server.requests)) == ("typesafe", 1)


def test_nothing_is_overwritten_or_edited_and_later_packs_are_advisory(project):
    project.write(".github/workflows/jev-gate.yml", "# ours\n")
    project.cli("init")
    project.write("questions/pull-request.yaml", QUESTIONS)
    for path in (project.path / "known_bad").iterdir():
        path.unlink()
    before = read_files(project)
    project.cli("init")
    assert read_files(project) == before
    project.cli("init", *(f"--pack={pack}" for pack in PACKS), *(f"--workflow={name}" for name in WORKFLOWS))
    assert read_files(project).items() > before.items()
    assert project.read(".github/workflows/jev-gate.yml") == "# ours\n"
    assert (len(read_rules(project).banks), list_gating_ids(project)) == (len(PACKS), [])
    assert project.cli("lint").exit_code == 0


def test_pack_that_would_gate_at_once_needs_consent(project):
    project.branch(thresholds="on_hold: block\n")
    before = read_files(project)
    result = project.cli("init", "--pack", "claims")
    assert (result.exit_code, "--gating" in result.output, read_files(project)) == (2, True, before)
    result = project.cli("init", "--pack", "claims", "--gating")
    lines = re.findall(r"^  \w+: \{gate: false\}$", result.output, re.M)
    project.write("calibration/thresholds.yaml", "\n".join(["questions:", *lines]))
    assert list_gating_ids(project) == ["drops_check", "explains_why"]


def test_existing_questions_keep_gates_and_judge(project, server):
    server.model, server.answers = None, {"drops_check": 0.02}
    before = read_rules(project.branch())
    project.cli("init", "--pack", "draft")
    after = read_rules(project)
    assert [after.get_rule(q) for q in before.questions.values()] == [
        before.get_rule(q) for q in before.questions.values()
    ]
    assert (list_gating_ids(project), after.thresholds.model) == (
        ["drops_check", "explains_why"],
        "jev-1.13.0",
    )
    assert project.pytest("-m", "jev").ret == 0


def test_claim_in_a_test_still_fails_after_init(project, server):
    project.cli("init")
    server.answers = {"polite": 0.1}
    project.write("test_it.py", 'def test_it(jev):\n    jev.check("Go away", polite="Is `text` polite?")\n')
    assert project.pytest("--jev", "test_it.py", "-k", "test_it").ret == 1


def test_duplicate_id_writes_nothing(project):
    project.write("questions/own.yaml", QUESTIONS.replace("explains_why", "gives_reason"))
    before = read_files(project)
    result = project.cli("init", "--pack", "pull-request")
    assert (result.exit_code, "questions/own.yaml:2" in result.output, read_files(project)) == (
        2,
        True,
        before,
    )


def test_sample_is_not_added_to_existing_bank(project):
    project.write("drafts/real.md", "Ours.")
    project.cli("init", "--pack", "draft", "--pack", "claims")
    assert [path.name for path in (project.path / "drafts").iterdir()] == ["real.md"]
    assert (project.path / "claims/sample.md").exists()


def test_configured_directories_are_used_with_valid_schema_paths(project, monkeypatch):
    project.write(
        "pytest.ini", "[pytest]\njev_questions = checks/asked\njev_thresholds = checks/lines.yaml\n"
    )
    monkeypatch.chdir(project.write("src/app.py", "").parent)
    project.cli("init", "--workflow", "none")
    written = [*project.path.glob("checks/**/*.yaml"), *project.path.glob("known_bad/*")]
    assert project.path / "checks/asked/pull-request.yaml" in written
    for path in written:
        assert (path.parent / re.match(r"# .*\$schema=(.*)", path.read_text("utf-8"))[1]).is_file()
    assert not (project.path / ".github").exists()


def test_every_pack_and_workflow_in_the_package_is_offered():
    package = Path(pytest_jev.__file__).parent
    assert {path.name for path in (package / "packs").iterdir() if path.is_dir()} == set(PACKS)
    assert {path.stem for path in (package / "templates").iterdir()} == {
        name for names in WORKFLOWS.values() for name in names
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_and_option_has_help(project, command):
    from pytest_jev.cli.main import main

    assert f"\n  {command} " in project.cli("--help").output
    assert project.cli(command, "-h").exit_code == 0
    options = [each for each in main.get_command(None, command).params if each.param_type_name == "option"]
    assert [option.name for option in options if not option.help] == []
