"""Finds secrets by the format around them: environment files, Kubernetes Secrets and private keys."""

import re
from collections.abc import Iterator

from pytest_jev.core.entropy import SecretSpan
from pytest_jev.core.scanning import compile_lazily
from pytest_jev.judging.assigned_secrets import has_letters_and_digits, is_secret_name

_ENV_FILE = compile_lazily(r"\.env(?:rc)?$|^\.env[.-]|^[._](?:netrc|pgpass|htpasswd|git-credentials)$")
_ENV_TEMPLATE = compile_lazily(r"example|sample|template|\.dist$|\.(?:[cm]?[jt]s|py|md)$")
_ENV_LINE = compile_lazily(
    r"""^(?: @@[^@\n]*+@@ | [-+ ] ) [#\ \t]*+
    (?: (?:export[ ]++)? (?P<name> [A-Z_][A-Z0-9_]*+ | [A-Za-z_][\w.-]*+(?!=++\r?$) ) [ \t]*+ = [ \t]*+ )?+
    (?P<value> [^\r\n]++ )""",
    re.M | re.X,
)
_BOOLEAN = compile_lazily(r"true|false|yes|no|on|off|none|null|enabled?|disabled?|[01*]|", re.I)
_SETTING_VALUE = compile_lazily(
    r"""\d{1,5}(?:\.\d{1,3}){0,3}[a-z]{0,2} | production | staging | development | debug | info | localhost
    | https?://[a-z0-9.:-]++(?:/[a-z_-]{0,20}+\d?)*+""",
    re.X,
)
_SETTING_NAME = compile_lazily(
    r"(?:^|_)(?:HOSTS?|HOSTNAME|DOMAIN|PORT|ENV|ENVIRONMENT|MODE|LEVEL|REGION|ORIGINS?|ALGORITHM|ALG|BACKEND"
    r"|DRIVER|PROVIDER|VERSION|TZ|TIMEZONE|LANG|LOCALE|PATH|DIR|FILE|NAME|MODULE|POLICY|PROTOCOL|SAMESITE"
    r"|SSLMODE|VERIFY|TLS|SSL|TYPE|FORMAT|METHOD|SCHEME|HASHER|BUCKET|LENGTH|ROUNDS|TIMEOUT|TTL)$",
    re.I,
)
_SETTING_WORDS = compile_lazily(r"[\w.,:/* -]{1,200}")
_END_OF_LINE_COMMENT = compile_lazily(r"[ \t]#")

_KUBERNETES_SECRET = compile_lazily(r"^[-+ ]?kind: Secret\r?$", re.M)
_KUBERNETES_DATA = compile_lazily(r"^[-+ ]?(?:data|stringData):\r?\n((?:[-+ ]? {2}.*+\n?)++)", re.M)
_KUBERNETES_ENTRY = compile_lazily(r"""^[-+]? ++[\w.-]++: ++["']?([^\s"'|>{$][^\s"']{3,}+)["']?\r?$""", re.M)

_KEY_MARKER = compile_lazily(r"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_MAX_KEY_LENGTH = 16_000  # characters: an 8192-bit key, indented and quoted
_KEY_LINE = compile_lazily(r"(?:\\[rn])*+([A-Za-z0-9/][A-Za-z0-9+/]*+={0,2})|(?:\\[rn])++")
_KEY_TAIL = compile_lazily(
    r"(?:\\[rn]|[^\w/]){1,80}+([A-Za-z0-9+/]{1,29}+={0,2})(?=[\"',;+ ]{0,9}(?:\\[rn]|[\r\n]|\Z))"
)


def is_env_file(file_name: str) -> bool:
    return bool(_ENV_FILE.search(file_name)) and not _ENV_TEMPLATE.search(file_name)


def find_env_values(text: str) -> Iterator[SecretSpan]:
    """Yield all but the variables' names and plain settings in the hunks `text`."""
    for line in _ENV_LINE.finditer(text):
        value = _END_OF_LINE_COMMENT.split(line["value"], maxsplit=1)[0]
        if line["name"] and _is_plain_setting(line["name"], value.strip(" \t\"'")):
            comment = line["value"][len(value) :].lstrip(" \t#")
            yield line.end() - len(comment), line.end(), "env-value"
        else:
            yield *line.span("value"), "env-value"


def find_kubernetes_secrets(text: str) -> Iterator[SecretSpan]:
    """Yield the values under `data` and `stringData`, if `text` defines a Secret."""
    if "kind: Secret" not in text:
        return
    position = 0
    for document in re.split(r"(?m)^(?=[-+ ]?---\r?$)", text):
        if _KUBERNETES_SECRET.search(document):
            for block in _KUBERNETES_DATA.finditer(text, position, position + len(document)):
                for entry in _KUBERNETES_ENTRY.finditer(text, *block.span(1)):
                    yield *entry.span(1), "secret"
        position += len(document)


def find_private_keys(text: str) -> Iterator[SecretSpan]:
    """Yield a key line by line, so that a diff keeps its shape and code between two markers stays visible."""
    for start, end in _find_key_bodies(text) if "PRIVATE KEY" in text else ():
        for match in _KEY_LINE.finditer(text, start, end):
            line = match[1] or ""
            if len(line) >= 60 or (len(line) >= 30 and has_letters_and_digits(line) and not line.islower()):
                yield *match.span(1), "private-key"
                if tail := _KEY_TAIL.match(text, match.end(), end):
                    yield *tail.span(1), "private-key"


def _is_plain_setting(name: str, value: str) -> bool:
    if _BOOLEAN.fullmatch(value):
        return True
    if _SETTING_NAME.search(name) and _SETTING_WORDS.fullmatch(value):
        return True
    is_sensitive = is_secret_name(name) or name.upper().endswith(("PIN", "CODE"))
    return not is_sensitive and _SETTING_VALUE.fullmatch(value) is not None


def _find_key_bodies(text: str) -> Iterator[tuple[int, int]]:
    """A hunk may show only one of a key's two markers."""
    markers = list(_KEY_MARKER.finditer(text))
    for before, marker, after in zip([None, *markers], markers, [*markers[1:], None], strict=False):
        if marker[1] == "BEGIN":
            yield marker.end(), min(after.start() if after else len(text), marker.end() + _MAX_KEY_LENGTH)
        elif before is None or before[1] == "END" or marker.start() - before.end() > _MAX_KEY_LENGTH:
            yield max(before.end() if before else 0, marker.start() - _MAX_KEY_LENGTH), marker.start()
