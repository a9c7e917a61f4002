"""Builds the project, the budget and the run's options from pytest's configuration."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from pytest_jev.core.errors import InputError
from pytest_jev.gate.options import RunOptions, open_project
from pytest_jev.judging.workers import Worker
from pytest_jev.parsers.project import Project
from pytest_jev.runner.outputs import list_output_paths
from pytest_jev.runner.selection import find_layout
from pytest_jev.settings import BUDGET_DIRECTORY
from pytest_jev.sources.commit_range import RangeOptions
from pytest_jev.storage.budget import Budget

_PROJECT = pytest.StashKey[Project]()
WORKERS = pytest.StashKey[list[Worker]]()  # on xdist's controller, once the ordinary tests have run
_BUDGET = pytest.StashKey[Budget]()


def is_xdist_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def get_project(config: pytest.Config) -> Project:
    if _PROJECT not in config.stash:
        option = config.option
        thresholds = config.invocation_params.dir / option.jev_thresholds if option.jev_thresholds else None
        config.stash[_PROJECT] = open_project(
            find_layout(config), thresholds, option.jev_engine or "", option.jev_model or ""
        )
    return config.stash[_PROJECT]


def get_budget(config: pytest.Config) -> Budget:
    """Return the run's budget. Under xdist, `plugin` gives every process the same directory."""
    if _BUDGET not in config.stash:
        shared = getattr(config, "workerinput", vars(config.option)).get(BUDGET_DIRECTORY)
        config.stash[_BUDGET] = Budget(config.option.jev_max_cost, directory=Path(shared) if shared else None)
    return config.stash[_BUDGET]


def build_run_options(config: pytest.Config) -> RunOptions:
    option = config.option
    return RunOptions(
        range=RangeOptions(
            option.jev_base or "",
            option.jev_head or "",
            option.jev_title,
            option.jev_description,
            staged=option.jev_staged,
            outputs=list_output_paths(config),
        ),
        change_file=config.invocation_params.dir / option.jev_change if option.jev_change else None,
        changed_records_only=option.jev_changed,
        shadow=option.jev_shadow,
        dry_run=option.jev_dry_run,
        no_cache=option.jev_no_cache,
        no_locate=option.jev_no_locate,
        offline=option.jev_offline,
        repeats=option.jev_repeats,
        budget=get_budget(config),
        verbosity=config.get_verbosity(),
        workers=config.stash.get(WORKERS, ()),
    )


@contextmanager
def convert_input_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
