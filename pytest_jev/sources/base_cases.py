"""Reads the cases as the base of a pull request has them, which the change's author cannot edit."""

import os
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from pathlib import Path

from msgspec import Struct

from pytest_jev.core.errors import InputError
from pytest_jev.layout import YAML_SUFFIXES, list_files
from pytest_jev.parsers.cases import read_cases
from pytest_jev.parsers.project import CASE_SUFFIXES, Project
from pytest_jev.parsers.yaml_nodes import parse_yaml
from pytest_jev.sources.commit_range import RangeOptions, find_range
from pytest_jev.sources.git import Git
from pytest_jev.storage.filesystem import read_file


class BaseCases(Struct, frozen=True):
    project: Project  # the head's, with the base's cases
    head_shas: tuple[str, ...] = ()  # the judged commit and, if it is a merge, the merged one
    has_other_key: bool = False  # the change adds, edits or deletes the label key
    error: str = ""  # the reason that the base is unknown; `project` then has no cases


def read_base_cases(project: Project, env: Mapping[str, str], key_name: str) -> BaseCases | None:
    """Return the base's cases, or None if the change leaves them unchanged or the base sets self_release."""
    base_project, layout = copy(project), project.layout
    base_project.cases = []
    try:
        git = Git(layout.root)
        commits = find_range(git, RangeOptions(title="", description=""), env, has_edits=False)
        directories = _list_git_paths(git, layout.root, layout.cases)
        if not directories or _allows_self_release(git, project, commits.base):
            return None
        base_files = {
            layout.cases / name.removeprefix(f"{directory}/"): content
            for directory in directories
            for name, content in git.read_files(commits.base, [directory], CASE_SUFFIXES).items()
            if "/." not in name.removeprefix(directory)
        }
        head_files = {path: read_file(path) for path in list_files(layout.cases, CASE_SUFFIXES)}
        key_path = layout.cases / key_name
        base_key = git.read_optional_output("cat-file", "blob", f"{commits.base}:{directories[0]}/{key_name}")
        has_other_key = base_key.encode().split() != (
            read_file(key_path).split() if key_path.exists() else []
        )
    except InputError as error:
        return BaseCases(base_project, error=str(error))
    if base_files == head_files and not has_other_key:
        return None
    base_project.cases_revision = commits.base
    for path, content in sorted(base_files.items()):
        with suppress(InputError):  # the change may be the one that repairs this file
            base_project.cases += list(read_cases(content, layout.format_path(path)))
    return BaseCases(base_project, (commits.head, *git.list_parents(commits.head)[1:]), has_other_key)


def _list_git_paths(git: Git, root: Path, path: Path) -> list[str]:
    """Return the names of `path` in the repository: as configured, and with symlinks resolved."""
    top = git.top.resolve()
    paths = Path(os.path.normpath(root.resolve() / os.path.relpath(path, root))), path.resolve()
    return [each.relative_to(top).as_posix() for each in dict.fromkeys(paths) if each.is_relative_to(top)]


def _allows_self_release(git: Git, project: Project, base: str) -> bool:
    paths = _list_git_paths(git, project.layout.root, project.reviewed)[:1]
    for name, content in git.read_files(base, paths, YAML_SUFFIXES).items() if paths else ():
        with suppress(InputError):
            node = parse_yaml(content, name).read_mapping().get("self_release")
            return node is not None and node.read_boolean()
    return False
