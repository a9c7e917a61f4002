"""Finds the test modules that `-m jev` need not import, by reading source text.

A test can get a judged marker or the fixture from any module that it imports, from a conftest file or from a
plugin. So nothing is skipped unless all of those are free of the names, and of markers with computed names.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import pytest

from pytest_jev.runner.plugins import is_own_module

MAX_DIRECTORY_ENTRIES = 100_000  # above this, every test module is imported
MAX_FOLLOWED_MODULES = 200  # the imports of a larger installed package are not followed

_JUDGED_MARKERS = frozenset({"jev", "jev_prose", "known_bad"})
# Each pattern is searched for only if its keyword occurs.
_MARKER_PATTERNS = [
    (b"jev", rb"\b(?:async_jev|jev(?:_prose)?)\b"),
    (b"known_bad", rb"\bknown_bad\b"),
    (b"pytest", rb"getattr\(\s*(?:\w+\.)*mark\b"),
    (b"pytest", rb"mark\.__getattr__"),
    (b"pytest", rb"pytest\.mark(?![.\w`])"),  # an alias, on which getattr may be called
    (b"pytest", rb"pytest import[\w\s(,]*\bmark as\b"),
    (b"add_marker", rb"""add_marker\((?!\s*(?:["'][\w-]+["']\s*[,)]|(?:pytest\.)?mark\.))"""),
    (b"usefixtures", rb"""usefixtures\((?!(?:\s*["']\w+["'],?)*\s*\))"""),
]
_IMPORT = re.compile(rb"import(?:_module\(['\"]|[ \t]+)([\w., \t]*)")
_PLUGIN_LIST = re.compile(rb"""pytest_plugins\b[^=\n]*=\s*(\[[^\]]*|\([^)]*|.*)""")
_UNMARKED_PACKAGES = frozenset({"", "__main__", "pytest", "pluggy"})
_IGNORED_DIRECTORIES = frozenset({"__pycache__", "node_modules"})


class _InconclusiveError(Exception):
    """Any test may be judged."""


class ModuleFilter:
    """A plugin that excludes from collection the modules that contain no judged test."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @cached_property
    def _unjudged_paths(self) -> set[str]:
        try:
            return _find_unjudged_modules(self._config)
        except _InconclusiveError, OSError, ImportError, ValueError:
            return set()

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_skipped = (
            _is_test_module(self._config, collection_path) and str(collection_path) in self._unjudged_paths
        )
        return is_skipped or None


def requires_judged_marker(expression: str) -> bool:
    """Return whether the -m `expression` certainly deselects every test that has no judged marker."""
    terms = (re.split(r"\s+and\s+", term) for term in re.split(r"\s+or\s+", expression.strip()))
    return "(" not in expression and all(_JUDGED_MARKERS.intersection(factors) for factors in terms)


def _is_test_module(config: pytest.Config, path: Path) -> bool:
    return any(map(path.match, config.getini("python_files")))


def _find_unjudged_modules(config: pytest.Config) -> set[str]:
    root = config.rootpath
    if {"jev", "async_jev"} & set(config.getini("usefixtures")) or (root / "__init__.py").exists():
        raise _InconclusiveError
    paths = set(_iterate_modules(str(root)))
    judged_paths = {path for path in paths if _may_mark_tests(Path(path).read_bytes())}
    if not all(_is_test_module(config, Path(path)) for path in judged_paths):
        raise _InconclusiveError
    # Another module may inherit a marker by importing a judged test module.
    stems = b"|".join(re.escape(os.fsencode(Path(path).stem)) for path in judged_paths)
    judged_stem = re.compile(rb"\b(?:%s)\b" % stems) if stems else None
    names: set[str] = set()
    extends_import_path = False
    for path in paths:
        source = Path(path).read_bytes()
        if judged_stem and path not in judged_paths and judged_stem.search(source):
            raise _InconclusiveError
        names.update(_iterate_imports(source))
        extends_import_path |= b"sys.path" in source or b"addsitedir" in source
    plugin_names = set()
    for plugin in config.pluginmanager.get_plugins():
        file = getattr(plugin, "__file__", None)
        if not file or Path(file).name != "conftest.py":
            module = getattr(plugin, "__module__", None) or getattr(plugin, "__name__", "")
            plugin_names.add(module.partition(".")[0])
        elif file not in paths:
            raise _InconclusiveError
    _check_packages(plugin_names, paths, sys.modules.__contains__)  # a plugin has run its imports
    missing_names = _check_packages(names, paths, bool)
    local_names = {part for path in paths for part in Path(path.removesuffix(".py")).parts}
    if extends_import_path and missing_names - local_names:
        raise _InconclusiveError
    return paths - judged_paths


def _check_packages(
    names: Iterable[str], project_paths: set[str], is_followed: Callable[[str], bool]
) -> set[str]:
    """Raise if a package in `names`, or one that it imports, may mark tests. Return the names not found."""
    pending, seen, missing = set(names), set(), set()
    direct_names = frozenset(pending)
    while pending:
        seen.add(name := pending.pop())
        if name in _UNMARKED_PACKAGES or name in sys.stdlib_module_names or is_own_module(name):
            continue
        if (spec := find_spec(name)) is None:
            missing.add(name)
            continue
        directories = spec.submodule_search_locations or ()
        paths = {path for directory in directories for path in _iterate_modules(directory)}
        if spec.origin and spec.origin.endswith(".py"):
            paths.add(spec.origin)
        for path in paths - project_paths:
            source = Path(path).read_bytes()
            if _may_mark_tests(source):
                raise _InconclusiveError
            if len(paths) <= MAX_FOLLOWED_MODULES:
                pending |= set(filter(is_followed, _iterate_imports(source))) - seen
    return missing & direct_names


def _iterate_modules(root: str) -> Iterator[str]:
    """Yield the Python files under `root`, except those in hidden directories and virtual environments."""
    entry_count = 0
    for directory, directory_names, file_names in os.walk(root, followlinks=True):
        entry_count += 1 + len(file_names)
        if entry_count > MAX_DIRECTORY_ENTRIES:
            raise _InconclusiveError
        if directory != root and ("pyvenv.cfg" in file_names or "conda-meta" in directory_names):
            directory_names.clear()
            continue
        directory_names[:] = [n for n in directory_names if n[0] != "." and n not in _IGNORED_DIRECTORIES]
        yield from (f"{directory}{os.sep}{name}" for name in file_names if name.endswith(".py"))


def _may_mark_tests(source: bytes) -> bool:
    return any(keyword in source and re.search(pattern, source) for keyword, pattern in _MARKER_PATTERNS)


def _iterate_imports(source: bytes) -> Iterator[str]:
    """Yield the top-level package of each absolute import in `source`, and of text that resembles one."""
    for match in _IMPORT.finditer(source):
        words = source[source.rfind(b"\n", 0, match.start()) + 1 : match.start()].split()
        for name in words[-1:] if words[-2:-1] == [b"from"] else match[1].split(b","):
            yield name.strip().partition(b" ")[0].partition(b".")[0].decode(errors="replace")
    for plugins in _PLUGIN_LIST.findall(source) if b"pytest_plugins" in source else ():
        yield from (name.decode() for name in re.findall(rb"""["'](\w+)""", plugins))
