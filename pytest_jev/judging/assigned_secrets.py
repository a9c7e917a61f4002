"""Finds values that a nearby name, such as `password` or `STRIPE_KEY`, identifies as secrets."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from pytest_jev.core.entropy import SecretSpan, is_high_entropy
from pytest_jev.core.redaction import TEMPLATE_VALUE
from pytest_jev.core.scanning import compile_lazily, find_keywords

# The patterns that match names and syntax read lower-cased text.
_NAME_PREFIXES = (
    *("pass", "pw", "psk", "secret", "token", "cred", "key", "auth"),
    *("salt", "pepper", "hmac", "cookie", "sess", "sig", "mnemonic"),
)
_NAME = compile_lazily(
    r"""(?P<word> pass(?:word|wd|phrase|code|(?![a-z])) | pwd | pw(?![a-z]) | psk(?![a-z])
                | secret | token | cred(?:ential|s?(?![a-z])) | key | auth(?:orization|(?![a-z]))
                | salt | pepper | hmac | cookie | sess(?:ion|id) | sig(?:nature|(?![a-z])) | mnemonic )
        (?P<suffix> [\w-]{0,30}+ )""",
    re.X,
)
_SECRET_KEY_PREFIX = compile_lazily(
    r"(?:api|access|private|account|auth|master|license|app|admin|client)[_.-]?$"
)
_CRYPTOGRAPHIC_KEY_PREFIX = compile_lazily(
    r"(?:jwt|sign|signing|hmac|aes|crypt|crypto|cryption|shared)[_.-]?$"
)
_PUBLIC_KEY_PREFIX = compile_lazily(
    r"(?:public|pub|publishable|cache|primary|foreign|sort|partition|object|idempotency|translation|site|gpg"
    r"|storage|lookup|row|s3|mon|hot|tur)[_.-]?$"
)
# A name with one of these endings describes a secret, and does not hold one.
_METADATA_SUFFIX = compile_lazily(
    r"""^(?:i[sz]|ar|word|board|frame)                          # tokenizer, secretary, keyword
    | (?: url|uri|path|file|dir|name|type|kind|field|ids?|env|var|header|endpoint|regex|pattern|re|prefix
        | label|count|length|len|size|limit|param|ref|arn|error|message|text|format|class|source|at|policy
        | method|hint|prompt|mode|algorithms?|algo?|hashers?|scheme|encoding|version|backend|timeout|ttl
        | sha\d*|checksum|fingerprint )$""",
    re.X,
)
# Endings that leave the meaning of a name unchanged, as in DB_PASSWORD_PROD.
_NEUTRAL_SUFFIX = compile_lazily(
    r"(?:[_-]?(?:s|\d+|key|base|value|val|str|string|plain|raw|prod|production|dev|test|staging|live|old|new"
    r"|default|admin|root|db|again|confirm|confirmation))*+"
)

_STRING = r"""
    (?: [bru@lf]? (?:"{3}(?!"))?+ "? (?<=") (?P<double> (?:[^"\\\n]|\\.)*+ ) "
      | [bru]? (?:'{3}(?!'))?+ '? (?<=')    (?P<single> (?:[^'\\\n]|\\.)*+ ) '
      | `                                   (?P<template> [^`\s]++ ) `
      | \\"                                 (?P<escaped> [^"\\\n]*+ ) \\" )
"""
_NEXT_LINE = r"(?: [ \t]{0,40}+ \\? \r?\n [-+]? )"  # a diff's sign may start it
_TYPE = r"""
    (?: \??:[ ]? (?:&(?:'static[ ])?)? [\w.]{1,30}+ (?:[\[<][\w\[\]<>,;| ]{1,40}+|[ ]\|[ ]\w{1,12}+)? [?!]?
      | \[\w{0,20}\] | [ ](?:as[ ])?(?:string|text|varchar2?\(\d+\)) ) [ ]{0,40}+ (?=:?=)
"""
_WRAPPER = r"""
    (?: (?:new[ ])? (?: [\w.:]{0,20}?(?:secret|secure)[\w:.]{0,20}+ | \[\]byte | string(?:::from)? | some
                      | buffer\.from | bytes )? \( )
"""
_ASSIGNMENT = compile_lazily(
    rf"""(?: (?<=["'\w]) \\?["'] )?+ [\])]?+ (?:{_TYPE})? [ \t]{{0,40}}+
    (?P<sign> => | :[=-] | [?+]= | <- | ={{1,3}} | != | [:>] | \?\?=? | \|\|=? | \?: | (?<=[ ])or(?=[ ])
            | (?<=["']), | \( | \.(?:unwrap_or|orelse|equals)\( | (?<=[ ])(?=["']) )
    [ \t]{{0,40}}+
    (?: {_WRAPPER}? (?:{_NEXT_LINE} [ \t]{{0,80}}+)? (?:default[ ]?[=:][ ]?)? {_STRING}
      | (?P<bare> [^\s"'`,;&<>(){{}}\[\]=:\\][^\s"'`,;&<>(){{}}\[\]\\]*+ ) )""",
    re.X,
)
# Forms in which the name and an unquoted value are further apart.
_SEPARATED = compile_lazily(
    rf"""(?: (?P<pair> ["']?,? [-+\s]{{1,80}}+ ["']?value["']?[ ]{{0,9}}[=:][ ]? ["']?   # name, then value
                     | " [ ]? \{{ [^{{}}]{{0,300}}? \bdefault[ ]{{0,20}}=[ ]?"         # a Terraform variable
                     | </(?:key|name)> [-+\s]{{0,80}}+ <(?:string|value)>             # a property list
                     | : (?:{_NEXT_LINE} [ ]++ \w{{1,20}}+:[^\n]{{0,100}}+){{0,3}}?     # a YAML parameter
                       {_NEXT_LINE} [ ]++ default:[ ]["']?
                     | ><!\[cdata\[ )
           | :(?:[ ][|>][-+]?)? {_NEXT_LINE} [ ]{{1,80}}+ (?=[^\s:]++\r?$)            # a YAML scalar
           | (?P<spaced> [ \t]{{1,40}}+ (?:(?:is|was|to|now)[ :]{{1,2}}){{0,2}}+ `? ) )  # a flag, or prose
    (?P<value> [^\s"'`\\<\]]{{4,500}}+ )""",
    re.X | re.M,
)
_FLAG_PREFIX = compile_lazily(r"(?:\s--?|^[-+ ]?(?:env|arg) )[\w.=-]*$")
_DIRECTIVE_PREFIX = compile_lazily(r"[-+]?\s*\w*")  # a name that starts its line, as in a Gradle file
_SETTER_PREFIX = compile_lazily(r"(?:set|with|\.)\w*$")
_ENVIRONMENT_LOOKUP = compile_lazily(
    r"""(?:env\w*|environ\.\w+|env\.\w+|property|define|config|put|set|setdefault|option)\( ?["'][\w.-]*$"""
)
_CONNECTION_STRING_PREFIX = compile_lazily(
    r"=[^\s;]*; ?$|\w=[^\s;]*&\w*$|\?\w*$|(?:host|user|dbname)=[\w.-]+ $"
)
_END_OF_PARAMETER = compile_lazily(r"[\s\"'`;&]|\Z")
_SENTENCE = compile_lazily(
    r"^[^a-z]|[.:?]$|[^\x00-\x7f]|\b(?:pass\w*|secret|token|your|this|is|be|must|not|no|or|de)\b"
)

_CODE = compile_lazily(
    r"[A-Za-z_]\w*+(?:[?!]?\.[A-Za-z_]\w*+)++|[a-z]*+_[a-z_]*+\d?"
)  # an attribute or variable
_ATTRIBUTE = compile_lazily(r"\{\w|[a-z]\w*+\.\w++\.")
# A path, a version, or the key of a translated message.
_REFERENCE = compile_lazily(r"[a-z_]++(?:/[a-z_]++){2,}|\d{1,2}\.\d{1,2}\.\d{1,2}|[a-z]++\.[a-z.-]*password")
_VERSION = compile_lazily(r"[~^>=<v]*+\d++\.\d[\w.+-]*+")
_END_OF_WORD = compile_lazily(r"[\s\"'`]|\Z")
_HEX_KEY = compile_lazily(r"(?:0x)?[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_TECHNICAL_TERM = compile_lazily(
    r"(?:sha|md|aes|rsa|[hrep]s|utf|base|pbkdf|argon|oauth|x|ed|pkcs|u?int|float|[bs]crypt|http|ipv|tls)"
    r"[_-]?v?\d{0,5}(?:[_-]?(?:sha\d*|id|gcm|cbc))?|yes|enabled|disabled|undefined|password\d|\d{4}-\d\d-\d\d.*",
    re.I,
)
_TERM_IN_IDENTIFIER = compile_lazily(
    r"(?i:oauth|base|sha|md|utf|int|float|pbkdf|argon|ipv|http|win|saml|boto|sqlite|psycopg|jinja|python)-?\d"
    r"|S3|E[Cc]2|[iI]18[nN]|[lL]10[nN]|2[fF][aA]|[23]D|[xX]509|V\d|_"
)
_SYNTAX = compile_lazily(r"[(){}\[\]\\|,;]|^[-#./]|\.[a-z]{2,4}$|%[sdr]|/.*/|::|=[^=]")
_PACKAGE_OR_ADDRESS = compile_lazily(r"^[@&?*+%]|@v?\d+\.|@sha\d+$|@\w+\.[a-z]|[/:]|%[0-9A-Fa-f]{2}")
_DIGIT_FOR_LETTER = compile_lazily(r"[g-z][01345][a-z]")
_REGEX_OR_TEMPLATE = compile_lazily(r"a-z|0-9|\\[dsw]|\$\{[\w{]|\{\{ |^[\w-]++[ (]")
_PASSWORD_SYMBOL = compile_lazily(r"[!@#$%^&*?+]")


class SecretName(Struct, frozen=True):
    start: int
    end: int
    kind: str
    is_explicit: bool  # `password` is. `cache_key` and `password_reset` are not: their values must be random.
    accepts_words: bool = False  # whether people choose its value, so that it may have no digit
    min_length: int = 8


def find_names(lower: str) -> list[SecretName]:
    """Return the names of secrets in `lower`, a lower-cased text."""
    names, position = [], 0
    for offset in find_keywords(lower, _NAME_PREFIXES):
        if offset >= position and (match := _NAME.match(lower, offset)):
            position = match.end()
            if name := _classify_name(match, _get_prefix(lower, offset), match.span()):
                names.append(name)
    return names


def find_assigned_secrets(
    text: str, lower: str, names: Sequence[SecretName], *, is_settings_file: bool
) -> Iterator[SecretSpan]:
    """Yield the values of `names`. `lower` is `text` in lower case. Settings files need no quotes."""
    position = 0
    for name in names:
        if name.start >= position:
            prefix = _get_prefix(lower, name.start)
            span = _match_assignment(text, lower, name, prefix, is_settings_file=is_settings_file)
            if span := span or _match_separated(text, lower, name, prefix):
                yield *span, name.kind
                position = span[1]


def get_field_kind(field_name: str, value: str) -> str:
    """Return the kind of secret that a record's field holds, or an empty string."""
    name = _classify_field(field_name[-100:])
    return name.kind if name and _is_secret_value(name, value) else ""


def is_secret_name(name: str) -> bool:
    """Return whether a variable called `name` may hold a secret."""
    return bool(find_names(name.lower()))


def is_technical_term(word: str) -> bool:
    return _TECHNICAL_TERM.fullmatch(word) is not None or _TERM_IN_IDENTIFIER.search(word) is not None


def is_sentence(text: str) -> bool:
    return _SENTENCE.search(text) is not None


def has_letters_and_digits(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value) and not _VERSION.fullmatch(value))


