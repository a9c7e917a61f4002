"""pytest-jev init"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import click

from pytest_jev.cli.workflows import WORKFLOWS, list_required_urls, locate_project, render_workflows
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_line
from pytest_jev.core.thresholds import Thresholds, is_alias
from pytest_jev.engines.factory import create_engine, resolve_model_pin
from pytest_jev.engines.http import ROUTES
from pytest_jev.engines.installation import (
    UNKNOWN_URL,
    describe_missing_runtime,
)
from pytest_jev.judging.health_check import check_engine_health
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.parsers.questions import read_questions
from pytest_jev.parsers.schemas import build_schemas
from pytest_jev.parsers.yaml_nodes import parse_yaml
from pytest_jev.storage.filesystem import write_file

PACKS = ("pull-request", "multiple-choice", "draft", "claims", "incoming", "agent-trace")
_PACKAGE = Path(__file__).parents[1]
_ALL_ADVISORY = """\
# A question is advisory until it has "gate: true". `pytest --jev-calibrate` proposes which questions
# may gate, and their thresholds.
defaults: {gate: false, on_hold: block}
"""
_EMBEDDED_ADVISORY = _ALL_ADVISORY.replace(
    "block}", "block, injected_risk: 0.25}  # the embedded model misses more than 5% of injected flaws"
)


@click.command()
@click.option(
    "--pack",
    "packs",
    multiple=True,
    type=click.Choice(PACKS),
    help="Questions to add; repeatable. Default: pull-request, if there are none yet.",
)
@click.option(
    "--workflow",
    "workflows",
    multiple=True,
    type=click.Choice([*WORKFLOWS, "none"]),
    help="CI to set up; repeatable. Default, the first time: gate, and known-bad for the embedded model.",
)
@click.option("--gating", is_flag=True, help="Add a pack even if your thresholds would make it gate at once.")
def init(packs: tuple[str, ...], workflows: tuple[str, ...], gating: bool) -> None:
    """Add questions, known-bad cases, thresholds and CI.

    Every gate starts off, and no file is ever overwritten or edited. Pins the hosted model that answers if
    TYPESAFE_API_KEY or OPENROUTER_API_KEY is set, and otherwise the embedded one.
    """
    project = Project(Layout.find_nearest(Path.cwd()))
    layout, is_first_run = project.layout, not project.reviewed.exists()
    packs = packs or (() if project.rules.questions else ("pull-request",))
    packs = tuple(pack for pack in dict.fromkeys(packs) if _is_new_pack(pack, layout))
    new_ids = _list_pack_ids(project, packs)
    if new_ids and not is_first_run and project.rules.thresholds.defaults.get("gate", True):
        _check_gating_consent(layout, new_ids, allowed=gating)
    for name, schema in build_schemas().items():
        _create_file(layout, layout.schemas / f"{name}.json", json.dumps(schema, indent=2) + "\n")
    if is_first_run:  # before the questions, so that an interrupted run cannot leave them gating
        header = _format_schema_comment(layout, "thresholds")
        _create_file(layout, layout.thresholds, header + _render_thresholds(project))
    for pack in packs:
        for path, text in _render_pack(pack, layout):
            _create_file(layout, path, text)
        _add_composites(pack, layout, is_first_run=is_first_run)
    project = Project(layout)
    if is_first_run and not workflows:  # known-bad runs on the default branch, where it caches the model
        workflows = ("gate", "known-bad") if project.rules.thresholds.engine == "local" else ("gate",)
    _add_workflows(project, workflows)
    if is_first_run:
        _print_next_steps(layout)


def _create_file(layout: Layout, path: Path, text: str) -> None:
    name = Path(os.path.relpath(path, layout.root)).as_posix()
    if path.exists() or path.is_symlink():
        click.echo(f"kept   {name}")
    else:
        write_file(path, text)
        click.echo(f"wrote  {name}")


def _is_new_pack(pack: str, layout: Layout) -> bool:
    """A pack whose question file exists is skipped: edited questions may not fit its known-bad cases."""
    path = layout.questions / f"{pack}.yaml"
    if path.exists():
        click.echo(f"kept   {layout.format_path(path)}, so nothing of the pack {pack} was added")
    return not path.exists()


def _list_pack_ids(project: Project, packs: Sequence[str]) -> list[str]:
    """Return the question ids of `packs`. Raise InputError if the project already uses one."""
    ids = []
    for pack in packs:
        source = _PACKAGE / "packs" / pack / "questions" / f"{pack}.yaml"
        for question in read_questions(parse_yaml(source.read_bytes(), source.name)):
            if existing := project.rules.questions.get(question.id):
                raise InputError(
                    f'the pack {pack} also has a question "{existing.id}"; rename yours', existing.location
                )
            ids.append(question.id)
    return ids


def _check_gating_consent(layout: Layout, ids: Sequence[str], *, allowed: bool) -> None:
    name = layout.format_path(layout.thresholds)
    if not allowed:
        raise InputError(
            f"questions gate by default in {name}, so the new ones would block changes before they are "
            'calibrated. Nothing was written. Put "gate: false" under defaults and "gate: true" on each '
            "question that gates now, or repeat this with --gating"
        )
    click.echo(f"The new questions gate. To make them advisory, add this under `questions:` in {name}:")
    click.echo("".join(f"  {id}: {{gate: false}}\n" for id in ids))


def _render_pack(pack: str, layout: Layout) -> Iterator[tuple[Path, str]]:
    targets = {"questions": layout.questions, "known_bad": layout.known_bad}
    yield from (
        (layout.root / path.name, path.read_text("utf-8"))
        for path in (_PACKAGE / "packs" / pack).glob("*.py")
    )
    # The questions come last, since they mark the pack as added.
    # Calibration reads the flaws to inject from the package.
    directories = (
        path
        for path in (_PACKAGE / "packs" / pack).iterdir()
        if path.is_dir() and path.name not in ("flaws", "__pycache__")
    )
    for directory in sorted(directories, key=lambda path: (path.name == "questions", path.name)):
        target = targets.get(directory.name, layout.root / directory.name)
        if directory.name not in targets and target.exists():
            continue  # never add a sample record to an existing bank
        header = _format_schema_comment(layout, directory.name, target) if directory.name in targets else ""
        for source in sorted(directory.iterdir()):
            yield target / source.name, header + source.read_text("utf-8")


def _add_composites(pack: str, layout: Layout, *, is_first_run: bool) -> None:
    """Append the composites of `pack` to a thresholds file that this run created; otherwise print them."""
    if not (source := _PACKAGE / "packs" / pack / "composites.yaml").exists():
        return
    if is_first_run:  # after the questions, without which the thresholds file would be invalid
        write_file(layout.thresholds, layout.thresholds.read_text("utf-8") + source.read_text("utf-8"))
    else:
        click.echo(
            f"To use the formula of the pack {pack}, add this to {layout.format_path(layout.thresholds)}:"
        )
        click.echo(source.read_text("utf-8"))


def _format_schema_comment(layout: Layout, name: str, directory: Path | None = None) -> str:
    relative = os.path.relpath(layout.schemas / f"{name}.json", directory or layout.thresholds.parent)
    return f"# yaml-language-server: $schema={Path(relative).as_posix()}\n"


def _render_thresholds(project: Project) -> str:
    """Return the thresholds file. Existing questions keep the default judge and remain gating."""
    if not project.rules.questions:
        engine, model = _select_judge()
        return (
            f"engine: {engine}\nmodel: {model}\n{_EMBEDDED_ADVISORY if engine == 'local' else _ALL_ADVISORY}"
        )
    engine, model = project.rules.thresholds.engine, resolve_model_pin(project.rules.thresholds)
    click.echo(f"Your questions gate with {model} at {engine}, and stay that way.")
    entries = (f"  {json.dumps(id)}: {{gate: true, on_hold: xfail}}\n" for id in project.rules.questions)
    return f"engine: {engine}\nmodel: {model}\n{_ALL_ADVISORY}questions:\n{''.join(entries)}"


def _select_judge() -> tuple[str, str]:
    """Return the engine and the model to pin."""
    for engine in (name for name, route in ROUTES.items() if route.alias):
        variable = f"{ROUTES[engine].prefix}_API_KEY"
        if not os.environ.get(variable, "").strip():
            continue
        try:
            model = _fetch_served_model(engine)
            click.echo(f"{variable} is set: pinned {model} at {engine}, the version that answered.")
        except InputError as error:
            model = ROUTES[engine].model
            click.echo(f"{variable} is set, but no version answered: {format_line(str(error))}")
            click.echo(f"Pinned {model} at {engine}, unchecked; run `pytest-jev doctor`.")
        return engine, model
    model = resolve_model_pin(Thresholds("local"))
    click.echo(f"No key is set: pinned the embedded model {model}. Its first run downloads it.")
    if not find_spec("onnxruntime"):
        click.echo(f"warning: {describe_missing_runtime('onnxruntime is not installed')}")
    return "local", model


def _fetch_served_model(engine: str) -> str:
    with closing(create_engine(Thresholds(engine, ROUTES[engine].alias, deadline=20))) as client:
        served = check_engine_health(client).reply.model
    if is_alias(served) or not re.fullmatch(r"\w[\w./:-]*\w", served):
        raise InputError("the reply names no version")
    return re.sub(r"-20\d{6}$", "", served)


def _add_workflows(project: Project, names: Sequence[str]) -> None:
    layout, engine = project.layout, project.rules.thresholds.engine
    directory = locate_project(layout.root)[1].removesuffix("/")
    for path, text in render_workflows(layout.root, names, engine):
        is_new = not path.exists()
        _create_file(layout, path, text)
        is_specific = directory and f'{directory}"' in text
        if is_specific and not is_new and directory not in path.read_text("utf-8", "replace"):
            click.echo(f"       it does not run the project in {directory}; add a job for that directory")
        if is_new and UNKNOWN_URL in text:
            click.echo(f"       there, replace {UNKNOWN_URL} with the URL that you install this plugin from")
        for variable in list_required_urls(engine):
            if is_new and variable in text:
                click.echo(
                    f"       {variable} is set here, so set it in CI too; until then the job sends nothing"
                )


def _print_next_steps(layout: Layout) -> None:
    directories = (layout.questions, layout.known_bad, layout.cases, layout.runs, layout.heads)
    prefix = "/" + locate_project(layout.root)[1].replace(" ", "\\ ")
    patterns = [f"{prefix}{layout.format_path(directory)}/" for directory in directories]
    patterns += [f"{prefix}{layout.format_path(layout.thresholds)}", "/.github/"]
    click.echo("\nA change's author can edit its gate, so have code owners review these. In CODEOWNERS:")
    for pattern in (*patterns, "conftest.py", f"{prefix}pyproject.toml", f"{prefix}pytest.ini"):
        click.echo(f"  {pattern:30} @your-team")
    click.echo("\nNext: run `pytest --jev-calibrate --jev-history 170` to fit a gate on your merged changes.")
    click.echo("To try the questions on the current change, run `pytest -m jev`.")
