"""The error for invalid input. It states the location, the cause and the fix."""

from collections.abc import Iterable

from msgspec import Struct

from pytest_jev.core.redaction import redact_message, redact_tokens


class SourceLocation(Struct, frozen=True):
    path: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class InputError(Exception):
    """An error that the user can fix. Secrets in `message` and `location` are masked."""

    def __init__(self, message: str, location: SourceLocation | None = None) -> None:
        message = redact_message(message)
        super().__init__(f"{redact_tokens(str(location))}: {message}" if location else message)
        self.location = location


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """Return the likely fix for a `name` that is not in `known_names`."""
    import difflib

    names = list(known_names)
    if not names:
        return "there is none yet, so add it or remove this"
    by_lowercase = {known.lower(): known for known in names}
    if matches := difflib.get_close_matches(name[:200].lower(), by_lowercase, n=1):
        return f'did you mean "{by_lowercase[matches[0]]}"?'
    return f"use one of: {', '.join(names[:30])}"
