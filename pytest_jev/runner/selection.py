"""Decides what a run judges. Collection is opt-in, so that -m "not slow" sends no request."""

import os
import re
from pathlib import Path

import pytest
from msgspec import Struct

from pytest_jev.layout import YAML_SUFFIXES, Layout, has_spec_files
from pytest_jev.settings import PATHS

_NARROWING_OPTIONS = (
    *("keyword", "deselect", "lf", "failedfirst", "stepwise", "stepwise_skip", "stepwise_reset"),
    *("collectonly", "showfixtures", "show_fixtures_per_test", "jev_calibrate", "jev_dry_run"),
)


class Selection(Struct, frozen=True):
    layout: Layout
    has_questions: bool
    has_known_bad: bool
    args: tuple[str, ...]  # pytest's arguments, narrowed to the judged files


def find_layout(config: pytest.Config) -> Layout:
    start = config.rootpath if config.inipath else config.invocation_params.dir
    return Layout.find_nearest(start, {key: config.getini(key) for key in PATHS})


def select_judged_paths(config: pytest.Config) -> Selection | None:
    """Return what the options select for judging, and add its directories to `config.args` where needed."""
    option, layout = config.option, find_layout(config)
    option.jev_calibrate |= option.jev_history is not None
    is_forced = bool(option.jev or option.jev_shadow or option.jev_calibrate)
    if (option.jev_dry_run or option.jev_change or option.jev_staged) and not (is_forced or option.markexpr):
        option.markexpr = "known_bad" if _list_arguments_in(config, layout.known_bad) else "jev"
    questions = _select_arguments(config, layout.questions, "jev", is_forced=is_forced)
    known_bad = None if option.jev_calibrate else _select_arguments(config, layout.known_bad, "known_bad")
    if questions is None and known_bad is None:
        return None
    args = [*(questions or ()), *(known_bad or ())]
    if option.jev_calibrate:
        config.args[:] = args
    elif not hasattr(config, "workerinput") or config.getoption("lf", False):
        paths = [resolve_argument(config, arg) for arg in config.args]
        config.args += [a for a in args if not any(map(resolve_argument(config, a).is_relative_to, paths))]
    return Selection(layout, questions is not None, known_bad is not None, tuple(args))


def selects_every_question(config: pytest.Config) -> bool:
    """Return whether pytest's own options let every item of each collected question file run."""
    terms = set(re.split(r"\s+or\s+", config.option.markexpr.strip()))
    return (
        (terms == {""} or terms - {"known_bad"} == {"jev"})
        and not any(config.getoption(name, None) for name in _NARROWING_OPTIONS)
        and not any("::" in arg for arg in config.args)
    )


def resolve_argument(config: pytest.Config, arg: str) -> Path:
    """Return the absolute path in the command-line argument `arg`, which may be a node id."""
    return Path(os.path.normpath(config.invocation_params.dir / arg.partition("::")[0]))


def _select_arguments(
    config: pytest.Config, directory: Path, marker: str, *, is_forced: bool = False
) -> list[str] | None:
    """Return the arguments that collect `directory`: None if unselected, [] if the given paths exclude it."""
    if args := _list_arguments_in(config, directory):
        return args
    expression = " ".join(config.option.markexpr.split())
    if not is_forced and not re.search(rf"(?<!not )\b{marker}(_prose)?\b", expression):
        return None
    paths = _resolve_explicit_arguments(config).values()
    is_included = is_forced or not paths or any(map(directory.is_relative_to, paths))
    return (
        [os.path.relpath(directory, config.invocation_params.dir)]
        if is_included and directory.is_dir()
        else []
    )


def _list_arguments_in(config: pytest.Config, directory: Path) -> list[str]:
    paths = _resolve_explicit_arguments(config)
    return [arg for arg, path in paths.items() if path.is_relative_to(directory) and _has_specs(path)]


def _resolve_explicit_arguments(config: pytest.Config) -> dict[str, Path]:
    """Return the path of each argument on the command line. Those from `testpaths` do not count."""
    is_explicit = config.args_source is pytest.Config.ArgsSource.ARGS
    return {arg: resolve_argument(config, arg) for arg in config.args} if is_explicit else {}


def _has_specs(path: Path) -> bool:
    """A Python package may also be named `questions`, and contain YAML fixtures."""
    return has_spec_files(path) if path.is_dir() else path.suffix.lower() in YAML_SUFFIXES
