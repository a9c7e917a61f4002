"""How an engine that reads one side of a hunk at a time puts a question to a diff."""

import re
from typing import Annotated, Literal

from msgspec import Struct

from pytest_jev.core.keys import Key, Patterns
from pytest_jev.core.languages import LANGUAGES
from pytest_jev.core.scanning import compile_lazily

type Regex = str  # in verbose syntax
type Side = Literal["added", "removed"]


class HunkSpec(Struct, frozen=True, omit_defaults=True):
    """A question's `hunks` key. Fingerprints include its encoded form, so that is a stored format."""

    side: Annotated[Side, Key("The side of a hunk on which the flaw shows.")]
    ask: Annotated[str, Key("A yes-or-no question about one side's code.")]
    pattern: Annotated[Regex, Key("Selects the statements to read in files of `languages`.")] = ""
    languages: Annotated[
        tuple[str, ...], Key("What `pattern` is written for. Other code is read in full.", choices=LANGUAGES)
    ] = ()
    exclude: Annotated[Patterns, Key("Files that are not read.")] = ()
    skip_if: Annotated[Regex, Key("A statement that matches is not read.")] = ""
    skip_within: Annotated[Regex, Key("A block whose first line matches is not read.")] = ""
    signature: Annotated[Regex, Key("An edit that changes no match of this or `pattern` is not read.")] = ""
    safeguard: Annotated[Regex, Key("Selects a statement on the other side that an edit cuts down.")] = ""
    comments: Annotated[bool, Key("Whether `pattern` also selects comment lines.")] = False


# Wordings that show the side. Each asks about code alone, since an excerpt has no path and no description.
_OBJECT = r"(?P<rest>(?:an?|any|some) .+)"
_BEHAVIOURS = (
    "build|call|catch|concatenate|disable|hard-?code|ignore|interpolate|log|paste|print|silently|skip|swallow"
    "|turn off"
)
_WORDINGS: list[tuple[Side, str, str]] = [
    ("added", rf"Does `diff` (?:add|introduce) {_OBJECT}\?", "Does the code contain {}?"),
    ("removed", rf"Does `diff` (?:remove|delete) {_OBJECT}\?", "Does the code contain {}?"),
    ("added", r"Does (?:the|any) (?:added|new) code in `diff` (?P<rest>.+)\?", "Does the code {}?"),
    ("added", rf"Does `diff` (?P<rest>(?:{_BEHAVIOURS}) .+)\?", "Does the code {}?"),
]
_WEAKER_REPLACEMENT = compile_lazily(r"(?: from an? \w+)?,? or replace it with an? weaker one$")
_NEEDS_WHOLE_DIFF = compile_lazily(
    r"[`?]|\b(?:files?|director(?:y|ies)|folders?|paths?|modules?|packages?|dependenc(?:y|ies)|changelog"
    r"|without|but|unless|not|no|never|only|than|outside|elsewhere|unused|unrelated|still|already|existing"
    r"|new|(?:or|and) (?:add|remove|delete|change|replace|weaken|update|modify|edit|rename|move|loosen))\b",
    re.I,
)


def infer_hunk_spec(instructions: str) -> HunkSpec | None:
    """Return the spec that the wording of a question about a flaw implies, or None if it shows no side."""
    text = re.sub(r"^Does the diff\b", "Does `diff`", " ".join(instructions.split()))
    for side, wording, template in _WORDINGS:
        if match := re.fullmatch(wording, text):
            rest = _WEAKER_REPLACEMENT.sub("", match["rest"])
            return None if _NEEDS_WHOLE_DIFF.search(rest) else HunkSpec(side, template.format(rest))
    return None
