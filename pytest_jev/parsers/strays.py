"""Files among the questions or cases that no reader would read. Each is an error, so that none is lost."""

import re
from collections.abc import Iterator
from pathlib import Path

from pytest_jev.core.errors import InputError
from pytest_jev.core.scanning import compile_lazily
from pytest_jev.core.serialization import format_line
from pytest_jev.core.thresholds import Rules
from pytest_jev.layout import YAML_SUFFIXES, Layout, has_spec_keys, list_files

# Notes, Python code, and what editors, git and file managers leave behind.
_IGNORED = compile_lazily(
    r"(readme|notes|licen[cs]e|changelog|codeowners|owners|agents)(\.(md|rst|txt))?"
    r"|.*(\.py[cio]?|~|\.bak|\.orig|\.rej|\.sw[op])|#.*#|thumbs\.db|desktop\.ini",
    re.I,
)


def check_strays(directory: Path, suffixes: tuple[str, ...], layout: Layout, rules: Rules | None) -> None:
    """Raise InputError if `directory` has a file without one of `suffixes` that `rules` do not name."""
    strays = list(_find_strays(directory, suffixes, layout))
    used = list(_get_used_globs(rules)) if strays and rules else []
    strays = [path for path in strays if not any(map(Path(layout.format_path(path)).full_match, used))]
    # A package or data directory of the user's own may be called `questions` too.
    if strays and (
        (directory / "__init__.py").exists()
        or (directory == layout.questions and not list_files(directory, YAML_SUFFIXES))
    ):
        strays = [path for path in strays if path.is_file() and has_spec_keys(path)]
    if not strays:
        return
    names = format_line(", ".join(map(layout.format_path, strays)), 300)
    if strays[0].is_symlink() and not strays[0].is_file():
        cause = "a link to a directory or to nothing is not followed; replace it with the files"
    else:
        cause = f"only {', '.join(suffixes)} files are read here; save it as .yaml (JSON is valid YAML)"
    raise InputError(f"{names} would be ignored: {cause}, or move it out of {layout.format_path(directory)}")


def _find_strays(directory: Path, suffixes: tuple[str, ...], layout: Layout) -> Iterator[Path]:
    generated = (layout.runs, layout.heads, layout.store, layout.schemas)
    for path in sorted(directory.rglob("*")):
        if path.is_file() and path.suffix.lower() in suffixes:
            continue
        is_hidden = any(part.startswith(".") for part in path.relative_to(directory).parts)
        is_ignored = is_hidden or _IGNORED.fullmatch(path.name) or any(map(path.is_relative_to, generated))
        if not is_ignored and (path.is_symlink() or not path.is_dir()):
            yield path


def _get_used_globs(rules: Rules) -> Iterator[str]:
    yield from filter(None, rules.banks)
    for path in {path for question in rules.questions.values() for path in question.sources.values()}:
        yield re.sub(r"\{\w+\}", "*", path.replace("{dir}", "**"))
