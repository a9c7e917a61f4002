"""Makes a subject safe to hash, send, log and show: plain data, with placeholders for its secrets."""

import dataclasses
import hashlib
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import replace
from itertools import islice

from pytest_jev.core.entropy import SecretSpan, is_public_field
from pytest_jev.core.redaction import PLACEHOLDER, Placeholders, find_tokens
from pytest_jev.core.scanning import compile_lazily
from pytest_jev.core.serialization import MAX_DEPTH, JsonObject, JsonValue, encode_json, format_value
from pytest_jev.core.subjects import Subject
from pytest_jev.judging.assigned_secrets import get_field_kind, has_letters_and_digits
from pytest_jev.judging.secrets import find_secrets, split_sections

_MIN_SECRET_LENGTH = 4
_MAX_REPEATED_SECRETS = 100  # secrets that are also searched for where no rule matches them
_MAX_PASSES = 4
_TRUNCATED_WORD = compile_lazily(r"(?<![\w+/-])[\w+/-]{4,}+(?=\.\.\.)|(?<=\.\.\.)[\w+/-]{4,}+")
_MAX_CLEAN_SECTIONS = 200_000  # about 20 MB
_clean_section_digests: set[bytes] = set()


def mask_subject(
    subject: Subject, keys: Sequence[str] = (), hash_secret: Callable[[str], str] | None = None
) -> Subject:
    """Return `subject` with placeholders for its secrets and for the known secrets `keys`.

    Masking is idempotent, so a stored case keeps its hash. `hash_secret` fills `Subject.secret_hashes`.
    """
    return Masker(keys).mask_subject(subject, hash_secret)


def normalize_subject(subject: Subject) -> Subject:
    """Return `subject` with its evidence as JSON data, unmasked."""
    # The diff first, so that editing the description cannot renumber its placeholders.
    order = sorted(subject.evidence, key=lambda name: name != "diff")
    try:
        return replace(
            subject, evidence=_convert_mapping(((name, subject.evidence[name]) for name in order), 0)
        )
    except RecursionError:
        return Subject(subject.id, error=f"the evidence nests more than {MAX_DEPTH} deep; flatten it")


