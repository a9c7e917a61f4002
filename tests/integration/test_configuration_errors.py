"""A permanent configuration error exits 11 even if every question is advisory. An outage does not."""

import sys

import pytest
from support.server import Raw

ADVISORY = {"defaults": {"gate": False}, "deadline": 0.2}


@pytest.fixture
def outputs(monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_OUTPUT", str(tmp_path / "outputs"))
    return tmp_path / "outputs"


@pytest.mark.parametrize(
    "error", ["missing key", "refused key", "unknown model", "other model", "no runtime"]
)
@pytest.mark.parametrize(("options", "exit_code"), [(["-m", "jev"], 11), (["--jev-shadow"], 0)])
def test_configuration_error_is_never_pass(project, server, monkeypatch, outputs, error, options, exit_code):
    project.branch(thresholds=ADVISORY | {"engine": "local" if error == "no runtime" else "typesafe"})
    match error:
        case "missing key":
            monkeypatch.delenv("TYPESAFE_API_KEY")
        case "refused key":
            server.reply = lambda _: Raw(401)
        case "unknown model":
            server.reply = lambda _: Raw(400, {"detail": "Unknown model"})
        case "other model":
            server.model = "jev-1.14.0"
        case "no runtime":
            for module in ("pytest_jev.engines.local.store", "pytest_jev.engines.local.model"):
                monkeypatch.setitem(sys.modules, module, None)
    result = project.pytest(*options)
    assert result.ret == exit_code and "verdict=no grade\n" in outputs.read_text()
    lines = [line for line in result.outlines if not line.startswith("::")]  # without GitHub's annotations
    assert sum("the embedded engine needs" in line for line in lines) == (error == "no runtime")


@pytest.mark.parametrize("arguments", [("-m", "jev"), ("-m", "known_bad")])
def test_missing_key_after_init_exits_11(project, monkeypatch, arguments):
    project.cli("init")
    project.commit()
    project.git("checkout", "-qb", "work")
    project.write("app.py", "x = 1\n")
    project.commit("Add x\n\nThe report needs it.")
    monkeypatch.delenv("TYPESAFE_API_KEY")
    assert project.pytest(*arguments).ret == 11


@pytest.mark.parametrize("response", [Raw(503), Raw(429), Raw(body={"error": {"code": 502}})])
def test_outage_on_advisory_questions_does_not_block(project, server, outputs, response):
    server.reply = lambda _: response
    assert project.branch(thresholds=ADVISORY).pytest("-m", "jev").ret == 0
    assert "verdict=pass" not in outputs.read_text()


def test_gating_questions_refer_to_first_configuration_error(project, monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    result = project.branch().pytest("-m", "jev")
    result.assert_outcomes(errors=2)
    result.stdout.fnmatch_lines(
        ["no grade: TYPESAFE_API_KEY is not set*", "no grade: the same configuration*"]
    )
