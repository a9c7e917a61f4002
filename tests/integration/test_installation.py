"""The embedded engine without its dependencies gets one message, which names the fix."""

import sys

import pytest

from pytest_jev.engines.installation import describe_missing_runtime


@pytest.fixture
def missing_runtime(monkeypatch):
    """Make the embedded engine's imports fail, as they do without the extra."""
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setitem(sys.modules, "pytest_jev.engines.local.model", None)
    return "needs the extra [local]" if sys.version_info < (3, 15) else "needs Python 3.14"


@pytest.mark.parametrize("version", [(3, 15), (3, 16)])
def test_unsupported_python_names_supported_version(version):
    message = describe_missing_runtime("No module named 'numpy'", version)
    assert f"no build for Python 3.{version[1]}" in message and "python3.14 -m venv" in message
    assert "numpy" not in message


def test_supported_python_names_install_command():
    message = describe_missing_runtime("No module named 'numpy'", (3, 14))
    assert 'pip install "pytest-jev-checks[local] @ git+' in message and "venv" not in message


def test_doctor_reports_missing_runtime_once(project, missing_runtime):
    result = project.branch(thresholds={"engine": "local"}).cli("doctor")
    assert (result.exit_code, result.output.count(missing_runtime)) == (1, 1)


def test_init_reports_missing_runtime_once(project, missing_runtime, monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    monkeypatch.delenv("OPENROUTER_API_KEY")
    assert project.cli("init").output.count(missing_runtime) == 1
