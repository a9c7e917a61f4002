"""Finds high-entropy literals: strings that no name or vendor prefix identifies as secrets.

Shannon entropy does not separate a 20-character key from a 20-character identifier, since few characters
repeat in either. The measure here is the share of adjacent character pairs that identifiers rarely contain.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from string import ascii_letters, digits

from pytest_jev.core.scanning import RunFinder, compile_lazily

type SecretSpan = tuple[int, int, str]  # start, end and kind

KIND = "high-entropy"  # stored format: part of a placeholder
_SAMPLE_LENGTH = 96  # characters of a literal that are scored
_CONTEXT_LENGTH = 80  # characters before a literal that can identify it as public

# The 250 most frequent letter pairs among the words of Python's standard library (93% of all pairs), and
# those of common abbreviations. Each entry is a letter and its successors.
_SUCCESSORS = """
    a:bcdfgiklmnprstuvwxy b:aeijlorsuy c:acehiklorstuy d:abdeilorsu e:abcdefgilmnopqrstvwxy f:aefilortuy
    g:aeghilnorsu h:aeiort i:abcdefglmnoprstvxz j:aeos k:eis l:adeflilostuy m:abeilmopsu n:acdefgiklnostuvy
    o:abcdfgiklmnoprstuvwx p:aehiloprstuy q:lu r:acdefgiklmnoprstuvy s:acehikloqpstuy t:acehilmoprstuy
    u:abcefgilmnprst v:aeio w:aehior x:ept y:nps z:e
"""
_COMMON_PAIRS = frozenset(
    pair
    for entry in _SUCCESSORS.split()
    for second in entry[2:]
    for pair in [(entry[0], second), (entry[0].upper(), second), (entry[0].upper(), second.upper())]
) | {(first, second) for first in "0123456789" for second in "0123456789"}

_LONG_WORDS = RunFinder(f"{ascii_letters}{digits}_+/~-", 16)
_CANDIDATE = compile_lazily(r"[A-Za-z0-9][\w+/~-]{15,}+={0,2}", re.A)
_ESCAPE = compile_lazily(r"\\[nrt]|%[0-9][0-9A-Fa-f]")
_SEGMENT = compile_lazily(r"[A-Za-z0-9]++")
_LONG_SEGMENT = compile_lazily(r"[A-Za-z0-9]{9}")
_IDENTIFIER = compile_lazily(  # or a path: words in snake case or camel case
    r"[a-z]{0,15}+(?:[A-Z][a-z]{2,15}+|[_/-]++[a-z]{0,15}+|(?:ID|URL|API|Id|By|To|Of)(?![a-z]))++"
    r"|_*+[A-Z]{1,15}+(?:_++[A-Z]{0,15}+)++"
)
_WORDS = compile_lazily(r"(?:[A-Z]?[a-z]{2,20}+|[A-Z]{2,12}+(?![a-z])|[_/-]|\d{1,4}+(?![A-Za-z0-9]))++")
_URL_SEGMENT = compile_lazily(r"[^/]{20,}")
_HEX = compile_lazily(r"(?:0x)?([0-9a-f]++|[0-9A-F]++)")
_PREFIXED_HEX = compile_lazily(
    r"([A-Za-z]{2,10}(?:[_-][a-z\d]{1,8}){0,2}[_-]|[A-Za-z]{0,5}[g-wyzG-Z])[0-9a-f]{32,}"
)
_DIGEST_LENGTHS = frozenset({32, 40, 56, 64, 96, 128})  # MD5, SHA-1 and SHA-2, in hexadecimal digits
_UUID = compile_lazily(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_ALPHABET = compile_lazily(r"abcdef|ABCDEF|[bB][cC][dD][fF][gG][hH]|123456|qwerty")
_DIGEST_PREFIX = compile_lazily(r"(?:sha\d{1,3}|md5|blake\w{0,3}|commit|rev|cache|build|id)[_-]", re.I)
_SVG_PATH = compile_lazily(r"(?i)[mlhvcsqtaz]?(?:[\d-]++[mlhvcsqtaz]{0,2}+)++")
_PATH = compile_lazily(r"(?:^|/)[a-z_-]{3,}+/(?:.*/)?[a-z_-]{3,}+(?:/|$)|^[a-z_-]{3,}+/")
_DOTTED_PREFIX = compile_lazily(r"(?<=[\"'`=])(?:[\w-]++\.)++$", re.A)
_DOTTED_SUFFIX = compile_lazily(r"(?:\.(?=[A-Za-z_-]*+\d)[\w-]{6,200}+){1,3}", re.A)
_EXTENSION = compile_lazily(r"(?:\.[a-z][a-z0-9]{0,4}){1,3}(?![\w.-])")
_PUBLIC_NAME = r"""
    (?i: hash|sha-?\d{0,3}|md5|integrity|checksum|digest|commit|revision|etag|fingerprint|thumbprint
       | pub(?:lic|lishable)?[_-]?key|cursor|boundary|uuid|guid|nonce )[sS]?
    | (?<![A-Za-z])(?:ids?|IDS?|rev|ref|h1|d) | (?<=[a-z])I[dD]s?
