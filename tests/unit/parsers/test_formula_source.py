"""A formula's hash changes with the code that it can reach, and with nothing else."""

import pytest

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.parsers.formula_source import hash_formula

FILES = {
    "rubric/__init__.py": "",
    "rubric/formulas.py": """
import math
from . import tables
from limits import CAP
FLOOR = 0.1
def scale(p): return max(p, FLOOR)
def combine(findings):
    "Combine."
    return min(scale(findings["a"].p) * tables.WEIGHT, CAP)
def other(findings): return 0.5
""",
    "rubric/tables.py": "WEIGHT = 1",
    "limits.py": "CAP = 1",
    "unrelated.py": "X = 1",
}


def hash_files(files, call="rubric.formulas:combine"):
    sources = {path: text.encode() for path, text in files.items()}
    return hash_formula(call, sources.get, SourceLocation("t.yaml", 3))


@pytest.mark.parametrize(
    ("path", "old", "new", "is_changed"),
    [
        ("rubric/formulas.py", "min(", "max(", True),
        ("rubric/formulas.py", "max(p", "min(p", True),
        ("rubric/formulas.py", "0.1", "0.9", True),
        ("rubric/formulas.py", "0.5\n", "0.5\ncombine = other\n", True),
        ("rubric/tables.py", "1", "2", True),
        ("rubric/__init__.py", "", "X = 1", True),
        ("limits.py", "1", "0.5", True),
        ("rubric/formulas.py", "0.5", "0.6", False),
        ("rubric/formulas.py", "Combine.", "Reworded.", False),
        ("rubric/formulas.py", '"a"', "('a')", False),
        ("rubric/formulas.py", "\n", "  # comment\r\n", False),
        ("unrelated.py", "1", "2", False),
    ],
)
def test_hash_covers_reachable_code(path, old, new, is_changed):
    assert old in FILES[path]
    assert (hash_files(FILES | {path: FILES[path].replace(old, new)}) != hash_files(FILES)) == is_changed


def test_hash_is_stable():
    assert hash_files(FILES) == "1eb0c83fe70a2690f1dfa947"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, r"t\.yaml:3: .* create f\.py"),
        ({"f.py": "def combined(findings): ..."}, r't\.yaml:3: .* did you mean "combined"'),
        ({"f.py": "\ndef combine(:"}, r"f\.py:2: this is not valid Python"),
    ],
)
def test_unusable_formula_reports_location_and_fix(files, expected):
    with pytest.raises(InputError, match=expected):
        hash_files(files, "f:combine")
