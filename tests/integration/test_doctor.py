import pytest
from support.server import Raw


def list_errors(result):
    return [line for line in result.output.splitlines() if line.startswith("PROBLEM")]


def test_valid_project_passes_with_one_request_without_project_data(project, server):
    result = project.branch().cli("doctor")
    assert result.exit_code == 0
    for text in (
        "2 questions",
        "merge base with main",
        server.url,
        "jev-1.13.0 answered; round trip",
        "cost $0.0",
    ):
        assert text in result.output
    assert [request["state"] for request in server.requests] == [{"text": "Good morning."}]
    assert "test-key" not in result.output
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_missing_key_sends_no_request(project, server, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", "")
    result = project.branch().cli("doctor")
    [error] = list_errors(result)
    assert (result.exit_code, "TYPESAFE_API_KEY" in error, server.requests) == (1, True, [])


def test_rejected_key_and_unexpected_model_fail(project, server):
    server.script = [Raw(401, {"detail": "no"})]
    [error] = list_errors(project.branch().cli("doctor"))
    assert "TYPESAFE_API_KEY" in error
    server.model = "jev-1.14.0"
    [error] = list_errors(project.cli("doctor"))
    assert "jev-1.14.0" in error and "jev-1.13.0" in error


@pytest.mark.parametrize(
    ("name", "content", "args", "message"),
    [
        ("calibration/thresholds.yaml", "treshold: 1", [], "files      calibration/thresholds.yaml:1"),
        ("calibration/cases/a.yaml", "labels: 3", [], "files      calibration/cases/a.yaml:1"),
        (
            "calibration/thresholds.yaml",
            "model: jev-latest",
            [],
            "thresholds explains_why: jev-latest is an alias",
        ),
        ("calibration/thresholds.yaml", "questions: {drops_check: {run: gone}}", [], "stale thresholds"),
        ("a.py", "", ["--base", "nonesuch"], "nonesuch"),
        (
            "questions/b.yaml",
            "{subjects: x/*.md, questions: {q: {type: noul, instructions: Is `body` kind}}}",
            [],
            "no record is in x/*.md",
        ),
        (
            "questions/b.yaml",
            "questions: {q: {type: noul, instructions: Is `spec` met}}",
            [],
            "`spec` is missing",
        ),
    ],
)
def test_error_names_check_and_location(project, name, content, args, message):
    project.branch().write(name, content)
    result = project.cli("doctor", *args)
    assert (result.exit_code, message in list_errors(result)[0]) == (1, True), result.output


def test_empty_project_error_suggests_init(project):
    assert "run `pytest-jev init`" in list_errors(project.cli("doctor"))[0]


def test_hook_evidence_is_not_reported_missing(project):
    project.branch("questions: {q: {type: noul, instructions: Is `spec` met}}")
    project.write("conftest.py", 'def pytest_jev_evidence():\n    return {"spec": "Sum it"}\n')
    assert project.cli("doctor").exit_code == 0
