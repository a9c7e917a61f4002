"""Generates secrets at run time, so that no token-shaped string is stored in the repository."""

import random
import re
import string

from pytest_jev.core.subjects import Subject
from pytest_jev.judging.masking import mask_subject

_RANDOM = random.Random(3)
_ALPHABETS = {
    "b": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + "234567",
    "d": string.digits,
    "a": string.ascii_lowercase,
    "s": string.ascii_letters + string.digits + "+/",
    "u": string.ascii_letters + string.digits + "-_",
    "p": string.ascii_letters + string.digits + "!@#%^*",
}


def generate_token(length, alphabet=string.ascii_letters + string.digits):
    return "7" + "".join(_RANDOM.choices(alphabet, k=length - 1))


def mask_text(text, keys=()):
    return mask_subject(Subject("", {"text": text}), keys).evidence["text"]


def build_diff(name, *lines):
    return f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -0,0 +1 @@\n" + "".join(
        f"+{line}\n" for line in lines
    )


def read_corpus(path):
    """Return the file name, text and secret of each line of `path`, a model-written list of invented secrets.

    A line is `FILE | TEXT`. An empty FILE stands for the commit message, and `⏎` for a line break. The secret
    is between `«` and `»`. In it, `{b32}` is 32 random characters of the alphabet `b`.
    """
    generator = random.Random(path.name)

    def expand_pattern(match):
        return "".join(generator.choices(_ALPHABETS[match[1]], k=int(match[2])))

    entries = []
    for line in path.read_text("utf-8").splitlines():
        file_name, _, text = line.partition(" | ")
        before, pattern, after = re.split("[«»]", text.replace("⏎", "\n"))
        secret = re.sub(r"\{([A-Za-z])(\d+)\}", expand_pattern, pattern)
        entries.append((file_name, before + secret + after, secret))
    return entries


def has_leaked(secret, output):
    """Return whether `output` contains `secret`, or eight consecutive characters of it."""
    return any(secret[start : start + 8] in output for start in range(max(len(secret) - 8, 0) + 1))
