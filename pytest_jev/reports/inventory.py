"""Lists the checks of a suite and their durations, from JUnit reports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

from msgspec import Struct, field

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.serialization import format_count, format_line

KINDS = ("deterministic", "judged")
# Maven writes 1,234.5. A comma without a later point is ambiguous.
_SECONDS = re.compile(r"\d{1,3}(,\d{3})+\.\d+|(\d{1,15}\.?\d*|\.\d+)([eE][-+]?\d\d?)?")


class Check(Struct, frozen=True):
    name: str
    kind: str
    seconds: float


class Total(Struct, frozen=True):
    check_count: int = field(name="checks")
    seconds: float


class Inventory(Struct, frozen=True):
    checks: list[Check]  # slowest first
    totals: dict[str, Total]  # by kind


def build_inventory(report_paths: Sequence[Path], judged_patterns: Sequence[str]) -> Inventory:
    paths = {path.resolve(): path for path in report_paths}.values()
    checks = [check for path in paths for check in _read_checks(path, judged_patterns)]
    checks.sort(key=lambda check: (-check.seconds, check.name))
    times = {kind: [check.seconds for check in checks if check.kind == kind] for kind in KINDS}
    return Inventory(checks, {kind: Total(len(each), round(sum(each), 3)) for kind, each in times.items()})


def matches_pattern(name: str, pattern: str) -> bool:
    """Match a glob, ignoring case. Brackets are literal, as they are in a test's name."""
    return fnmatchcase(name.lower(), pattern.lower().replace("[", "[[]"))


def format_inventories(inventories: Mapping[str, Inventory]) -> Iterator[str]:
    is_comparison = len(inventories) > 1
    for title, inventory in inventories.items():
        if is_comparison:
            yield f"{title}:"
        yield from (f"{check.seconds:10.3f} s  {check.kind:13}  {check.name}" for check in inventory.checks)
    for title, inventory in inventories.items():
        totals = (
            f"{format_count(total.check_count, f'{kind} check')} in {total.seconds:,.2f} s"
            for kind, total in inventory.totals.items()
        )
        yield f"{title if is_comparison else 'total'}: {', '.join(totals)}"


def _read_checks(path: Path, judged_patterns: Sequence[str]) -> Iterator[Check]:
    for case in _parse_report(path).iterfind(".//{*}testcase"):
        name = format_line("::".join(filter(None, (case.get("classname"), case.get("name")))))
        is_marked = any(each.get("name", "").startswith("jev_") for each in case.iterfind(".//{*}property"))
        is_judged = is_marked or any(matches_pattern(name, pattern) for pattern in judged_patterns)
        seconds = case.get("time", "").strip() or "0"
        if not _SECONDS.fullmatch(seconds):
            raise InputError(
                f'{path}: the time of {name} is "{format_line(seconds, 20)}"; write seconds as 1.5'
            )
        yield Check(name, KINDS[is_judged], float(seconds.replace(",", "")))


def _parse_report(path: Path) -> ElementTree.Element:
    fix = "write one with pytest --junitxml=FILE"
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # the last two: an unknown encoding
        location = SourceLocation(str(path), getattr(error, "position", [1])[0])
        raise InputError(f"this is not an XML report ({error}); {fix}", location) from None
    if root.tag.rpartition("}")[2] not in ("testsuites", "testsuite"):
        raise InputError(f"this is not a JUnit report; {fix}", SourceLocation(str(path)))
    return root
