"""Finds the secrets in a text by applying every rule. Each takes time in proportion to the text."""

import re
from collections.abc import Iterator, Sequence
from copy import replace
from string import ascii_letters, digits

from pytest_jev.core.diffs import parse_diff
from pytest_jev.core.entropy import SecretSpan, find_high_entropy_literals, is_high_entropy
from pytest_jev.core.redaction import TEMPLATE_VALUE, find_tokens
from pytest_jev.core.scanning import compile_lazily, find_keywords, to_ascii_lowercase
from pytest_jev.judging.assigned_secrets import (
    find_assigned_secrets,
    find_names,
    has_letters_and_digits,
    resembles_password,
)
from pytest_jev.judging.nearby_secrets import find_nearby_secrets
from pytest_jev.judging.secret_files import (
    find_env_values,
    find_kubernetes_secrets,
    find_private_keys,
    is_env_file,
)

_SETTINGS_FILE = compile_lazily(
    r"\.(?:ya?ml|ini|cfg|conf|cnf|properties|npmrc|pypirc|s3cfg)$|^\.env\.|^credentials$|^Makefile$"
)
_TRANSLATION_FILE = compile_lazily(
    r"(?:^|/)(?:locales?|i18n|intl|l10n|lang|translations?)/.*\.(?:json|ya?ml|ini|properties|toml|xml|ftl|arb|php)$"
    r"|(?:^|/)(?:messages(?:_\w+)?\.properties|values-[\w+-]+/strings\.xml)$"
)
_COUNTRY_CODE = compile_lazily(r"""(?<!\w)PW(?:-\d+)?["']?:""")  # Palau
_SCHEMES = ("Bearer ", "bearer ", "Basic ", "Token ")
_AUTHORIZATION = compile_lazily(r"\w+ ([\w.~+/-]{12,}+=*)", re.A)
# A word of letters of both cases, digits and symbols, as password policies require.
_PASSWORD_SYMBOLS = "!@#$^&*?"
_GENERATED_PASSWORD = compile_lazily(
    r"""(?<=["'`])[\w!@#$%^&*?+=~-]{8,64}+(?=["'`])"""
    r"""|(?<=[ ])(?=[A-Za-z\d]++[!@#$])[A-Za-z\d!@#$]{8,64}+(?=[\s,]|$)""",
    re.A,
)
_WORD_CHARACTERS = f"{ascii_letters}{digits}{_PASSWORD_SYMBOLS}_%+=~-"
_HAS_EVERY_CLASS = compile_lazily(rf"(?=.+[{_PASSWORD_SYMBOLS}])(?=.*\d)(?=.*[a-z])(?=.*[A-Z])")

_VALUE = r"""["']?([^\s"'`]{4,200}+)"""
_ARGUMENTS = r"\b[^\n|;]{0,200}?[ ]"
# Syntax that takes a password by position. Each pattern is compiled only if its keyword occurs.
_POSITIONAL_PASSWORDS = {
    **{command: rf"{command}\w*{_ARGUMENTS}-p{_VALUE}" for command in ("mysql", "mariadb")},
    **{
        command: rf"{command}{_ARGUMENTS}-p[ ]{_VALUE}"
        for command in (" login", "mongo", "mongosh", "sqlcmd")
    },
    "net use ": rf"net use{_ARGUMENTS}/user:\S{{1,80}} (?!/){_VALUE}",
    ":aa": r"(?<!\d)(\d{8,10}:aa[\w-]{33})",  # a Telegram bot's token
    "identified by ": r"identified by (?!password|values)([\w#$]{4,60}+)(?=;| default| account)",
    "--password-stdin": r"""echo ["']?([^\s"']{4,200}+)["']? ?\|[^\n]{0,200}--password-stdin""",
    "hook": r"hook[^\s\"']{0,200}?/([0-9a-f]{32,64}+)\b",
    "sshpass": rf"sshpass -p[ ]?{_VALUE}",
    "redis-cli": rf"redis-cli{_ARGUMENTS}-a[ ]{_VALUE}",
    "ldap": rf"ldap[a-z]+{_ARGUMENTS}-w[ ]{_VALUE}",
    "htpasswd": rf"htpasswd -[a-z]*b[a-z]* \S{{1,200}} \S{{1,60}} {_VALUE}",
    "chpasswd": r"""echo ["']?\w{1,40}:([^\s"']{4,200}+)["']? ?\| ?(?:sudo )?chpasswd""",
    "curl": rf"""[ ](?:-u|--user)[ =]?["']?[^\s:"']{{1,80}}+:{_VALUE}""",
    "identified ": r"""identified (?:with \w{1,40} )?by ["']([^\n"']{4,200}+)["']""",
    "-securestring": r"""-securestring (?:-string )?["']([^\n"']{4,200}+)["']""",
    "@tcp(": r"""(?<![^\s"'`=])\w{1,40}+:([^\s"'`]{4,100}?)@tcp\(""",
    "oracle": r"""oracle:\w{1,9}:\w{1,40}/([^\s"']{4,100})@""",
    "sqlplus": r"""sqlplus (?:-\w )?\w{1,40}/([^\s"']{4,100})@""",
}


