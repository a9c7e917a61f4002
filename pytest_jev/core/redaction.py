"""Recognises secrets by their shape alone, and removes them from identifiers and messages."""

import re
from collections.abc import Iterable, Iterator
from string import ascii_letters, digits

from pytest_jev.core.entropy import SecretSpan, find_high_entropy_literals
from pytest_jev.core.scanning import RunFinder, compile_lazily

# Stored format: placeholders, and the kinds in them, are input to evidence hashes.
PLACEHOLDER = compile_lazily(r"\[SECRET:[a-z-]+:(\d{1,9})\]")

_TOKENS = [  # the kind, the prefixes, and the pattern that follows a prefix
    ("aws-key", "AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    ("github-token", "github_pat_", r"\w{30,}"),
    ("gitlab-token", "glpat- glrt- gldt- glptt-", r"[\w.-]{20,}"),
    ("slack-token", "xox", r"[abeprs]-[A-Za-z0-9-]{10,}"),
    ("slack-token", "xapp-", r"[A-Za-z0-9-]{10,}"),
    ("slack-webhook", "hooks.slack.com/", r"(?:services|workflows)/[\w/]{20,}"),
    ("discord-webhook", "discord", r"(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", r"[A-Za-z0-9]{16,}"),
    ("stripe-key", "whsec_", r"[A-Za-z0-9]{24,}"),
    ("api-key", "sk-", r"(?:(?:ant|or|proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    ("google-key", "AIza", r"[\w-]{35}"),
    ("google-token", "ya29.", r"[\w-]{30,}"),
    ("google-secret", "GOCSPX-", r"[\w-]{20,}"),
    ("npm-token", "npm_", r"[A-Za-z0-9]{36}"),
    ("pypi-token", "pypi-AgE", r"[\w-]{40,}"),
    ("huggingface-token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("sendgrid-key", "SG.", r"[\w-]{16,64}\.[\w-]{30,}"),
    ("shopify-token", "shp", r"(?:at|ss|ca|pa)_[a-f0-9]{32}"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", r"[a-f0-9]{64}"),
    ("docker-token", "dckr_pat_", r"[\w-]{20,}"),
    ("vault-token", "hvs. hvb.", r"[\w-]{24,}"),
    ("age-key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
    # Only at the start of a word, so that a long run of "eyJ" is not read again from each of them.
    ("jwt", "eyJ", r"(?:(?<![\w-]eyJ)|(?<=\\.eyJ)|(?<=%..eyJ))[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    ("discord-token", "MT Mj Mz", r"[\w-]{22,26}\.[\w-]{6}\.[\w-]{27,}"),
    # Hexadecimal tokens, which the entropy rule would take for checksums.
    ("api-key", "SK dapi key-", r"[0-9a-f]{32}(?![0-9a-f])"),
    ("api-key", "PMAK-", r"[0-9a-f]{24}-[0-9a-f]{34}"),
]
_TOKENS_BY_PREFIX = {prefix: (kind, rest) for kind, prefixes, rest in _TOKENS for prefix in prefixes.split()}
_LONG_WORDS = RunFinder(f"{ascii_letters}{digits}_./-", 15)  # every token is inside one
_WORD_START = compile_lazily(
    r"(?<![A-Za-z])|(?<=\\[nrt])|(?<=%[0-9][A-Fa-f])"
)  # also after an escape sequence
# The password may contain `@`, `/`, `#` or `?`. A port followed by a path is no password.
_URL_PASSWORD = compile_lazily(
    r"""://[^\s:/"'<>()]{0,200}+:(?!\d{1,5}[/?#]|\$?\{)((?:(?!://)[^\s"'<>]){3,200})@(?=[\w\[${/%]|$)""", re.M
)
_URL_USER_TOKEN = compile_lazily(r"://([0-9a-f]{32,64})(?::[\w-]{0,20})?@")
TEMPLATE_VALUE = compile_lazily(
    r"""^[$%<{\[(*.~/@!&:] [\W_a-zA-Z]*+ $                      # <your password>, ~/.secrets
    | [$\#]\{ | \$\( | \{\{ | \{\w*+\} | %\( | ^\$\w+$          # interpolated later
    | ^(.)\1++$                                                 # xxxxxxxx
    | ^[A-Z]++(?:_[A-Z0-9]++)++$                                # a variable's name
    | (?i: ^(?:your|my|the|some|a)?[_-]?(?:pass|password|passwd|pwd|secret|token|key)$
         | ^(?:none|null|true|false|string|inherit|required|optional)$ )""",
    re.X,
)


class Placeholders:
    """Assigns each secret a numbered placeholder. Equal secrets get the same one."""

    def __init__(self) -> None:
        self.by_secret: dict[str, str] = {}
        self._last_number = 0

    def reserve_numbers(self, text: str) -> None:
        """Number later placeholders after those that `text` already contains."""
        self._last_number = max([self._last_number, *map(int, PLACEHOLDER.findall(text))])

    def replace_spans(self, text: str, spans: Iterable[SecretSpan]) -> str:
        """Return `text` with `spans` replaced. Of spans that start together, the longest sets the kind."""
        pieces, position = [], 0
        for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
            secret = text[max(start, position) : end]
            if secret and not PLACEHOLDER.fullmatch(secret):
                unused = f"[SECRET:{kind}:{self._last_number + len(self.by_secret) + 1}]"
                pieces += [text[position:start], self.by_secret.setdefault(secret, unused)]
                position = end
        return "".join([*pieces, text[position:]])


def find_tokens(text: str) -> Iterator[SecretSpan]:
    """Yield vendors' tokens and the credentials in URLs."""
    if spans := _LONG_WORDS.find_spans(text):
        long_words = " ".join([text[start:end] for start, end in spans])
        for prefix in filter(long_words.__contains__, _TOKENS_BY_PREFIX):
            kind, rest = _TOKENS_BY_PREFIX[prefix]
            matches = re.finditer(re.escape(prefix) + rest, text, re.A)
            yield from ((*match.span(), kind) for match in matches if _WORD_START.match(text, match.start()))
    if "://" in text and "@" in text:
        for match in _URL_PASSWORD.finditer(text):
            if not TEMPLATE_VALUE.search(match[1]):
                yield *match.span(1), "password"
        yield from ((*match.span(1), "token") for match in _URL_USER_TOKEN.finditer(text))


def redact_tokens(text: str, placeholders: Placeholders | None = None) -> str:
    """Mask the recognised tokens in an id, a path or a line of output. Random ids stay as they are."""
    spans = list(find_tokens(text))
    return (placeholders or Placeholders()).replace_spans(text, spans) if spans else text


def redact_message(text: str) -> str:
    """Mask an error message, which may quote a token without its prefix."""
    return Placeholders().replace_spans(text, [*find_tokens(text), *find_high_entropy_literals(text)])