def _get_prefix(lower: str, offset: int) -> str:
    return lower[max(offset - 60, 0) : offset].rpartition("\n")[2]


@lru_cache(maxsize=1024)
def _classify_field(field_name: str) -> SecretName | None:
    names = find_names(field_name.lower())
    return names[0] if names and names[0].end == len(field_name) else None


def _classify_name(match: re.Match[str], prefix: str, span: tuple[int, int]) -> SecretName | None:
    """Return the name at `span` if it may hold a secret. `match` is its last word, after `prefix`."""
    word, suffix = match.groups()
    if _METADATA_SUFFIX.search(suffix):
        return None
    if word == "key" and _PUBLIC_KEY_PREFIX.search(prefix[-16:]):
        return None
    is_explicit = _NEUTRAL_SUFFIX.fullmatch(suffix) is not None
    if not is_explicit and (inner := _NAME.search(suffix)):  # the last word decides, as in auth_token
        return _classify_name(inner, prefix + word + suffix[: inner.start()], span)
    if word == "pass" and prefix.endswith(
        ("by", "com", "multi", "first", "second", "ask", "sur", "low", "high")
    ):
        return None
    if word.startswith(("pass", "pw", "psk", "mnemonic")):
        is_verb = word == "pass" and not re.search(r"[\w.-]$", prefix)
        return SecretName(*span, "password", is_explicit, accepts_words=True, min_length=8 if is_verb else 4)
    if word in ("secret", "token") or word.startswith("cred"):
        return SecretName(
            *span, "credential" if word.startswith("cred") else word, is_explicit, word == "secret"
        )
    if word != "key":
        return SecretName(*span, "secret", is_explicit=False)
    if _CRYPTOGRAPHIC_KEY_PREFIX.search(prefix[-12:]):
        return SecretName(*span, "api-key", is_explicit, accepts_words=True)
    return SecretName(*span, "api-key", is_explicit and _SECRET_KEY_PREFIX.search(prefix[-12:]) is not None)


