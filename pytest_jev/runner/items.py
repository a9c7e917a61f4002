"""The pytest nodes of a judged run. An item does no work: its report is rewritten with its outcome."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pytest

from pytest_jev.gate.item_specs import ItemSpec


class JudgedFile(pytest.File):
    build_specs: Callable[[], Iterable[ItemSpec]]
    is_deferred = False  # whether the runner creates the items, after it has started their requests

    def collect(self) -> Iterable[pytest.Item]:
        return () if self.is_deferred else self.create_items()

    def create_items(self) -> Iterator[JudgedItem]:
        relative_path = ""
        for spec in self.build_specs():
            # As a string, the id is parsed into a name and parameters, as it is when --lf reads its cache.
            item = JudgedItem.from_parent(self, name=spec.name, nodeid=f"{self.nodeid}::{spec.name}")
            item.spec = spec
            relative_path = relative_path or item.location[0]
            item.location = relative_path, spec.line - 1, spec.name
            if spec.reads_prose:
                item.add_marker("jev_prose")
            yield item


class JudgedItem(pytest.Item):
    spec: ItemSpec

    def runtest(self) -> None:
        """Do nothing. A gating item that gets no outcome makes the run exit with no grade."""

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.spec.line - 1, self.name


def list_judged_items(items: Iterable[pytest.Item]) -> list[JudgedItem]:
    return [item for item in items if isinstance(item, JudgedItem)]