"""
_PUBLIC_FIELD = compile_lazily(rf"(?:{_PUBLIC_NAME} | ^files )$", re.X)
_PUBLIC_CONTEXT = compile_lazily(
    rf"""(?: (?:{_PUBLIC_NAME}) \\?["'`]?\]? [ ]{{0,9}} [=:(]?=? [ ]{{0,9}} [bu]?\\?["'`]? [+/_-]*
        | ;base64,[+/]* | (?:ssh-[a-z0-9]+|nistp\d+)[ ] | [ ]d=["'][^"']* )$""",
    re.X,
)
_URL_CONTEXT = compile_lazily(r"://[^\s\"'<>()?#]*$")
_PUBLIC_URL = compile_lazily(
    r"://(?:[\w.-]*\.)?(?:google|youtube|github|githubusercontent|twitter)\.com/|#\S*$"
)
_PUBLIC_BLOCK = compile_lazily(
    r"-----BEGIN [A-Z0-9 ]{0,30}(?:CERTIFICATE|PUBLIC KEY|SIGNATURE)[A-Z ]{0,10}-----"
    r"""(?:[\w\s+/=\\"',:]|-(?!-))*+"""
)


def is_high_entropy(text: str) -> bool:
    """Return whether the characters of `text` follow each other as in random output, and not as in words."""
    if _WORDS.fullmatch(text) and not text.islower() and not text.isupper() and len(text) > 24:
        return False
    segments = _SEGMENT.findall(text, 0, _SAMPLE_LENGTH)
    pairs = [pair for segment in segments for pair in pairwise(segment)]
    rare_count = len(pairs) - sum(map(_COMMON_PAIRS.__contains__, pairs))
    if len(set(text[:_SAMPLE_LENGTH])) < 7:  # padding, such as xxxxxxxx
        return False
    return rare_count >= 7 and rare_count >= 0.45 * len(pairs) and not _ALPHABET.search(text)


@lru_cache(maxsize=1024)
def is_public_field(name: str) -> bool:
    """Return whether a field called `name` holds identifiers, checksums or paths."""
    return _PUBLIC_FIELD.search(name[-_CONTEXT_LENGTH:]) is not None


def find_high_entropy_literals(text: str) -> Iterator[SecretSpan]:
    """Yield random-looking literals, except checksums, UUIDs, ids, paths, certificates and public keys."""
    if not (spans := _LONG_WORDS.find_spans(text)):
        return
    if "-----BEGIN" in text:
        spans = _LONG_WORDS.find_spans(_PUBLIC_BLOCK.sub(lambda block: " " * len(block[0]), text))
    for start, end in spans:
        if _IDENTIFIER.fullmatch(text, start, end) or not _LONG_SEGMENT.search(text, start, end):
            continue
        if not (match := _CANDIDATE.search(text, start, end + 2)):
            continue
        start, end = match.span()
        if start and (escape := _ESCAPE.match(text, start - 1)):
            start = escape.end()
        literal = text[start:end]
        has_slash = "/" in literal
        if not has_slash and not _is_secret_literal(literal):
            continue
        context = text[max(start - _CONTEXT_LENGTH, 0) : start].rpartition("\n")[2]
        if has_slash and _URL_CONTEXT.search(context):
            if not _PUBLIC_URL.search(context + literal[:_CONTEXT_LENGTH]):
                for segment in _URL_SEGMENT.finditer(text, start, end):
                    if _is_secret_literal(segment[0]) and not _EXTENSION.match(text, segment.end()):
                        yield *segment.span(), KIND
        elif (
            not (has_slash and (not _is_secret_literal(literal) or _PATH.search(literal[:200])))
            and not _EXTENSION.match(text, end)
            and not _PUBLIC_CONTEXT.search(context)
            and not _PUBLIC_URL.search(context.rpartition(" ")[2])
        ):
            # A token may have several parts, joined by dots.
            prefix, suffix = _DOTTED_PREFIX.search(context), _DOTTED_SUFFIX.match(text, end)
            yield start - len(prefix[0]) if prefix else start, suffix.end() if suffix else end, KIND


def _is_secret_literal(literal: str) -> bool:
    if number := _HEX.fullmatch(literal):
        length = len(number[1])
        return 32 < length < 128 and length not in _DIGEST_LENGTHS and is_high_entropy(literal)
    if _DIGEST_PREFIX.match(literal) or _SVG_PATH.fullmatch(literal):
        return False
    if _PREFIXED_HEX.fullmatch(literal):
        return True
    segments = _SEGMENT.findall(_UUID.sub("", literal[: 4 * _SAMPLE_LENGTH]))
    # A literal may start with words, as in `acme_live_...`. Its hexadecimal segments are ids.
    segments = [segment for segment in segments if len(segment) < 7 or not _HEX.fullmatch(segment)]
    if any(len(segment) >= 16 and is_high_entropy(segment) for segment in segments):
        return True
    return sum(map(len, segments)) >= 16 and is_high_entropy("-".join(segments))
