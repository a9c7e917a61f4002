"""The composite action, and the CI workflows that `pytest-jev init` writes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
import yaml

from pytest_jev.cli.workflows import WORKFLOWS, find_install_source, render_workflows

ROOT = Path(__file__).parents[2]
COMMIT = "0123456789" * 4
BIN_PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
STEPS = ACTION["runs"]["steps"]
needs_bash = pytest.mark.skipif(sys.platform == "win32", reason="the scripts are for bash")


@pytest.fixture(autouse=True)
def set_source(monkeypatch, tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist-info")
    overrides = {"pytest-jev-checks": metadata.Distribution.at(directory)}
    find_distribution = metadata.distribution
    monkeypatch.setattr(metadata, "distribution", lambda name: overrides.get(name) or find_distribution(name))

    def write_source(url, commit=COMMIT):
        record = {"url": url} | ({"vcs_info": {"commit_id": commit}} if commit else {})
        (directory / "direct_url.json").write_text(json.dumps(record), "utf-8")

    write_source("https://git.example/checks")
    return write_source


def render_files(root, engine="typesafe"):
    return {
        path.relative_to(root).as_posix(): text for path, text in render_workflows(root, WORKFLOWS, engine)
    }


def load_workflow(root, name, engine="typesafe"):
    path = ".gitlab/jev.yml" if name == "gitlab" else f".github/workflows/jev-{name}.yml"
    return yaml.load(render_files(root, engine)[path], yaml.BaseLoader)  # which keeps the key `on` a string


def find_step(name):
    return next(step for step in STEPS if step.get("name", "").startswith(name))


def run_script(script, **variables):
    env = os.environ | {"PATH": BIN_PATH} | variables
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=env, capture_output=True, text=True)


def run_tool(*command):
    if not (path := shutil.which(command[0], path=BIN_PATH)):
        pytest.skip(f"{command[0]} is not installed")  # `.ci/run` fails without it
    result = subprocess.run([path, *command[1:]], capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("tool", ["actionlint", "zizmor", "check-jsonschema"])
def test_linter_accepts_rendered_workflows(project, set_source, tool):
    for name, text in render_files(project.path, "local").items():
        project.write(name, text.encode())
    set_source("https://github.com/acme/checks")
    for path, text in render_workflows(project.write("my api/README", "").parent, WORKFLOWS, "typesafe"):
        project.write(str(path.with_name(path.name.replace("jev-", "published-"))), text.encode())
    workflows = sorted(project.path.glob(".github/workflows/*.yml"))
    actions = [ROOT / "action.yml", project.path / ".github/actions/jev/action.yml"]
    if tool == "actionlint":
        run_tool(tool, *workflows)
    elif tool == "zizmor":
        run_tool(tool, "--offline", "--strict-collection", *workflows, *actions)
    else:
        run_tool(tool, "--builtin-schema", "vendor.github-workflows", *workflows)
        run_tool(tool, "--builtin-schema", "vendor.github-actions", *actions)
        run_tool(
            tool, "--builtin-schema", "vendor.gitlab-ci", "--regex-variant", "nonunicode", ".gitlab/jev.yml"
        )


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_action_steps(project):
    """actionlint reads no steps of an action, so they are checked as those of a reusable workflow."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    jobs = {"action": {"runs-on": "ubuntu-latest", "steps": STEPS}}
    run_tool(
        "actionlint", project.write("steps.yml", {"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs})
    )


@pytest.mark.parametrize(
    ("url", "commit", "expected"),
    [
        ("https://me:token@git.example/x", "abc", "git+https://git.example/x@abc"),
        ("ssh://git@git.example/x", "abc", "git+ssh://git@git.example/x@abc"),
        (
            "https://files.example/x-1-py3-none-any.whl?token=1",
            "",
            "https://files.example/x-1-py3-none-any.whl",
        ),
        ("file:///absent/x", "", ""),
        ("", "", ""),
    ],
)
def test_install_source_has_no_credentials(set_source, url, commit, expected):
    set_source(url, commit)
    assert find_install_source() == expected


def test_install_source_of_a_local_checkout_is_its_remote(project, set_source):
    head = project.commit()
    set_source(project.path.as_uri(), "")
    assert "replace YOUR_GIT_URL" in project.cli("init", "--workflow", "gitlab").output
    project.git("remote", "add", "origin", "git@github.com:acme/checks.git")
    assert find_install_source() == f"git+ssh://git@github.com/acme/checks.git@{head}"
    files = render_files(project.path)
    assert f"uses: acme/checks@{head}\n" in files[".github/workflows/jev-gate.yml"]
    assert ".github/actions/jev/action.yml" not in files
    assert not re.search(r"YOUR_GIT_URL|<\w+>", "".join(files.values()))


@needs_bash
@pytest.mark.parametrize("extra", ["", "[local]"])
def test_install_step_passes_the_requirement_as_one_argument(tmp_path, extra):
    local_action = yaml.safe_load(render_files(tmp_path)[".github/actions/jev/action.yml"])
    script = 'python() { printf "%s\\n" "${@:4}"; }\n' + find_step("Install")["run"]
    for requirement, expected in [
        (
            local_action["inputs"]["requirement"]["default"],
            f"pytest-jev-checks{extra} @ git+https://git.example/checks@{COMMIT}",
        ),
        ("/actions/checks", f"/actions/checks{extra}"),
    ]:
        result = run_script(script, REQUIREMENT=requirement, EXTRA=extra, INSTALL="-e .[test]\nrich")
        assert result.stdout.splitlines() == [expected, "-e", ".[test]", "rich"]


@needs_bash
@pytest.mark.parametrize("mode", ["gate", "shadow", "known-bad", "calibrate"])
def test_run_step_writes_what_is_uploaded(project, server, tmp_path, mode):
    [job] = load_workflow(project.path, mode)["jobs"].values()
    project.write("known_bad/one.yaml", {"subject": {"diff": "-check()"}, "must_fail": ["drops_check"]})
    label = {"question": "explains_why", "verdict": "pass"}
    project.write("calibration/cases/one.yaml", {"subject": {"description": "Why"}, "labels": [label]})
    project.branch(thresholds={"defaults": {"gate": False}})
    assert (
        run_script(find_step("Run")["run"], MODE=job["steps"][-1]["with"]["mode"], ARGS="-q").returncode == 0
    )
    assert server.requests
    if mode == "calibrate":
        project.pytest("-m", "jev")
        result = run_script(
            find_step("Write the report")["run"], GITHUB_STEP_SUMMARY=str(tmp_path / "summary")
        )
        assert result.returncode == 0, result.stderr
        assert "explains_why" in (tmp_path / "summary").read_text("utf-8")
    paths = find_step("Upload the proposal" if mode == "calibrate" else "Upload the log")["with"]["path"]
    paths = paths.replace("${{ inputs.working-directory }}", ".").split()
    missing = {path for path in paths if not (project.path / path).exists()}
    assert missing <= {"./calibration/heads"}  # only the embedded engine fits heads


def test_gitlab_job_writes_its_artifacts(project):
    job = load_workflow(project.branch().path, "gitlab")["judged-checks"]
    project.pytest(*shlex.split(job["script"][0])[3:])
    paths = [*job["artifacts"]["paths"], *job["artifacts"]["reports"].values()]
    assert [path for path in paths if not (project.path / path).exists()] == []


@needs_bash
def test_init_in_a_subdirectory_writes_ci_at_the_repository_root(project, server, monkeypatch):
    directory = "services/my api"
    project.branch()
    project.write(f"{directory}/pytest.ini", "[pytest]\n")
    project.write(f"{directory}/calibration/.keep", "")
    shutil.move(project.path / "questions", project.path / directory)
    monkeypatch.chdir(directory)
    output = project.cli("init", *(f"--workflow={name}" for name in WORKFLOWS)).output
    assert (
        "wrote  ../../.github/workflows/jev-gate.yml" in output and r"/services/my\ api/questions/" in output
    )
    assert not list(Path().glob(".git*")) and (project.path / ".github/actions/jev/action.yml").exists()
    workflows = {
        path.stem: yaml.load(path.read_bytes(), yaml.BaseLoader)
        for path in project.path.glob(".github/workflows/*.yml")
    }
    steps = [job["steps"][-1] for each in workflows.values() for job in each["jobs"].values()]
    assert [step["with"]["working-directory"] for step in steps if "uses" in step] == [directory] * 6
    assert f"{directory}/questions/**" in workflows["jev-known-bad"]["on"]["push"]["paths"]

    gitlab = yaml.safe_load(project.read(".gitlab/jev.yml"))
    job, setup = gitlab["judged-checks"], gitlab[".jev"]
    assert job["after_script"][0] == gitlab["jev-calibration"]["after_script"][0] == setup["before_script"][0]
    monkeypatch.chdir(project.path)
    run_script("\n".join([setup["before_script"][0], *job["script"]]), CI_PROJECT_DIR=str(project.path))
    paths = [*job["artifacts"]["paths"], *job["artifacts"]["reports"].values(), *setup["cache"][0]["paths"]]
    assert [path for path in paths if not (project.path / path).exists()] == []

    for name, expected in [("web", "does not run the project in web"), ("$web", "rename the directory")]:
        monkeypatch.chdir(
            project.write(f"{name}/calibration/thresholds.yaml", "defaults: {gate: false}").parents[1]
        )
        assert expected in project.cli("init", "--workflow=gate").output


def test_gitlab_workflow_rules_put_every_job_in_merge_request_pipeline(tmp_path):
    workflow = load_workflow(tmp_path, "gitlab")
    merge_request, duplicate, other = workflow["workflow"]["rules"]
    assert [merge_request] == workflow["judged-checks"]["rules"]
    assert duplicate["when"] == "never" and "$CI_OPEN_MERGE_REQUESTS" in duplicate["if"]
    assert other == {"when": "always"}  # tags, schedules and the default branch keep their pipelines


def test_required_job_cannot_be_skipped_or_cancelled(tmp_path):
    workflow = load_workflow(tmp_path, "gate")
    assert "edited" in workflow["on"]["pull_request"]["types"]
    assert not {"if", "concurrency"} & {*workflow, *workflow["jobs"]["judged-checks"]}


def test_privileged_workflow_checks_out_only_the_default_branch(tmp_path):
    workflow = load_workflow(tmp_path, "respond")
    names = [load_workflow(tmp_path, name)["name"] for name in ("gate", "review")]
    assert workflow["on"]["workflow_run"]["workflows"] == names
    for mode, job in workflow["jobs"].items():
        checkout, action = job["steps"]
        assert (checkout["with"], action["with"]["mode"]) == ({"persist-credentials": "false"}, mode)


def test_reporting_step_cannot_fail_the_gate():
    names = ("Comment on", "Upload the log", "Upload the answers")
    assert all(find_step(name)["continue-on-error"] for name in names)


def test_failed_run_keeps_its_answers_and_log():
    assert "run_attempt" in find_step("Restore the answers")["with"]["key"]
    assert all(
        find_step(name)["if"].startswith("always()") for name in ("Save the answers", "Upload the log")
    )
    assert "default_branch" in find_step("Save the embedded model")["if"]


@pytest.mark.parametrize(("engine", "version"), [("chat", "3.15"), ("local", "3.14")])
def test_workflow_uses_latest_python_for_engine(tmp_path, engine, version):
    assert load_workflow(tmp_path, "gitlab", engine)[".jev"]["image"] == f"python:{version}"
    inputs = load_workflow(tmp_path, "gate", engine)["jobs"]["judged-checks"]["steps"][-1]["with"]
    assert inputs.get("embedded-model") == ("true" if engine == "local" else None)


@pytest.mark.parametrize("name", ["gate", "shadow", "known-bad", "calibrate"])
def test_workflow_passes_base_url_with_the_key(tmp_path, name):
    [job] = load_workflow(tmp_path, name, "chat")["jobs"].values()
    assert job["steps"][-1]["env"] == {
        "OPENAI_API_KEY": "${{ secrets.OPENAI_API_KEY }}",
        "OPENAI_BASE_URL": "${{ secrets.OPENAI_BASE_URL || vars.OPENAI_BASE_URL }}",
    }


def test_base_url_set_during_init_is_required_in_ci(project, server, monkeypatch):
    project.branch(thresholds={"engine": "chat", "model": "some-model"})
    assert "set it in CI too" in project.cli("init", "--workflow", "gate", "--workflow", "gitlab").output
    text = project.read(".github/workflows/jev-gate.yml") + project.read(".gitlab/jev.yml")
    assert "vars.OPENAI_BASE_URL || 'required'" in text and "OPENAI_BASE_URL: required" in text
    assert server.url not in text
    monkeypatch.setenv("OPENAI_BASE_URL", "required")
    result = project.pytest("-m", "jev")
    assert (result.ret, server.requests) == (11, [])
    assert "OPENAI_BASE_URL is not set in CI" in result.stdout.str()


@needs_bash
@pytest.mark.parametrize("form", ["committed", "symlink", "restored"])
def test_first_command_deletes_only_committed_store(project, form):
    assert load_workflow(project.path, "gitlab")[".jev"]["before_script"][0] == STEPS[0]["run"]
    project.write(f"{'data' if form == 'symlink' else '.jev'}/cache/entry.json", "{}")
    if form == "symlink":
        (project.path / ".jev").symlink_to("data")
    if form != "restored":
        project.commit()
    assert run_script(STEPS[0]["run"]).returncode == 0
    assert (project.path / ".jev/cache/entry.json").exists() == (form == "restored")
