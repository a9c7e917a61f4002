"""Requests overlap collection and reporting, but only those of items that are certain to run."""

import threading

import pytest
from support.questions import write_bank


class EventWaiter:
    """A plugin that waits for `event` at the first item, and records for each item whether it occurred."""

    def __init__(self):
        self.event, self.results = threading.Event(), []

    def pytest_itemcollected(self):
        self.results.append(self.results[-1] if self.results else self.event.wait(20))


@pytest.mark.parametrize("args", [("-m", "jev"), ("questions",), ("--jev",)])
def test_request_starts_before_items_are_collected(project, server, args):
    waiter = EventWaiter()
    server.answer = lambda *_: waiter.event.set() or 0.97
    write_bank(project, 3).pytester.runpytest_inprocess(*args, plugins=[waiter]).assert_outcomes(passed=6)
    assert (waiter.results, len(server.requests)) == ([True] * 6, 3)


def test_item_is_reported_while_later_request_is_in_flight(project, server):
    reported = threading.Event()

    class Listener:
        def pytest_runtest_logreport(self):
            reported.set()

    server.answer = lambda _, __, evidence: float(evidence["text"] == "record 0" or reported.wait(20))
    result = write_bank(project, 2).pytester.runpytest_inprocess("-m", "jev", plugins=[Listener()])
    result.assert_outcomes(passed=4)


@pytest.mark.parametrize(
    ("args", "files", "request_count"),
    [
        (("-m", "jev", "-k", "r1"), {}, 1),
        (("questions/change.yaml::odd[r1]",), {}, 1),
        (("-m", "jev", "--deselect=questions/change.yaml"), {}, 0),
        (("-m", "jev and not jev"), {}, 0),
        (("questions", "-m", "slow"), {}, 0),
        (("-m", "jev", "--collect-only"), {}, 0),
        (
            ("-m", "jev"),
            {"tests/z/conftest.py": "def pytest_collection_modifyitems(items): items.clear()"},
            0,
        ),
        (("--jev",), {"tests/test_z.py": "def test_one(): assert False"}, 0),
        (("--jev",), {"tests/test_z.py": "import missing_module"}, 0),
        (("-m", "jev", "-x"), {"tests/test_z.py": "def test_one(jev): assert False"}, 0),
    ],
)
def test_item_that_does_not_run_sends_no_request(project, server, args, files, request_count):
    for name, content in files.items():
        project.write(name, content)
    write_bank(project, 3).pytest(*args)
    # A run that starts a request creates the store first, even if it ends before the request arrives.
    assert (len(server.requests), (project.path / ".jev").exists()) == (request_count, request_count > 0)
