"""Renders the CI files that `pytest-jev init` writes, with the source that this plugin was installed from."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.request import url2pathname

import msgspec
from msgspec import Struct

from pytest_jev.core.errors import InputError
from pytest_jev.engines.http import REQUIRED_URL, ROUTES
from pytest_jev.engines.installation import UNKNOWN_URL, get_python_version
from pytest_jev.sources.bases import BaseResolver
from pytest_jev.sources.git import Git

WORKFLOWS = {
    "gate": ("gate", "respond", "review"),
    "shadow": ("shadow",),
    "known-bad": ("known-bad",),
    "calibrate": ("calibrate",),
    "gitlab": ("gitlab",),
}
_DISTRIBUTION = "pytest-jev-checks"
_TEMPLATES = Path(__file__).parents[1] / "templates"
_LOCAL_ACTION = ".github/actions/jev"
_LOCAL_REFERENCE = f"./{_LOCAL_ACTION} # zizmor: ignore[self-repository] actionlint rejects the $/ syntax"
_GITHUB_SOURCE = re.compile(r"git\+\w+://(?:git@)?github\.com/([\w-]+/[\w.-]+?)(?:\.git)?/?@([0-9a-f]{40})")


class _VcsInfo(Struct, frozen=True):
    commit_id: str


class _DirectUrl(Struct, frozen=True):
    """The file direct_url.json, in which an installer records a distribution's source."""

    url: str = ""
    vcs_info: _VcsInfo | None = None


def find_install_source() -> str:
    """Return the URL from which CI can install this version, without credentials, or "" if there is none."""
    text = metadata.distribution(_DISTRIBUTION).read_text("direct_url.json")
    record = msgspec.json.decode(text or "{}", type=_DirectUrl)
    url, commit = record.url, record.vcs_info.commit_id if record.vcs_info else ""
    if url.startswith("file:"):
        url, commit = _find_checkout_origin(Path(url2pathname(url, require_scheme=True)), commit)
    url = re.sub(r"^(https?://)[^/]*@", r"\1", url.partition("?")[0])
    if not re.fullmatch(r"(?:https?|ssh|git)://[\w@:/.~+%-]+", url):
        return ""
    return f"git+{url}@{commit}" if commit else url


def _find_checkout_origin(directory: Path, commit: str) -> tuple[str, str]:
    """Return the URL of the remote of the checkout in `directory`, and `commit` or else its HEAD."""
    with suppress(InputError):
        git = Git(directory)
        if git.top.resolve() == directory.resolve():
            url = git.read_output("config", "--get", f"remote.{BaseResolver(git).remotes[0]}.url")
            url = re.sub(r"^([\w.-]+@[\w.-]+):/?", r"ssh://\1/", url)  # scp syntax, which pip rejects
            return url, commit or git.read_output("rev-parse", "HEAD")
    return "", ""


def list_required_urls(engine: str) -> list[str]:
    """Return the base URL variable of `engine` if it is set. Without it, CI sends the key to the vendor."""
    names = [f"{ROUTES[engine].prefix}_BASE_URL"] if engine in ROUTES else []
    return [name for name in names if os.environ.get(name, "").strip()]


def locate_project(root: Path) -> tuple[Path, str]:
    """Return the repository's root, and the path from there to the project's `root`: "" or "NAME/"."""
    with suppress(InputError, ValueError):
        top = Git(root).top.resolve()
        if parts := root.resolve().relative_to(top).parts:
            return top, "".join(f"{part}/" for part in parts)
    return root, ""


def render_workflows(root: Path, names: Sequence[str], engine: str) -> Iterator[tuple[Path, str]]:
    """Yield the path and the text of each file of the workflows `names`, for the project in `root`."""
    templates = [template for name, files in WORKFLOWS.items() if name in names for template in files]
    top, prefix = locate_project(root)
    if templates and not re.fullmatch(r"[\w ./@-]*", prefix):
        raise InputError(
            f"the project's path {prefix!r} has a character that CI would expand as a pattern or a variable; "
            "rename the directory and run `pytest-jev init --workflow NAME`"
        )
    source = find_install_source() or f"git+{UNKNOWN_URL}"
    published = _GITHUB_SOURCE.fullmatch(source)
    is_embedded = engine == "local"
    values = {
        "<action>": "@".join(published.groups()) if published else _LOCAL_REFERENCE,
        "<inputs>": ", embedded-model: true" if is_embedded else "",
        "<directory>": f', working-directory: "{prefix[:-1]}"' if prefix else "",
        "<prefix>": prefix,
        "    - <cd>\n": f'    - cd "$CI_PROJECT_DIR/{prefix[:-1]}"\n' if prefix else "",
        "        env: <variables>\n": _render_variables(engine),
        "<branch>": json.dumps(_find_default_branch(root)),
        "<python>": get_python_version(engine),
        "<requirement>": f"{_DISTRIBUTION}{'[local]' if is_embedded else ''} @ {source}",
        "  variables:\n": "  variables:\n"  # on GitLab, a project's variable overrides a job's
        + "".join(f"    {name}: {REQUIRED_URL}\n" for name in list_required_urls(engine)),
    }
    if not published and set(templates) - {"gitlab"}:  # `uses` can name no other host
        yield top / _LOCAL_ACTION / "action.yml", _render_action(source)
    for name in templates:
        text = (_TEMPLATES / f"{name}.yml").read_text("utf-8")
        for placeholder, value in values.items():
            text = text.replace(placeholder, value)
        yield top / (".gitlab/jev.yml" if name == "gitlab" else f".github/workflows/jev-{name}.yml"), text


def _render_action(source: str) -> str:
    # The wheel has the file among the templates; a source checkout has it at the root.
    path = next(filter(Path.exists, (_TEMPLATES / "action.yml", _TEMPLATES.parents[1] / "action.yml")))
    old = ' The default is the action\'s own source.\n    default: ""'
    return path.read_text("utf-8").replace(old, f'\n    default: "{_DISTRIBUTION} @ {source}"')


def _render_variables(engine: str) -> str:
    if engine not in ROUTES:
        return ""
    key, url = f"{ROUTES[engine].prefix}_API_KEY", f"{ROUTES[engine].prefix}_BASE_URL"
    default = f" || '{REQUIRED_URL}'" if list_required_urls(engine) else ""
    return (
        "        env:\n"
        f"          {key}: ${{{{ secrets.{key} }}}}\n"
        f"          {url}: ${{{{ secrets.{url} || vars.{url}{default} }}}}\n"
    )


def _find_default_branch(root: Path) -> str:
    with suppress(InputError):
        return BaseResolver(Git(root)).find_default_branch()[0] or "main"
    return "main"
