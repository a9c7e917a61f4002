"""Masks the ids and failure output of tests that use the Python API, which show the judged values."""

import dataclasses
import threading
from collections.abc import Callable, Generator
from typing import cast

import pytest

from pytest_jev.core.serialization import JsonObject
from pytest_jev.core.subjects import Subject
from pytest_jev.engines.factory import list_api_keys
from pytest_jev.judging.masking import Masker

_REGISTRATION_LOCK = threading.Lock()  # `AsyncJev` asks from several threads


class ReportMasker:
    """Masks the report of a test that uses the fixture, or that has passed a subject to a `Jev`."""

    _KEY = pytest.StashKey["ReportMasker"]()

    def __init__(self) -> None:
        self.evidence: list[object] = []  # unmasked, of each subject of the running test

    @classmethod
    def get_instance(cls, config: pytest.Config) -> ReportMasker:
        with _REGISTRATION_LOCK:
            if cls._KEY not in config.stash:
                config.stash[cls._KEY] = cls()
                config.pluginmanager.register(config.stash[cls._KEY], "jev-report-masker")
        return config.stash[cls._KEY]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        is_judged = self.evidence or "jev" in getattr(item, "fixturenames", ())
        if is_judged and (report.longrepr or report.sections):
            masker = Masker(list_api_keys())
            for evidence in self.evidence:
                masker.mask_subject(Subject("", cast(JsonObject, evidence)))
            report.longrepr = _mask_strings(report.longrepr, masker.mask_output)
            report.sections = _mask_strings(report.sections, masker.mask_output)
        if report.when == "teardown":
            self.evidence.clear()
        return report


def mask_parameter_id(value: str | bytes) -> str | None:
    """Return the id of a parameter that contains a secret, or None to keep pytest's own."""
    masker = Masker(list_api_keys())
    masked = masker.mask_subject(Subject("", {"id": value})).evidence["id"]
    return str(masked).encode("unicode_escape").decode() if masker.found_secrets else None


def _mask_strings[T](value: T, mask: Callable[[str], str]) -> T:
    """Mask every string in `value`. pytest's traceback representations are nested dataclasses."""
    if isinstance(value, str):
        return cast(T, mask(value))
    if isinstance(value, list | tuple):
        return cast(T, type(value)(_mask_strings(each, mask) for each in value))
    if dataclasses.is_dataclass(value):
        for name, each in vars(value).items():
            if name not in ("path", "style"):
                setattr(value, name, _mask_strings(each, mask))
    return value
