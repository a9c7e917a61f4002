"""Builds the proposed thresholds file: the current one, with its comments, and new thresholds and gates."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator

import yaml
from msgspec import Struct

from pytest_jev.core.serialization import encode_json, format_line
from pytest_jev.core.thresholds import Rules
from pytest_jev.parsers.yaml_nodes import Node, parse_yaml
from pytest_jev.storage.run_records import CalibrationRun, QuestionReport, Readiness

_HEADING = "# Proposed by calibration run {}. Only ready questions gate."
# Stored format: the comments that earlier proposals wrote into users' files. All others are preserved.
_GENERATED = re.compile(
    r"# (Proposed by calibration run .*|not ready: .*|\d{4}-.* (ones passed|ones failed|answered by code))"
)
_PLAIN_SCALAR = re.compile(r"(?i)(?!null$)\w[\w./@+-]*")


class _Entry(Struct, eq=False):
    """A mapping key, or a list element if `key` is None, with its children and comments."""

    key: str | None
    line: int = 0
    value: str = ""
    children: list[_Entry] = []
    leading_comments: list[str] = []
    trailing_comment: str = ""

    def ensure_setting(self, name: str) -> _Entry:
        """Like `ensure_child`, but ignores letter case, as the parser does for settings."""
        keys = (child.key for child in self.children if child.key and child.key.lower() == name)
        return self.ensure_child(next(keys, name))

    def ensure_child(self, key: str) -> _Entry:
        for child in self.children:
            if child.key == key:
                return child
        self.value = ""  # it may have been an explicit null
        self.children.append(_Entry(key))
        return self.children[-1]

    def set_value(self, value: str, comment: str = "") -> None:
        """Set `value`. A user's trailing comment moves above the entry, together with the old value."""
        if self.trailing_comment and (value != self.value or comment):
            self.leading_comments.append(self.format_old_value())
            self.trailing_comment = ""
        self.value = value
        if comment:
            self.trailing_comment = f"# {comment}"

    def format_old_value(self) -> str:
        return f"# was {self.key}: {self.value}  {self.trailing_comment}".rstrip()

    def iterate_descendants(self) -> Iterator[_Entry]:
        for child in self.children:
            yield child
            yield from child.iterate_descendants()

    def format_lines(self, indent: str = "") -> Iterator[str]:
        for child in self.children:
            yield from (indent + comment for comment in child.leading_comments)
            key = "-" if child.key is None else f"{_format_scalar(child.key)}:"
            yield (f"{indent}{key} {child.value}".rstrip() + f"  {child.trailing_comment}").rstrip()
            yield from child.format_lines(indent + "  ")


def build_proposal(current: str, rules: Rules, run: CalibrationRun, stale_ids: Collection[str]) -> str:
    """Return `current`, the text of the thresholds file, updated from `run`."""
    root = _build_entry(None, parse_yaml(current.encode(), "the thresholds file"))
    final_comments = _attach_comments(current, root)
    keys = {str(child.key).lower() for child in root.children}
    root.children[:0] = [_Entry(key) for key in ("engine", "model") if key not in keys]
    root.ensure_setting("engine").set_value(run.engine)
    root.ensure_setting("model").set_value(_format_scalar(run.model))
    for question in rules.questions.values():
        if question.expect is None and question.id not in stale_ids:
            continue
        entry = root.ensure_setting("composites" if question.weights else "questions").ensure_child(
            question.id
        )
        report = run.questions.get(question.id)
        if report and report.head:
            entry.ensure_setting("head").set_value(report.head)
        if report and report.readiness is Readiness.READY:
            _enable_gate(entry, report, run)
            continue
        reason = describe_readiness(report) if report else "no labels"
        entry.ensure_setting("gate").set_value("false", f"not ready: {format_line(reason, 300)}")
        if question.id in stale_ids:  # stale thresholds give no grade; the defaults give an advisory verdict
            _remove_thresholds(entry)
    return "\n".join([_HEADING.format(run.name), *root.format_lines(), *final_comments, ""])


def describe_readiness(report: QuestionReport) -> str:
    reasons = "; ".join(report.reasons)
    return f"{report.readiness}: {reasons}" if report.readiness else reasons


def _enable_gate(entry: _Entry, report: QuestionReport, run: CalibrationRun) -> None:
    metrics, date = report.metrics, run.time[:10]
    bad_kind = "injected" if report.injected_count == report.bad_count else "bad"
    basis = f"{date}, {format_line(run.model)}, {report.good_count + report.bad_count} cases"
    if metrics.agreement.total:
        basis += f", agreement {metrics.agreement.rate:.0%}"
    entry.ensure_setting("gate").set_value("true")
    if report.on_hold == "block":
        entry.ensure_setting("on_hold").set_value("block")
    for key, threshold, errors in (
        ("pass", report.thresholds.pass_threshold, f"{metrics.false_passes} {bad_kind} ones passed"),
        ("fail", report.thresholds.fail_threshold, f"{metrics.false_fails} good ones failed"),
    ):
        comment = f"{date}, answered by code" if report.type == "code" else f"{basis}, {errors}"
        entry.ensure_setting(key).set_value(f"{threshold:g}", comment)
    entry.ensure_setting("run").set_value(run.name)


def _remove_thresholds(entry: _Entry) -> None:
    for child in [each for each in entry.children if str(each.key).lower() in ("pass", "fail", "run")]:
        entry.children.remove(child)
        entry.ensure_setting("gate").leading_comments += [*child.leading_comments, child.format_old_value()]


def _build_entry(key: str | None, node: Node) -> _Entry:
    entry = _Entry(key, node.line)
    if isinstance(node.value, dict):
        entry.children = [_build_entry(name, child) for name, child in node.value.items()]
    elif isinstance(node.value, list):
        entry.children = [_build_entry(None, child) for child in node.value]
    else:
        entry.value = node.value if node.plain and "\n" not in node.value else encode_json(node.value)
    return entry


def _attach_comments(text: str, root: _Entry) -> list[str]:
    """Attach each comment to the entry on its line, or the next entry. Return those after the last."""
    entries, final_comments = list(root.iterate_descendants()), []
    line_numbers = [entry.line for entry in entries]
    for line_number, comment in _iterate_comments(text):
        index = bisect_left(line_numbers, line_number)
        if index == len(entries):
            final_comments.append(comment)
        elif line_numbers[index] == line_number:
            entries[index].trailing_comment = comment
        else:
            entries[index].leading_comments.append(comment)
    return final_comments


def _iterate_comments(text: str) -> Iterator[tuple[int, str]]:
    """PyYAML discards comments, but reports the span of each scalar; any other "#" starts a comment."""
    characters = list(text)
    for token in yaml.scan(text, Loader=yaml.CSafeLoader):
        if isinstance(token, yaml.ScalarToken) and token.start_mark and token.end_mark:
            span = slice(token.start_mark.index, token.end_mark.index)
            characters[span] = text[span].replace("#", " ")
    for line_number, line in enumerate("".join(characters).split("\n"), 1):
        comment = "".join(line.partition("#")[1:]).rstrip()
        if comment and not _GENERATED.fullmatch(comment):
            yield line_number, comment


def _format_scalar(text: str) -> str:
    return text if _PLAIN_SCALAR.fullmatch(text) else encode_json(text)