def split_sections(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the pieces of `text`, each with the paths of its file if it is the hunks of a diff."""
    if "\n+++ " not in text:
        yield text, ()
        return
    for file in parse_diff(text):
        yield file.header, ()
        yield file.body, file.paths


def find_secrets(text: str, paths: Sequence[str], *, check_entropy: bool) -> list[SecretSpan]:
    """Return the spans in one section, which may overlap. Rules that know a secret's kind come first."""
    spans = [*find_tokens(text), *find_private_keys(text)]
    for offset in find_keywords(text, _SCHEMES):
        match = _AUTHORIZATION.match(text, offset)
        if match and (has_letters_and_digits(match[1]) or match[1].endswith("=")):
            spans.append((*match.span(1), "token"))
    lower = to_ascii_lowercase(text)
    names, file_names = find_names(lower), [path.rpartition("/")[2] for path in paths]
    is_translation = bool(names) and any(map(_TRANSLATION_FILE.search, paths))  # `password` has a label there
    names = [
        replace(name, is_explicit=False) if is_translation or _COUNTRY_CODE.match(text, name.start) else name
        for name in names
    ]
    if any(map(is_env_file, file_names)):
        spans += find_env_values(text)
    else:
        if names:
            is_settings_file = any(map(_SETTINGS_FILE.search, file_names))
            spans += find_assigned_secrets(text, lower, names, is_settings_file=is_settings_file)
        spans += find_kubernetes_secrets(text)
    spans += _find_positional_passwords(text, lower)
    if check_entropy:
        # A rule that knows the syntax also knows where the value ends.
        starts = {start for start, _, _ in spans}
        spans += find_high_entropy_literals(text)
        spans += _find_generated_passwords(text)
        spans += [
            span for span in find_nearby_secrets(text, lower, names, file_names) if span[0] not in starts
        ]
    return spans


def _find_positional_passwords(text: str, lower: str) -> Iterator[SecretSpan]:
    for keyword in filter(lower.__contains__, _POSITIONAL_PASSWORDS):
        for match in re.finditer(_POSITIONAL_PASSWORDS[keyword], lower):
            if not TEMPLATE_VALUE.search(text[match.start(1) : match.end(1)]):
                yield *match.span(1), "password"


def _find_generated_passwords(text: str) -> Iterator[SecretSpan]:
    position = 0
    for offset in find_keywords(text, _PASSWORD_SYMBOLS):
        if offset < position or not text[offset - 1 : offset].isalnum():
            continue
        start = (
            offset - len(before := text[max(offset - 64, 0) : offset]) + len(before.rstrip(_WORD_CHARACTERS))
        )
        if match := _GENERATED_PASSWORD.match(text, start):
            word, position = match[0], match.end()
            if _HAS_EVERY_CLASS.match(word) and (is_high_entropy(word) or resembles_password(word)):
                yield *match.span(), "password"
