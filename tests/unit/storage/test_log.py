"""Reading the log: the records of 0.1 decode, and an invalid line is skipped and named."""

import json
from pathlib import Path

import pytest

from pytest_jev.storage.log import Log, LogReader

STORED_LOG = Path(__file__).parents[2] / "stored/1/log.jsonl"
HEADER = {"version": 1, "id": "r-1", "run": "r", "time": "2027-01-04T05:31:36.357+00:00", "subject": "a"}
ROW = {"question": "q", "item": "", "state": "0" * 24, "verdict": "", "reason": ""}


def read_lines(directory, *lines):
    encoded = (line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines)
    (directory / "run.jsonl").write_bytes(b"\n".join(encoded))
    reader = LogReader([directory])
    return list(reader.read_records()), reader.errors


def test_released_record_is_rewritten_without_loss(tmp_path):
    log = Log(tmp_path)
    log.append(LogReader([STORED_LOG]).read_records())
    old, new = (
        [line.partition('"mode"')[2] for line in path.read_text().splitlines()]
        for path in (STORED_LOG, log.path)
    )
    assert old == new and len(old) == 2


def test_released_spreadsheet_and_revision_records_decode(tmp_path):
    export = HEADER | {"mode": "sheet", "bank": "", "results": [ROW | {"log": "r-0"}], "evidence": {"a": [1]}}
    revision = {"pass": 1, "before": 0.2, "after": None, "verdict": "held"}
    revised = HEADER | {"id": "r-2", "mode": "revise", "bank": "b", "results": [], "revision": revision}
    [first, second], errors = read_lines(tmp_path, export, revised)
    assert (first.results[0].log_id, first.evidence, second.revision.p_before, errors) == (
        "r-0",
        {"a": [1]},
        0.2,
        [],
    )


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"reason": "too large: about 9 tokens; send less, or have a person label it"}, True),
        ({"reason": "the engine refused it", "reason_code": "too_large"}, True),
        ({"reason": "the evidence `label` is missing"}, False),
    ],
)
def test_only_oversized_no_grade_needs_review(tmp_path, changes, expected):
    [record], _ = read_lines(
        tmp_path, HEADER | {"mode": "gate", "results": [ROW | {"verdict": "no grade"} | changes]}
    )
    assert record.results[0].needs_review is expected


@pytest.mark.parametrize(
    ("line", "error"),
    [
        (b'{"version":1,"id":', "truncated or invalid JSON"),
        (b"\xff\0", "truncated or invalid JSON"),
        (b'{"mode":"\xff"}', "truncated or invalid JSON"),
        (HEADER | {"mode": "gate", "results": []}, "duplicate record"),
        (HEADER | {"mode": "gate", "results": [ROW | {"p": 2}]}, "invalid record"),
        (HEADER | {"mode": "gate", "results": [], "time": ""}, "invalid record"),
        ({"version": 2, "results": "changed"}, "format version 2"),
    ],
)
def test_invalid_line_is_skipped_and_named(tmp_path, line, error):
    records, [message] = read_lines(tmp_path, HEADER | {"mode": "gate", "results": []}, line)
    assert (len(records), f"run.jsonl:2: {error}" in message) == (1, True)
