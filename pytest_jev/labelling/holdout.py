"""Sets labelled cases aside as a holdout, which validates thresholds and is never fitted."""

import codecs
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from copy import replace
from pathlib import Path

from msgspec import Struct

from pytest_jev.core.cases import Case
from pytest_jev.core.change_identity import get_request_id
from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.judging.audit import hash_to_unit_interval
from pytest_jev.judging.label_index import IndexedLabel, LabelIndex
from pytest_jev.labelling.agreement import is_labelled_pass
from pytest_jev.parsers.cases import read_cases
from pytest_jev.parsers.project import Project
from pytest_jev.storage.filesystem import lock_file, read_file, write_file


class HoldoutSelection(Struct, frozen=True):
    cases: list[Case]  # to mark
    bad_count: int  # of the groups in the holdout afterwards; a pull request's cases are one group
    good_count: int
    group_count: int  # all that calibration can use
    shortfall: int  # groups that the share calls for, but that a calibration run has used


def select_holdout(
    project: Project, question_id: str, share: float, *, include_used: bool
) -> HoldoutSelection:
    """Select `share` of the good cases and of the bad ones by hash, counting the existing holdout."""
    groups: dict[str, list[IndexedLabel]] = defaultdict(list)
    for entry in LabelIndex(project).list_current(lambda label: question_id in ("", label.question)):
        case, label = entry.case, entry.label
        if case.subject.evidence and label.is_representative and label.question in project.rules.questions:
            groups[get_request_id(case.subject.id) or f"{case.location.path} {case.subject.id}"].append(entry)
    used = set() if include_used else _collect_used_keys(project)
    classes: dict[bool, list[list[IndexedLabel]]] = {True: [], False: []}
    for key in sorted(groups, key=hash_to_unit_interval):
        classes[all(is_labelled_pass(project, entry) for entry in groups[key])].append(groups[key])
    cases: dict[SourceLocation, Case] = {}
    counts, shortfall = {}, 0
    for is_good, members in classes.items():
        held_out = [group for group in members if any(entry.case.holdout for entry in group)]
        unused = [
            group
            for group in members
            if not any(
                e.case.holdout or e.key in used or (e.label.question, e.case.subject.id) in used
                for e in group
            )
        ]
        needed = max(0, round(share * len(members)) - len(held_out))
        held_out += unused[:needed]
        cases |= {e.case.location: e.case for group in held_out for e in group if not e.case.holdout}
        counts[is_good], shortfall = len(held_out), shortfall + max(0, needed - len(unused))
    return HoldoutSelection(list(cases.values()), counts[False], counts[True], len(groups), shortfall)


def mark_holdout(project: Project, cases: Sequence[Case]) -> None:
    """Add `holdout: true` to `cases` and keep the rest of each file. Nothing is written on an error."""
    lines_by_path: dict[str, set[int]] = defaultdict(set)
    for case in cases:
        lines_by_path[case.location.path].add(case.location.line)
    with lock_file(project.layout.store / "labels.lock"):
        contents: dict[Path, bytes] = {}
        for name, line_numbers in lines_by_path.items():
            path = project.layout.root / name
            contents[path] = _add_holdout_keys(read_file(path), name, line_numbers)
        for path, content in contents.items():
            write_file(path, content)


def _collect_used_keys(project: Project) -> set[tuple[str, str]]:
    """Return the question id with the evidence hash, and with the case id, of each row of every run."""
    return {
        (question_id, key)
        for run in project.runs.list_runs()
        for question_id, report in run.questions.items()
        for row in report.rows
        for key in (row.evidence_hash, row.case)
    }


def _add_holdout_keys(content: bytes, name: str, line_numbers: set[int]) -> bytes:
    """`line_numbers` are those on which the cases start."""
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    is_yaml = not name.lower().endswith(".jsonl")
    lines = content.removeprefix(bom).splitlines(keepends=True)
    for number in line_numbers:
        line = lines[number - 1]
        if line.lstrip().startswith(b"{"):
            marked, count = re.subn(rb'(?<!\\)("holdout"\s*:\s*)false', rb"\1true", line)
            lines[number - 1] = marked if count else line.replace(b"{", b'{"holdout": true, ', 1)
        elif is_yaml and not re.search(rb"^holdout\s*:", content, re.M):
            indent, ending = line[: -len(line.lstrip())], line[len(line.rstrip(b"\r\n")) :]
            lines[number - 1] = indent + b"holdout: true" + ending + line
        else:
            lines = [re.sub(rb"^(holdout\s*:\s*)\w+", rb"\1true", each) for each in lines]
    edited = bom + b"".join(lines)
    expected = [
        replace(case, holdout=case.holdout or case.location.line in line_numbers)
        for case in read_cases(content, name)
    ]
    with suppress(InputError):
        if list(read_cases(edited, name)) == expected:
            return edited
    raise InputError(f'cannot add "holdout: true" to {name}; add it yourself, and run this command again')
