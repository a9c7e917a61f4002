"""Commands find a project's files where pytest does."""

import pytest

from pytest_jev.core.errors import InputError
from pytest_jev.layout import Layout


@pytest.mark.parametrize(
    ("files", "directory"),
    [
        ({"pytest.ini": "[pytest]\njev_questions = ask\n"}, "ask"),
        ({"setup.cfg": "[tool:pytest]\njev_questions = ask\n"}, "ask"),
        ({"pyproject.toml": "[tool.pytest.ini_options]\njev_questions = 'ask'\n"}, "ask"),
        ({"pytest.toml": "[pytest]\njev_questions = 'ask'\n"}, "ask"),
        ({"pytest.ini": "", "pyproject.toml": "[tool.pytest]\njev_questions = 'ask'\n"}, "questions"),
    ],
)
def test_layout_reads_pytest_configuration(tmp_path, files, directory):
    (tmp_path / ".git").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert Layout.find_nearest(tmp_path / "src" / "deep").questions == tmp_path / directory


def test_invalid_pytest_configuration_is_reported(tmp_path):
    (tmp_path / "pyproject.toml").write_text("jev_questions = ask")
    with pytest.raises(InputError, match=r"pyproject\.toml cannot be read"):
        Layout.find_nearest(tmp_path)
