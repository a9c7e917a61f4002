"""Finds password-like literals near a word such as `password` or `login`, whatever the syntax between them.

The weaker the literal, the stronger the context that it needs:

- A random key, or a word that mixes letters with digits or symbols, may be anywhere in the statement.
- A plain word must follow a password's name or a user name, and must not be common or belong to another name.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import IntEnum
from operator import attrgetter

from msgspec import Struct

from pytest_jev.core.entropy import SecretSpan, is_high_entropy
from pytest_jev.core.redaction import TEMPLATE_VALUE
from pytest_jev.core.scanning import compile_lazily, find_keywords
from pytest_jev.judging.assigned_secrets import (
    SecretName,
    is_random_key,
    is_sentence,
    is_technical_term,
    resembles_password,
)
from pytest_jev.judging.common_words import is_common_phrase

_MAX_DISTANCE = 200  # characters between a cue and a literal on its line
_MAX_PLAIN_DISTANCE = 60

_LOGIN_WORDS = (
    *("login", "logon", "log_in", "signin", "sign_in", "auth", "cred", "connect", "bind", "wifi"),
    *("create_user", "superuser"),
)
_SERVICE_WORDS = (
    *("client", "conn", "user", "admin", "root", "keystore", "wallet", "account", "api", "appid", "app_id"),
    *("sdk", "smtp", "jwt", "sign(", "crypt", "://", "search("),
)
_CUE_WORDS = (*_LOGIN_WORDS, *_SERVICE_WORDS, " -u")
_PASSWORD_FLAG = compile_lazily(r" -[pw](?= )")  # after a user name's flag

_SOURCE_FILE = compile_lazily(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kts?|scala|[ch]|cc|cpp|cs|rb|php|swift|dart|exs?|lua|pl|vue|s?css|html?|tmpl)$"
)
_SCRIPT_FILE = compile_lazily(r"\.(?:sh|bash|zsh|bat|cmd|ps1)$")
_PROSE_FILE = compile_lazily(r"\.(?:md|mdx|rst|txt|adoc|[1-8])$")
_COMMENT = compile_lazily(r"(?:^|[-+\s])(?:#|//|\*|;) ")
# The rest of a line, and up to three more lines while each ends in a bracket, an operator or a comma.
_STATEMENT = compile_lazily(r"[^\r\n]{0,200}+(?:(?<=[(\[=,|?:\\])\r?\n[^\r\n]{0,200}+){0,3}")
_WORD = r"(?<![\w$.@%&*!#^+\\-])[A-Za-z0-9][\w!@#$%^&*+-]{5,199}+(?![(\w]|\.\w)"
_BARE_WORD = compile_lazily(_WORD, re.A)
_LITERAL = compile_lazily(
    r"""(?<=(?P<quote>["'`>]))(?<![a-z]{2}')[^\s"'`<>,;)\]][^"'`<>\r\n]{5,199}+(?=(?P=quote)|</)|""" + _WORD,
    re.A,
)
_DIGIT = compile_lazily(r"\d")

_PLAIN_VALUE = compile_lazily(
    r"(?:\{\w+\})?[A-Za-z0-9][A-Za-z0-9!@#$%^&*?+]{5,63}|[a-z]+(?:[ -][a-z]+){2,23}"
)
_DOTTED_PASSWORD = compile_lazily(r"(?=.*\d)[A-Z][\w!@#$%^&*?+]*+(?:\.[A-Z\d][\w!@#$%^&*?+]*+)++")
_WORD_AND_DIGITS = compile_lazily(r"[a-z]{5,20}\d{2,6}[a-z]?|[a-z]{3,}[01345][a-z]{2,}\d*")
_IDENTIFIER_WITH_DIGITS = compile_lazily(r"[a-z]2[A-Z]|-.*[-@]")  # Str2Html, GHSA-1x-2y, some-action@v2
_ENGLISH_SUFFIX = compile_lazily(r"(?:ed|ing|ly|[ai]ble|[ts]ions?|ments?|ity|[ae]nce|ive|ous)$")
_HEX_CREDENTIAL = compile_lazily(r"[0-9a-f]{32}|0x[0-9a-f]{64}")
_LONG_HEX = compile_lazily(r"[0-9a-f]{32,128}")
_UUID = compile_lazily(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

# These read the lower-cased text around a literal.
_CHECKSUM_WORD = compile_lazily(
    r"hash|md5|sha|sum|digest|commit|etag|uuid|avatar|gist|assert|expect|(?<!app)(?<!app_)id\W?\s?[=:]"
)
_LOGIN_ASSIGNMENT = compile_lazily(r"""log[io]n["']? ?[=: ] ?["']?$""")
_CHECKSUM_PREFIX = compile_lazily(r"(?:\bh1:|sha\d{1,3}[-:]|base64,)\S*$|^[a-z\d+/]{40,}$")
_OWNER = compile_lazily(r"""(?<![\w-])([\w-]++)["']?\]? *(?:=>?|:=?) *[{bru@]?["'`]?$""")
_NEUTRAL_OWNER = compile_lazily(
    r"pass|pw|secret|psk|key$|token|auth|cred|value|default|fallback|text$|str|u8"
)
_KEY_SUFFIX = compile_lazily(r"""["'`]?(?::(?!\S)| ?=[> ]|=(?!=))""")
_SUBSCRIPT = compile_lazily(r"""[\w)\]]\[["']$""")
# A cue is three characters long, so `h(` is the rest of `auth(`, whose only argument is a password.
_ARGUMENT_GAP = compile_lazily(r"""(?s)(?:[\w.]*+ ?[(=] ?[^;\]]*,[-+\s]*+|h\()[bu]?["']""")
_DIRECTIVE_GAP = compile_lazily(r"[ \t]*+[=:][ \t]*+|(?:[ \t]++[\w-]{1,12}+){0,2}[ \t]++")
_PROSE_GAP = compile_lazily(r"(?: (?:for|of|on) [\w .@-]{1,30}?)?(?:(?: (?:is|was|to|now|set))++:? |: |=)\**")
_END_OF_CLAUSE = compile_lazily(r"\**(?:[.,;)\"'`]|\s*$| (?:and|for|on|in|until|if|but|so|-\w*) )", re.M)


class _Strength(IntEnum):
    SERVICE = 1  # a client or an address, which may take a key
    LOGIN = 2  # a call that takes a user name and then a password
    KEY = 3  # the name of a key or a token
    PASSWORD = 4  # the name of a value that people choose


# What a statement must contain for a cue of each strength to find anything. Most contain none of it.
_CANDIDATES = {
    _Strength.SERVICE: compile_lazily(r"""[-"'`/=][0-9a-fx]{12}|, ?["'`][^\s"'`\d]*+\d| [A-Z][A-Za-z]*+\d"""),
    _Strength.LOGIN: compile_lazily(r"""\d|(?:,[-+\s]*+|h\()[bu]?["']"""),
    _Strength.KEY: compile_lazily(r"""[\d"'`]"""),
    _Strength.PASSWORD: compile_lazily(""),
}


class _Cue(Struct, frozen=True, order=True):
    start: int
    end: int
    strength: _Strength
    kind: str = "password"


def find_nearby_secrets(
    text: str, lower: str, names: Sequence[SecretName], file_names: Sequence[str]
) -> Iterator[SecretSpan]:
    """Yield the literals near `names` and other cues. `lower` is `text` in lower case."""
    cues, index = _list_cues(lower, names), 0
    while index < len(cues):
        first, limit = cues[index], max(cues[index].start - _MAX_DISTANCE, 0)
        start = max(text.rfind("\n", limit, first.start) + 1, limit)
        line_end = text.find("\n", first.start, first.start + _MAX_DISTANCE // 2)
        group_end = line_end if line_end > 0 else first.start + _MAX_DISTANCE // 2
        next_index = bisect_left(cues, group_end, index + 1, key=attrgetter("start"))
        group, index = cues[index:next_index], next_index
        end = match.end() if (match := _STATEMENT.match(text, group[-1].end)) else start
        strongest = max(group, key=attrgetter("strength"))
        if _CANDIDATES[strongest.strength].search(text, start, end):
            yield from _Statement(text, lower, start, end, group, strongest, file_names).find_secrets()


def _list_cues(lower: str, names: Sequence[SecretName]) -> list[_Cue]:
    cues = []
    for name in names:
        is_password = name.kind == "password"
        if is_password and name.min_length > 4 and not lower.startswith(":", name.end):  # the verb "pass"
            strength = _Strength.SERVICE
        elif name.is_explicit or (is_password and lower.startswith("(", name.end)):  # as in password_hash(
            strength = _Strength.PASSWORD if name.accepts_words else _Strength.KEY
        elif is_password:
            strength = _Strength.LOGIN
        else:
            continue
        cues.append(_Cue(name.start, name.end, strength, name.kind))
    cues += [_Cue(offset, offset + 6, _Strength.PASSWORD) for offset in find_keywords(lower, ["bcrypt"])]
    for offset in find_keywords(lower, _CUE_WORDS):
        if not lower.startswith(" -u", offset):
            is_login = lower.startswith(_LOGIN_WORDS, offset) and not lower.startswith(
                ("author", "credit"), offset
            )
            cues.append(_Cue(offset, offset + 3, _Strength.LOGIN if is_login else _Strength.SERVICE))
        elif flag := _PASSWORD_FLAG.search(lower[offset : offset + _MAX_DISTANCE].partition("\n")[0]):
            cues.append(_Cue(offset + flag.start(), offset + flag.end(), _Strength.PASSWORD))
    return sorted(cues)


class _Statement(Struct, frozen=True):
    """The range of `text` around `cues`, which are on one line."""

    text: str
    lower: str
    start: int
    end: int
    cues: Sequence[_Cue]
    strongest: _Cue
    file_names: Sequence[str]

    def find_secrets(self) -> Iterator[SecretSpan]:
        for match in _LITERAL.finditer(self.text, self.start, self.end):
            quote = match["quote"] or ""
            if self._is_mixed_secret(*match.span(), quote):
                yield *match.span(), "token" if _HEX_CREDENTIAL.fullmatch(match[0]) else self.strongest.kind
            elif cue := self._find_claiming_cue(*match.span(), quote):
                yield *match.span(), cue.kind
            elif quote and not _BARE_WORD.fullmatch(match[0]):  # such as "user:password", a DSN or a command
                for part in _BARE_WORD.finditer(self.text, *match.span()):
                    start, end = part.span()
                    if self.text[end] == ":" and "@" in part[0]:  # a host and a port follow
                        end = start + part[0].rindex("@")
                    if self._is_mixed_secret(start, end, "") or self._find_claiming_cue(start, end, ""):
                        yield start, end, self.strongest.kind

    def _is_mixed_secret(self, start: int, end: int, quote: str) -> bool:
        """Return whether the literal is a random key, or a password with digits."""
        word, strength = self.text[start:end], self.strongest.strength
        if (
            " " in word
            or (len(word) < 12 and word.isalpha())
            or not (strength >= _Strength.KEY or _DIGIT.search(word))
        ):
            return False
        before = self._get_text_before(start)
        if _CHECKSUM_PREFIX.search(before):
            return False
        if _LONG_HEX.fullmatch(word) and _LOGIN_ASSIGNMENT.search(before):
            is_secret = True  # a token in the user name's position, even if it has a digest's length
        elif _HEX_CREDENTIAL.fullmatch(word):
            is_secret = strength >= _Strength.KEY or not _CHECKSUM_WORD.search(before)
        elif strength == _Strength.SERVICE:
            is_argument = (
                before[:-1].endswith((",", ", ")) if quote else self._is_command_argument(start, end)
            )
            is_secret = (is_argument and resembles_password(word)) or bool(
                before[:-1].endswith("client(") and _UUID.fullmatch(word)
            )
        elif quote and strength >= _Strength.KEY and is_random_key(word):
            is_secret = not is_technical_term(word[:7])
        elif strength == _Strength.KEY and not quote and word.isalnum() and self._is_source():
            is_secret = False  # probably an identifier in a comment
        elif resembles_password(word):
            is_name = _IDENTIFIER_WITH_DIGITS.search(word) or (word.isalnum() and is_common_phrase(word))
            is_secret = not (word.isalnum() and _has_other_owner(before)) and bool(quote or not is_name)
        else:
            is_secret = (
                bool(_WORD_AND_DIGITS.fullmatch(word)) and _is_uncommon(word) and not _has_other_owner(before)
            )
        return is_secret and (bool(quote) or not self._is_code(start))

    def _find_claiming_cue(self, start: int, end: int, quote: str) -> _Cue | None:
        """Return the cue whose value the literal is by its position, though it may be a plain word."""
        cue = None
        for each in self.cues:
            is_usable = each.end <= start and each.strength in (_Strength.LOGIN, _Strength.PASSWORD)
            if is_usable and (cue is None or each.strength >= cue.strength):
                cue = each
        if cue is None or not (quote or cue.strength == _Strength.PASSWORD):
            return None
        word, gap = self.text[start:end], self.lower[cue.end : start]
        if cue.strength == _Strength.LOGIN:
            if not (_ARGUMENT_GAP.fullmatch(gap) and self.text.startswith((")", ","), end + 1)):
                return None
            if " " not in word and (is_high_entropy(word) or _DOTTED_PASSWORD.fullmatch(word)):
                return cue
            is_in_position = (
                "-" not in word and " " not in word and (len(word) >= 8 or self.text[end + 1] == ")")
            )
        elif quote:
            is_near = len(gap) <= _MAX_PLAIN_DISTANCE and gap.count(",") < 3 and ",\n" not in gap
            is_in_position = is_near and (quote in "\"'" or not self._is_source_or_prose(start))
        elif self._is_source_or_prose(start):
            is_in_position = bool(
                _PROSE_GAP.fullmatch(gap) and _END_OF_CLAUSE.match(self.lower, end)
            ) or gap in ("=", ":")
            is_in_position = is_in_position and not (_ENGLISH_SUFFIX.search(word) or self._is_code(start))
        else:  # a setting or a command
            is_flag_value = gap in ("=", ":") or (gap == " " and self.text[cue.start + 1] == "-")
            ends_line = self.text[end : end + 1] in ";\r\n" or self.text.startswith(" -", end)
            is_in_position = is_flag_value or bool(
                ends_line and _DIRECTIVE_GAP.fullmatch(gap) and is_common_phrase(gap)
            )
        if not (is_in_position and _PLAIN_VALUE.fullmatch(word)) or _KEY_SUFFIX.match(self.lower, end):
            return None
        before = self._get_text_before(start)
        is_name = _SUBSCRIPT.search(before) or _has_other_owner(before) or (" " in word and is_sentence(word))
        return cue if not is_name and _is_uncommon(word) else None

    def _get_text_before(self, index: int) -> str:
        return self.lower[max(index - 60, self.start) : index].rpartition("\n")[2]

    def _is_command_argument(self, start: int, end: int) -> bool:
        is_word = self.text[start - 1] == " " and self.text[end : end + 1] in " \r\n"
        return is_word and any(map(_SCRIPT_FILE.search, self.file_names))

    def _is_source(self) -> bool:
        return any(map(_SOURCE_FILE.search, self.file_names))

    def _is_source_or_prose(self, index: int) -> bool:
        is_comment = _COMMENT.search(self._get_text_before(index)) is not None
        names = self.file_names
        return (
            is_comment
            or not names
            or any(_SOURCE_FILE.search(name) or _PROSE_FILE.search(name) for name in names)
        )

    def _is_code(self, index: int) -> bool:
        """Return whether `index` is in a source file, outside strings and comments."""
        line = self.text[self.start : index].rpartition("\n")[2]
        is_in_string = any(line.count(quote) % 2 for quote in "\"'`")
        return self._is_source() and not (is_in_string or _COMMENT.search(line))


def _has_other_owner(before: str) -> bool:
    """Return whether the literal after `before` is assigned to a name that holds no secret."""
    owner = _OWNER.search(before)
    return owner is not None and not _NEUTRAL_OWNER.search(owner[1])


def _is_uncommon(word: str) -> bool:
    word = word.rpartition("}")[2]
    return not (is_common_phrase(word) or is_technical_term(word) or TEMPLATE_VALUE.search(word))