def _match_assignment(
    text: str, lower: str, name: SecretName, prefix: str, *, is_settings_file: bool
) -> tuple[int, int] | None:
    match = _ASSIGNMENT.match(lower, name.end)
    if not match:
        return None
    first, last = match.span(match.lastgroup or 0)
    sign, value = match["sign"], text[first:last]
    if match["bare"]:
        written = text[name.start : first]
        is_shell = sign in ("=", ":-", ":=") and " " not in written and written.isupper()
        is_flag = sign == "=" and _FLAG_PREFIX.search(prefix)
        if is_shell or is_flag or (is_settings_file and sign in ("=", ":", ":=", "?=")):
            if not re.search(r"\$\{[\w.]*$", prefix):  # else a brace ends the default value
                stop = _END_OF_WORD.search(text, last, last + 500)
                last = stop.start() if stop else last
            is_value = True
        elif match[0].startswith("=" + match["bare"]) and _CONNECTION_STRING_PREFIX.search(prefix):
            stop = _END_OF_PARAMETER.search(text, last, last + 500)
            last, is_value = stop.start() if stop else last, True
        elif sign == ">":
            is_value = text.startswith("</", last)
        else:
            is_call = text[last : last + 1] in ("(", "[", "{")
            is_value = sign in ("=", ":", ":=", "=>", ":-", "?=") and _is_literal(value) and not is_call
    elif sign == ",":
        is_value = bool(_ENVIRONMENT_LOOKUP.search(prefix)) or _is_literal(value)
    elif sign == "(":
        is_value = (bool(_SETTER_PREFIX.search(prefix)) and name.kind == "password") or _is_literal(value)
    elif not sign:  # a macro, SQL or prose
        is_value = text[name.start : name.end].isupper() or _is_literal(value)
        is_value |= bool(_DIRECTIVE_PREFIX.fullmatch(prefix)) and text[last + 1 : last + 2] in ("", "\n", ";")
        is_value |= name.kind == "password" and prefix.endswith((":", "-"))  # a keyword argument or a flag
    elif sign in (">", "!=", "==", "===") or match["template"] or "\n" in match[0]:
        is_key = text[last + 1 : last + 2] == ":" and sign not in ("!=", "==", "===")
        is_value = not is_key and (
            _is_literal(value) or (sign != ":" and sign != ">" and name.kind == "password")
        )
    else:  # after the colon of `a ? "password" : "text"`, a plain word is no secret
        is_value = not match[0].startswith(("' :", '" :')) or _is_literal(value)
    return (first, last) if is_value and _is_secret_value(name, text[first:last]) else None


