"""Infers what the hook in a conftest.py supplies, for the commands that do not run it."""

import re
from contextlib import suppress
from pathlib import Path

HOOK_NAME = "pytest_jev_evidence"


def list_hook_evidence_names(root: Path) -> set[str]:
    """Return the names that the hook may supply: any word in its file."""
    return {word for text in _read_hook_files(root) for word in re.findall(r"\w+", text)}


def list_hook_keys(root: Path) -> set[str]:
    """Return the literal keys that the hook sets, which may replace the change's own evidence."""
    import ast

    statements: list[ast.stmt] = []
    for text in _read_hook_files(root):
        with suppress(SyntaxError, ValueError):
            statements += ast.parse(text).body
    hooks = (each for each in statements if isinstance(each, ast.FunctionDef) and each.name == HOOK_NAME)
    keys: set[str] = set()
    for node in (node for hook in hooks for node in ast.walk(hook)):
        match node:
            case ast.Dict():
                keys.update(str(key.value) for key in node.keys if isinstance(key, ast.Constant))
            case ast.Subscript(slice=ast.Constant(value=str(key)), ctx=ast.Store()):
                keys.add(key)
            case ast.Call(func=ast.Name(id="dict")):
                keys.update(keyword.arg for keyword in node.keywords if keyword.arg)
    return keys


def _read_hook_files(root: Path) -> list[str]:
    paths = (*root.glob("conftest.py"), *root.glob("test*/conftest.py"))
    return [text for path in paths if HOOK_NAME in (text := path.read_text("utf-8-sig", "replace"))]
