"""The paths of a project's files. Imports only the standard library, since a plain pytest run may load it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pytest_jev.settings import PATHS

YAML_SUFFIXES = (".yaml", ".yml")
# In pytest's order. The first of its own files is the configuration even if it is empty.
_OWN_CONFIGS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED_CONFIGS = ("pyproject.toml", "tox.ini", "setup.cfg")
_SNIFF_BYTES = 2**22
_YAML_SPEC_KEY = re.compile(rb'^(?:\xef\xbb\xbf)?[ {"]*(?:questions|must_fail)"? *:', re.M | re.I)
_SPEC_KEY = re.compile(rb'\b(questions|type|instructions|must_fail)"? *[:=.]', re.I)


@dataclass(frozen=True)
class Layout:
    root: Path
    questions: Path
    known_bad: Path
    thresholds: Path
    cases: Path
    runs: Path
    store: Path

    @classmethod
    def find_nearest(cls, start: Path, ini: Mapping[str, str] | None = None) -> Layout:
        """Return the layout of the nearest directory from `start` upwards with questions or a repository.

        `ini` is what pytest read for `start`. Otherwise each directory's pytest configuration is read here.
        """
        for directory in (start, *start.parents):
            layout = cls._from_ini(
                directory, ini if ini is not None and directory == start else _read_ini(directory)
            )
            is_root = layout.thresholds.is_file() or (directory / ".git").exists()
            if is_root or list_files(layout.questions, YAML_SUFFIXES) or has_spec_files(layout.questions):
                return layout
        return cls._from_ini(start, _read_ini(start) if ini is None else ini)

    @classmethod
    def _from_ini(cls, root: Path, ini: Mapping[str, str]) -> Layout:
        paths = (os.path.normpath(root / (ini.get(key) or default)) for key, (default, _) in PATHS.items())
        return cls(root, *map(Path, paths))

    @property
    def proposal(self) -> Path:
        return self.thresholds.with_suffix(".proposed.yaml")

    @property
    def schemas(self) -> Path:
        """The name is unlike any user's directory, since a change's evidence omits it."""
        return self.runs.parent / "jev-schemas"

    @property
    def heads(self) -> Path:
        return self.runs.parent / "heads"

    def format_path(self, path: Path) -> str:
        """Return `path` as it appears in messages and item ids."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()


def list_files(directory: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Return the files under `directory` with `suffixes`, except hidden ones such as editors' locks."""
    paths = (path for path in directory.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
    return sorted(path for path in paths if all(part[0] != "." for part in path.relative_to(directory).parts))


def has_spec_files(directory: Path) -> bool:
    """Return whether `directory` holds questions or known-bad cases, even in a format that is not read."""
    return any(
        map(has_spec_keys, list_files(directory, (*YAML_SUFFIXES, ".json", ".jsonl", ".toml", ".txt", "")))
    )


def has_spec_keys(path: Path) -> bool:
    """Return whether the file has the keys of questions or of a known-bad case. It need not parse."""
    with path.open("rb") as file:
        content = file.read(_SNIFF_BYTES)
    if path.suffix.lower() in YAML_SUFFIXES and _YAML_SPEC_KEY.search(content):
        return True
    keys = {key.lower() for key in _SPEC_KEY.findall(content)}
    return b"must_fail" in keys or keys >= {b"questions", b"type", b"instructions"}


def _read_ini(directory: Path) -> Mapping[str, str]:
    for path in filter(Path.is_file, (directory / name for name in (*_OWN_CONFIGS, *_SHARED_CONFIGS))):
        text = path.read_text("utf-8-sig", "replace")
        if any(key in text for key in PATHS):
            return {key: str(value) for key, value in _parse_pytest_section(path, text).items()}
        if path.name in _OWN_CONFIGS:
            break
    return {}


def _parse_pytest_section(path: Path, text: str) -> Mapping[str, object]:
    import configparser
    import tomllib

    from pytest_jev.core.errors import InputError

    try:
        if path.suffix == ".toml":
            data = tomllib.loads(text)
            table = data.get("tool", data).get("pytest", {})
            return dict(table.get("ini_options", table))
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text, path.name)
    except (tomllib.TOMLDecodeError, configparser.Error) as error:
        raise InputError(f"{path} cannot be read ({error}); fix its syntax") from None
    return next((dict(parser[name]) for name in ("pytest", "tool:pytest") if name in parser), {})
