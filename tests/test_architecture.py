"""Imports run one way, and each external library is confined to its packages."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "pytest_jev"
LAYERS = (
    *("settings", "core", "layout", "checks", "storage", "engines", "hosting", "parsers", "sources"),
    *("judging", "calibration", "lint", "labelling", "reports", "banks", "gate", "api", "__init__"),
    *("cli", "__main__", "runner", "plugin"),
)


def iterate_imports():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            for name in [node.module] if isinstance(node, ast.ImportFrom) else names:
                yield path.relative_to(PACKAGE).with_suffix("").parts, name.split(".")


def test_layer_imports_only_lower_layers():
    ours = [(parts, name) for parts, name in iterate_imports() if name[0] == "pytest_jev" and len(name) > 1]
    assert ours
    assert [(parts, name) for parts, name in ours if LAYERS.index(name[1]) > LAYERS.index(parts[0])] == []


@pytest.mark.parametrize(
    ("library", "packages"),
    [
        ("httpx", {"engines", "hosting"}),
        ("pytest", {"runner", "plugin"}),
        ("_pytest", set()),
        ("click", {"cli"}),
    ],
)
def test_library_is_imported_only_by_its_packages(library, packages):
    assert {parts[0] for parts, name in iterate_imports() if name[0] == library} == packages