def _match_separated(text: str, lower: str, name: SecretName, prefix: str) -> tuple[int, int] | None:
    match = _SEPARATED.match(lower, name.end)
    if not match:
        return None
    first, last = match.span("value")
    value = text[first:last]
    if match["spaced"] is None:
        is_code = text[first - 1] not in "\"'>[" and _ATTRIBUTE.match(value) is not None
        is_value = not is_code and (bool(match["pair"]) or _is_literal(value))
    elif _FLAG_PREFIX.search(prefix) and not value.startswith("-") and not match["spaced"].strip():
        # Prose mentions flags too, as in "the --password option".
        is_value = _is_literal(value) or not re.search(r"\b(?:the|a|an|use|with|and|or) -[\w-]*$", prefix)
        is_value &= value not in ("option", "flag", "argument") and not (value.isupper() and value.isalpha())
    else:
        value = value.rstrip(".,;)")
        last = first + len(value)
        is_value = resembles_password(value) or is_random_key(value)
        is_value |= name.kind == "password" and _is_literal(value) and not _SYNTAX.search(value)
    return (first, last) if is_value and _is_secret_value(name, value) else None


def _is_literal(word: str) -> bool:
    """Return whether `word` is a value, in a position where it could be code or prose."""
    return len(word) >= 6 and has_letters_and_digits(word) and not _CODE.fullmatch(word)


