"""Ready-made functions for `type: code` questions: the counts, formats and dates that no model is asked.

Each is called with the evidence that its question names, then the question's `args`. On invalid input it
raises an exception, which is no grade. The public names are a stored format: `call` is in the fingerprint.
"""

import ast
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, count
from string import ascii_uppercase

from pytest_jev.core.diffs import FileDiff, parse_diff
from pytest_jev.core.questions import match_option
from pytest_jev.core.serialization import JsonValue, format_value

type Evidence = Mapping[str, JsonValue]

# A whole number standing alone: no part of a name, a decimal, a version or a date.
_INTEGER = re.compile(r"(?<![\w.])(?<!\d-)\d+(?:[_,]\d{3})*(?!\w|[.-]\d)")
_COUNTING_WORDS = frozenset(
    {"attempts", "count", "len", "length", "limit", "max", "min", "num", "retries", "size", "total"}
)
# The strftime codes that give padded digits, ranked from the year down. Text sorts if it keeps this order.
_DATE_UNITS = {
    code: rank for rank, codes in enumerate(["YyG", "mVUW", "dju", "H", "M", "Ss", "f"]) for code in codes
}
_MAX_LINE_LENGTH = 1000  # anything longer is generated


def has_option_count(evidence: Evidence, *, counts: int | Sequence[int], field: str = "options") -> bool:
    """Whether the number of options is one of `counts`. Blank ones, as in a spare column, are ignored."""
    allowed = counts if isinstance(counts, Sequence) else [counts]
    return len(_read_options(evidence, field)) in map(int, allowed)


def repeats_option(evidence: Evidence, *, field: str = "options") -> bool:
    """Whether two options differ only in spacing. Letter case counts: Co is cobalt and CO is a gas."""
    texts = [" ".join(text.split()) for text in _read_options(evidence, field).values()]
    return len(set(texts)) < len(texts)


def key_is_option(evidence: Evidence, *, key: str = "answer", field: str = "options") -> bool:
    """Whether the key, or each of a list of keys, is an option's letter."""
    letters = tuple(_read_options(evidence, field))
    value = _get_field(evidence, key)
    keys = value if isinstance(value, list) else [value]
    return bool(keys) and all(match_option(each, letters) is not None for each in keys)


def contains_words(evidence: Evidence, *, words: str | Sequence[str]) -> bool:
    """Whether any of the evidence has one of the words or phrases, whole, in any letter case."""
    phrases = [format_value(word).split() for word in ([words] if isinstance(words, str) else words)]
    if not phrases or not all(phrases):
        raise ValueError("`words` is empty, or has an empty entry")
    alternatives = "|".join(r"\s+".join(map(re.escape, phrase)) for phrase in phrases)
    return any(
        re.search(rf"(?<!\w)(?:{alternatives})(?!\w)", text, re.I) for text in _iterate_texts(evidence)
    )


def contains_pattern(evidence: Evidence, *, pattern: str) -> bool:
    """Whether the regular expression is found in any of the evidence."""
    return any(re.search(pattern, text) for text in _iterate_texts(evidence))


def adds_line(evidence: Evidence, *, pattern: str) -> bool:
    """Whether the regular expression is found in a line that the diff adds."""
    return any(re.search(pattern, line) for file in _parse_files(evidence) for line in _list_lines(file, "+"))


def has_unsourced_number(evidence: Evidence, *, field: str = "body", source: str = "source") -> bool:
    """Whether the text has a number, in digits, that its source lacks. A list's numbering is ignored."""
    text = re.sub(r"(?m)^\s*\d{1,2}[.)] ", "", "\n".join(_iterate_texts(_get_field(evidence, field))))
    return bool(
        _extract_numbers(text) - _extract_numbers("\n".join(_iterate_texts(_get_field(evidence, source))))
    )


def moves_count(evidence: Evidence) -> bool:
    """Whether the diff changes a count or a limit to a number that the rest of the evidence never gives.

    A count is a whole number on a line with a word such as `len`, `count` or `max`. It has moved when a
    file loses that line and gains the same line with another number.
    """
    prose = "\n".join(_iterate_texts({name: value for name, value in evidence.items() if name != "diff"}))
    stated_numbers = _extract_numbers(prose)
    return any(
        number not in stated_numbers
        for file in _parse_files(evidence)
        for number in _find_changed_counts(file)
    )


