"""`-m jev` imports no ordinary test module needlessly, and loses no test with the marker or the fixture."""

import pytest

from pytest_jev.runner.source_scan import requires_judged_marker

PLAIN_TEST = "def test_one(): pass\n"
MARKER_ALIAS = "import pytest\njudged = pytest.mark.jev\n"
ALIASED_TEST = "from helpers import judged\n@judged\n" + PLAIN_TEST


@pytest.fixture
def suite(project, server):
    server.answers = {"drops_check": 0.01}
    project.write("tests/test_broken.py", "raise RuntimeError('imported')")
    return project.branch()


def test_unjudged_module_is_not_imported(suite):
    suite.write("conftest.py", "def pytest_jev_evidence(): return {}")
    suite.write("tests/test_judged.py", "def test_one(jev): pass\ndef test_two(): pass")
    suite.pytest("-m", "jev").assert_outcomes(passed=3, deselected=1)


@pytest.mark.parametrize(
    "files",
    [
        {"tests/helpers.py": MARKER_ALIAS, "tests/test_a.py": ALIASED_TEST},
        {"tests/test_base.py": MARKER_ALIAS, "tests/test_a.py": ALIASED_TEST.replace("helpers", "test_base")},
        {
            "tests/deep/conftest.py": "import pytest\n@pytest.fixture(autouse=True)\ndef judge(jev): pass",
            "tests/deep/test_a.py": PLAIN_TEST,
        },
        {"pytest.ini": "[pytest]\nusefixtures = jev", "tests/test_a.py": PLAIN_TEST},
        {
            "conftest.py": "def pytest_itemcollected(item): item.add_marker(item.path.parent.name)",
            "tests/jev/test_a.py": PLAIN_TEST,
            "pytest.ini": "[pytest]\nmarkers = questions",
        },
        {"tests/test_a.py": "import pytest\n@getattr(pytest.mark, 'JEV'.lower())\n" + PLAIN_TEST},
        {
            "pytest.ini": "[pytest]\npythonpath = .library",
            ".library/helpers/__init__.py": "from markers import *",
            ".library/markers.py": MARKER_ALIAS,
            "tests/test_a.py": ALIASED_TEST,
        },
        {
            ".library/helpers.py": MARKER_ALIAS,
            "tests/test_a.py": "import sys\nsys.path.append('.library')\n" + ALIASED_TEST,
        },
        {
            "pytest.ini": "[pytest]\npythonpath = .library\naddopts = -p marking",
            ".library/marking.py": "def pytest_itemcollected(item): item.add_marker('jev')",
            "tests/test_a.py": PLAIN_TEST,
        },
    ],
    ids=[
        *("alias", "alias in test module", "autouse fixture", "usefixtures", "marker from directory"),
        *("computed marker", "installed package", "extended import path", "plugin"),
    ],
)
def test_indirectly_judged_test_runs(suite, files):
    (suite.path / "tests/test_broken.py").unlink()
    for name, content in files.items():
        suite.write(name, content)
    suite.pytest("-m", "jev", "-v").stdout.fnmatch_lines(["*test_a.py::test_one PASSED*"])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        *((each, True) for each in ("jev", "jev or known_bad", "jev and not slow", "slow and jev_prose")),
        *((each, False) for each in ("", "not jev", "jev or slow", "not (slow and jev and fast)")),
    ],
)
def test_requires_judged_marker(expression, expected):
    assert requires_judged_marker(expression) is expected