class Masker:
    """Masks a subject, and then any output that may repeat its secrets."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = keys
        self._placeholders = Placeholders()
        self._repeated: dict[str, str] = {}

    @property
    def found_secrets(self) -> bool:
        return bool(self._placeholders.by_secret)

    def mask_subject(self, subject: Subject, hash_secret: Callable[[str], str] | None = None) -> Subject:
        subject = normalize_subject(subject)
        evidence, secrets = subject.evidence, self._placeholders.by_secret
        self._placeholders.reserve_numbers(encode_json(evidence))
        # A placeholder changes the context of its neighbours, so passes repeat until one finds nothing.
        for _ in range(_MAX_PASSES):
            previous, evidence = evidence, _map_fields(evidence, self._mask_field)
            if secrets:
                self._index_repeated_secrets()
                evidence = _map_fields(evidence, self._mask_repeats)
            if not secrets or evidence == previous:
                break
        hashes = (
            {placeholder: hash_secret(secret) for secret, placeholder in secrets.items()}
            if hash_secret
            else {}
        )
        return replace(
            subject,
            id=self._mask_identifier(subject.id),
            evidence=evidence,
            missing={name: self.mask_output(reason) for name, reason in subject.missing.items()},
            error=self._mask_identifier(subject.error),
            omitted_files={
                self._mask_identifier(path): reason for path, reason in subject.omitted_files.items()
            },
            secret_hashes={**subject.secret_hashes, **hashes},
        )

    def mask_output(self, text: str) -> str:
        """Mask `text`, including known secrets that an ellipsis has truncated."""
        if "..." in text:
            text = _TRUNCATED_WORD.sub(self._mask_fragment, text)
        text = self._mask_field(text, "")
        # Output has lost the names that identified plain-word secrets, so all known secrets are replaced.
        known = self._placeholders.by_secret
        return _replace_secrets(
            text, {secret: known[secret] for secret in _select_longest(known, 6)} | self._repeated
        )

    def _mask_fragment(self, match: re.Match[str]) -> str:
        return next(
            (placeholder for secret, placeholder in self._repeated.items() if match[0] in secret), match[0]
        )

    def _mask_identifier(self, text: str) -> str:
        spans = [*find_tokens(text), *self._find_keys(text)] if text else []
        return self._placeholders.replace_spans(text, spans) if spans else text

    def _mask_field(self, text: str, field_name: str) -> str:
        if len(text) < _MIN_SECRET_LENGTH:
            return text
        if kind := get_field_kind(field_name, _hide_placeholders(text)):
            # A token's own kind is more specific than that of its field.
            return self._placeholders.replace_spans(
                text, [*find_tokens(text), *self._find_keys(text), (0, len(text), kind)]
            )
        if len(text) <= 2 * _MIN_SECRET_LENGTH:  # too short for any rule
            return self._placeholders.replace_spans(text, spans) if (spans := self._find_keys(text)) else text
        check_entropy = not is_public_field(field_name)
        return "".join([self._mask_section(*section, check_entropy) for section in split_sections(text)])

    def _mask_section(self, text: str, paths: tuple[str, ...], check_entropy: bool) -> str:
        spans = _scan_section(text, paths, check_entropy) + self._find_keys(text)
        return self._placeholders.replace_spans(text, spans) if spans else text

    def _find_keys(self, text: str) -> list[SecretSpan]:
        present = filter(text.__contains__, self._keys)
        return [(*match.span(), "api-key") for key in present for match in re.finditer(re.escape(key), text)]

    def _mask_repeats(self, text: str, field_name: str) -> str:
        """A password that the diff sets may be repeated, without its name, in the description."""
        return _replace_secrets(text, self._repeated)

    def _index_repeated_secrets(self) -> None:
        """Select the secrets that no ordinary word could be mistaken for, longest first."""
        unquoted = {
            secret.strip("\"'"): placeholder for secret, placeholder in self._placeholders.by_secret.items()
        }
        distinctive = _select_longest(filter(has_letters_and_digits, unquoted), 8)
        self._repeated = {secret: unquoted[secret] for secret in distinctive}


def _scan_section(text: str, paths: tuple[str, ...], check_entropy: bool) -> list[SecretSpan]:
    """Return the secrets in one section. A clean one is scanned once, however often a run masks it."""
    key = f"{paths!a}{check_entropy}{text}".encode(errors="surrogatepass")
    if (digest := hashlib.sha256(key).digest()) in _clean_section_digests:
        return []
    spans = find_secrets(_hide_placeholders(text), paths, check_entropy=check_entropy)
    if not spans:
        if len(_clean_section_digests) >= _MAX_CLEAN_SECTIONS:
            _clean_section_digests.clear()
        _clean_section_digests.add(digest)
    return spans


def _hide_placeholders(text: str) -> str:
    """Replace each placeholder, which reads as an assignment to "SECRET", with a template variable."""
    if "[SECRET:" not in text:
        return text
    return PLACEHOLDER.sub(lambda match: "${".ljust(len(match[0]) - 1, "_") + "}", text)


def _select_longest(secrets: Iterable[str], min_length: int) -> list[str]:
    """Return the first secrets of at least `min_length` characters, longest first."""
    selected = islice((secret for secret in secrets if len(secret) >= min_length), _MAX_REPEATED_SECRETS)
    return sorted(selected, key=len, reverse=True)


def _replace_secrets(text: str, placeholders: Mapping[str, str]) -> str:
    present = [secret for secret in placeholders if secret in text]
    if not present:
        return text
    pattern = "|".join([PLACEHOLDER.pattern, *map(re.escape, present)])
    return re.sub(pattern, lambda match: placeholders.get(match[0], match[0]), text)


def _map_fields(fields: JsonObject, transform: Callable[[str, str], str]) -> JsonObject:
    # A key is an identifier, so it is masked as the field `id` is.
    return {transform(key, "id"): _map_strings(value, transform, key) for key, value in fields.items()}


def _map_strings(value: JsonValue, transform: Callable[[str, str], str], field_name: str) -> JsonValue:
    if isinstance(value, str):
        return transform(value, field_name)
    if isinstance(value, dict):
        return _map_fields(value, transform)
    if isinstance(value, list):
        return [_map_strings(each, transform, field_name) for each in value]
    return value


def _convert_mapping(pairs: Iterable[tuple[object, object]], depth: int) -> JsonObject:
    return {
        format_value(_convert_to_json(key, depth + 1)): _convert_to_json(value, depth + 1)
        for key, value in pairs
    }


def _convert_to_json(value: object, depth: int) -> JsonValue:
    if isinstance(value, str):
        # The round trip makes an enum's member plain text, and drops lone surrogates, which cannot be sent.
        return value.encode(errors="replace").decode()
    if (
        value is None
        or type(value) is bool
        or type(value) is int
        or (type(value) is float and math.isfinite(value))
    ):
        return value
    if depth > MAX_DEPTH:
        raise RecursionError
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "model_dump"):
        value = value.model_dump()
    if isinstance(value, Mapping):
        return _convert_mapping(value.items(), depth)
    if isinstance(value, list | tuple | set | frozenset):
        ordered = value if isinstance(value, list | tuple) else sorted(value, key=str)
        return [_convert_to_json(each, depth + 1) for each in ordered]
    return _convert_to_json(value.decode(errors="replace") if isinstance(value, bytes) else str(value), depth)