def misorders_dates(evidence: Evidence) -> bool:
    """Whether the diff adds Python that orders dates as text, in a format that does not sort by time.

    As text, 02/01/2027 comes before 31/12/2026. Names are followed within the lines that the diff shows.
    """
    files = (file for file in _parse_files(evidence) if file.paths and file.paths[-1].endswith(".py"))
    return any(_compares_unsortable_dates(file) for file in files if "strftime" in file.body)


def _get_field(evidence: Evidence, name: str) -> JsonValue:
    if name not in evidence:
        raise LookupError(f"it was not given `{name}`; name `{name}` in the question, in backticks")
    return evidence[name]


def _parse_files(evidence: Evidence) -> list[FileDiff]:
    return parse_diff(format_value(_get_field(evidence, "diff")))


def _read_options(evidence: Evidence, field: str) -> dict[str, str]:
    value = _get_field(evidence, field)
    if not isinstance(value, dict | list):
        raise TypeError(f"`{field}` is a single value, not a list or a mapping of options")
    if isinstance(value, list):
        value = dict(zip(chain(ascii_uppercase, map(str, count(27))), value, strict=False))
    texts = {letter: "" if text is None else format_value(text) for letter, text in value.items()}
    return {letter: text for letter, text in texts.items() if text.strip()}


def _iterate_texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _iterate_texts(each)
    elif value is not None:
        yield format_value(value)


def _extract_numbers(text: str) -> set[Decimal]:
    return {_parse_number(digits) for digits in re.findall(r"\d+(?:[,_]\d{3}(?!\d))*(?:\.\d+)?", text)}


def _parse_number(digits: str) -> Decimal:
    return Decimal(re.sub("[,_]", "", digits))


def _list_lines(file: FileDiff, sign: str) -> list[str]:
    return [line[1:].rstrip("\r") for line in file.body.split("\n") if line.startswith(sign)]


def _find_changed_counts(file: FileDiff) -> Iterator[Decimal]:
    """Yield the changed numbers in the counting lines of `file`. A line that only moved has none."""
    removed, added = (
        [line.strip() for line in _list_lines(file, sign) if _has_counting_word(line)] for sign in "-+"
    )
    unchanged = set(removed) & set(added)
    removed_by_shape: dict[str, deque[str]] = defaultdict(deque)
    for line in removed:
        if line not in unchanged:
            removed_by_shape[_INTEGER.sub("0", line)].append(line)
    for line in added:
        if line not in unchanged and (candidates := removed_by_shape[_INTEGER.sub("0", line)]):
            before, after = (
                map(_parse_number, _INTEGER.findall(each)) for each in (candidates.popleft(), line)
            )
            yield from (new for old, new in zip(before, after, strict=True) if new != old)


def _has_counting_word(line: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", line)
    return not _COUNTING_WORDS.isdisjoint(map(str.lower, words))


def _compares_unsortable_dates(file: FileDiff) -> bool:
    unsortable: set[str] = set()  # names bound to dates in a format that does not sort
    for line in file.body.split("\n"):
        if not line.startswith(("+", " ")):
            continue
        for node in _parse_line(line[1:]):
            if isinstance(node, ast.Compare) and line.startswith("+"):
                ordered = any(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in node.ops)
                if ordered and any(
                    _is_unsortable_date(side, unsortable) for side in [node.left, *node.comparators]
                ):
                    return True
            elif isinstance(node, ast.Assign):
                names = set(map(ast.unparse, node.targets))
                if _is_unsortable_date(node.value, unsortable):
                    unsortable |= names
                else:
                    unsortable -= names
    return False


def _parse_line(line: str) -> Iterator[ast.AST]:
    """Parse one `line` of a diff, without its leading keyword and trailing colon, and walk its nodes."""
    if len(line) > _MAX_LINE_LENGTH:
        return iter(())
    code = re.sub(r"^(?:if|elif|while|and|or)\b\s*|:\s*(?:#.*)?$", "", line.strip())
    try:
        return ast.walk(ast.parse(code))
    except SyntaxError, ValueError, RecursionError:
        return iter(())


def _is_unsortable_date(value: ast.expr, names: set[str]) -> bool:
    match value:
        case ast.Call(func=ast.Attribute(attr="strftime"), args=[ast.Constant(value=str(date_format)), *_]):
            codes = re.findall(r"%(-?.)", date_format.replace("%F", "%Y%m%d").replace("%T", "%H%M%S"))
            units = [_DATE_UNITS.get(code, -1) for code in codes if code not in "%zZ"]
            return -1 in units or units != sorted(units)
        case ast.Name() | ast.Attribute():
            return ast.unparse(value) in names
    return False
