"""Options, markers and the fixture. Every pytest run loads this module, so it imports the rest lazily."""

import sys
from collections.abc import Generator, Mapping, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import pytest

from pytest_jev.settings import BUDGET_DIRECTORY, ENGINES, EVIDENCE_LISTENERS, MAX_COST, PATHS

if TYPE_CHECKING:
    from pytest_jev.api import AsyncJev, Jev

_USES_FIXTURE = pytest.StashKey[bool]()
_FLAGS = {
    "--jev": "run the ordinary tests, then the judged ones unless an ordinary test failed",
    "--jev-shadow": "like --jev, but always ask and log, and let no verdict or outage block",
    "--jev-calibrate": "judge the labelled cases, and propose each question's thresholds",
    "--jev-changed": "of a bank, judge only the records that the change touches",
    "--jev-staged": "judge the index, not the working tree",
    "--jev-dry-run": "show each request and its cost, and send nothing",
    "--jev-no-cache": "neither read nor write cached answers",
    "--jev-no-locate": "send no further requests to find the lines that a fail or a hold is about",
    "--jev-offline": "use cached answers only",
}
_VALUE_OPTIONS: Mapping[str, dict[str, Any]] = {
    "--jev-base": {"metavar": "REF", "help": "judge the commits since the merge base with REF"},
    "--jev-head": {"metavar": "REF", "help": "judge up to REF, not the working tree"},
    "--jev-title": {"metavar": "TEXT", "help": "the change's title"},
    "--jev-description": {"metavar": "TEXT", "help": "the change's description"},
    "--jev-change": {"metavar": "CASE.yaml", "help": "judge the change written in this file"},
    "--jev-thresholds": {"metavar": "FILE", "help": "use another thresholds file"},
    "--jev-sarif": {"metavar": "FILE", "help": "write the findings as SARIF"},
    "--jev-codequality": {"metavar": "FILE", "help": "write the findings as a GitLab Code Quality report"},
    "--jev-engine": {"choices": ENGINES, "help": "use another engine"},
    "--jev-model": {"metavar": "NAME", "help": "use another model"},
    "--jev-repeats": {
        "metavar": "N",
        "type": int,
        "help": "ask N times, and hold what the repeats disagree on",
    },
    "--jev-history": {
        "metavar": "N",
        "type": int,
        "help": "calibrate on the last N merged changes, and on flaws injected into them",
    },
    "--jev-max-cost": {
        "metavar": "USD",
        "type": float,
        "default": MAX_COST,
        "help": "the run's cost cap",
    },
}
_MARKERS = (
    "jev: judged by a model; select with -m jev",
    "jev_prose: a judged question that reads the change's title or description",
    "known_bad: a case that the judge must fail; select with -m known_bad",
)


class Hooks:
    @pytest.hookspec
    def pytest_jev_evidence(
        self, config: pytest.Config, evidence: Mapping[str, Any]
    ) -> Mapping[str, Any] | None:
        """Return more evidence about the change, by name. Implement it in the root conftest.py."""


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(Hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("jev", "judged checks")
    for flag, text in _FLAGS.items():
        group.addoption(flag, action="store_true", help=text)
    for flag, settings in _VALUE_OPTIONS.items():
        group.addoption(flag, **settings)
    for key, (default, text) in PATHS.items():
        parser.addini(key, text, default=default)


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    EVIDENCE_LISTENERS.append(partial(_record_evidence, config))
    config.add_cleanup(partial(EVIDENCE_LISTENERS.remove, EVIDENCE_LISTENERS[-1]))
    if getattr(config.option, "dist", "no") != "no" and not hasattr(config, "workerinput"):
        config.pluginmanager.register(_BudgetDirectory(config))
    if _may_judge(config):
        _disable_assert_rewriting(config)
        from pytest_jev.runner.selection import select_judged_paths

        if selection := select_judged_paths(config):
            from pytest_jev.runner.session import register_runner

            register_runner(config, selection)
    if getattr(config.option, "dist", "no") != "no":
        config.pluginmanager.register(_FixtureReportListener(config))


@pytest.hookimpl(wrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Generator[None]:
    """Record whether the test being parametrized uses the fixture: the next hook is not given the test."""
    metafunc.config.stash[_USES_FIXTURE] = "jev" in metafunc.fixturenames
    return (yield)


def pytest_make_parametrize_id(config: pytest.Config, val: object) -> str | None:
    if not (isinstance(val, str | bytes) and config.stash.get(_USES_FIXTURE, False)):
        return None
    _disable_assert_rewriting(config)
    from pytest_jev.runner.redaction import mask_parameter_id

    return mask_parameter_id(val)


def pytest_itemcollected(item: pytest.Item) -> None:
    if "jev" in getattr(item, "fixturenames", ()):
        item.add_marker("jev")


@pytest.fixture
def jev(request: pytest.FixtureRequest) -> Jev:
    """Judge claims about a text or an object: `jev.check(reply, polite="Is `text` polite?")`."""
    _disable_assert_rewriting(request.config)
    from pytest_jev.runner.fixture import create_fixture

    return create_fixture(request)


@pytest.fixture
def async_jev(jev: Jev) -> AsyncJev:
    """The `jev` fixture for async tests: `await async_jev.check(reply, polite="Is `text` polite?")`."""
    from pytest_jev.runner.fixture import AsyncFixture

    return AsyncFixture(jev)


def _record_evidence(config: pytest.Config, evidence: object) -> None:
    from pytest_jev.runner.redaction import ReportMasker

    ReportMasker.get_instance(config).evidence.append(evidence)


def _may_judge(config: pytest.Config) -> bool:
    """Return whether the run may judge anything. `runner.selection` decides."""
    option = config.option
    if option.jev or option.jev_shadow or option.jev_calibrate or option.jev_dry_run:
        return True
    if option.jev_change or option.jev_staged or option.jev_history is not None:
        return True
    directory_names = (PurePath(config.getini(key)).name for key in ("jev_questions", "jev_known_bad"))
    words = " ".join([option.markexpr, *config.args])
    return any(word in words for word in ("jev", "known_bad", ".yaml", ".yml", *directory_names))


def _disable_assert_rewriting(config: pytest.Config) -> None:
    """pytest recompiles a plugin's modules to rewrite their asserts, which costs each fresh CI job 0.1 s."""
    if _PlainFinder not in sys.meta_path:
        sys.meta_path.insert(0, _PlainFinder)
        config.add_cleanup(lambda: sys.meta_path.remove(_PlainFinder))


class _PlainFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_jev.") else None


class _BudgetDirectory:
    """Gives xdist's controller and workers one temporary directory, which holds the run's total cost."""

    def __init__(self, config: pytest.Config) -> None:
        import tempfile

        self._directory = tempfile.TemporaryDirectory(prefix="jev-budget-", ignore_cleanup_errors=True)
        config.add_cleanup(self._directory.cleanup)
        setattr(config.option, BUDGET_DIRECTORY, self._directory.name)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[BUDGET_DIRECTORY] = self._directory.name


class _FixtureReportListener:
    """In a plain run under xdist, only a worker's report tells the controller that the fixture was used."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "jev"):
            from pytest_jev.runner.summary import Summary

            self._config.pluginmanager.unregister(self)
            if not hasattr(self._config, "workerinput") and Summary.KEY not in self._config.stash:
                Summary.get_instance(self._config).pytest_runtest_logreport(report)