def resembles_password(word: str) -> bool:
    """Return whether `word` mixes letters with digits or symbols as chosen passwords do."""
    if not _is_literal(word) or len(word) < 8 or _SYNTAX.search(word) or TEMPLATE_VALUE.search(word):
        return False
    if _TECHNICAL_TERM.fullmatch(word) or "://" in word:
        return False
    is_mixed_case = not word.islower() and not word.isupper()
    if _PASSWORD_SYMBOL.search(word):
        return not _PACKAGE_OR_ADDRESS.search(word)
    if _TERM_IN_IDENTIFIER.search(word):
        return False
    return is_mixed_case or len(_DIGIT_FOR_LETTER.findall(word)) > 1


def is_random_key(word: str) -> bool:
    if _HEX_KEY.fullmatch(word):
        return len(set(word)) > 6 and "0123456789" not in word
    return len(word) >= 12 and not _SYNTAX.search(word) and is_high_entropy(word)


def _is_secret_value(name: SecretName, value: str) -> bool:
    if len(value) < name.min_length or "://" in value or _TECHNICAL_TERM.fullmatch(value):
        return False
    if len(value) >= 32 and not _REGEX_OR_TEMPLATE.search(value) and is_high_entropy(value):
        return True
    if TEMPLATE_VALUE.search(value) or _REFERENCE.fullmatch(value):
        return False
    if " " in value:
        return name.is_explicit and name.accepts_words and not _SENTENCE.search(value)
    if not name.is_explicit:
        return is_random_key(value) or resembles_password(value)
    if name.accepts_words:
        return re.search(r"\w", value) is not None
    is_long_word = len(value) >= 20 and value.isalpha() and not value.islower()
    return has_letters_and_digits(value) or is_long_word or is_random_key(value)
