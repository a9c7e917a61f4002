"""The key under which secrets are hashed, so that a label lapses when a masked secret is replaced.

An unkeyed hash would let any reader of a log verify guesses at the secret. The key is never logged or shown.
"""

import hashlib
import hmac
import os
import re
from functools import lru_cache

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.parsers.project import Project
from pytest_jev.sources.git import Git
from pytest_jev.storage.filesystem import lock_file, read_file, write_file

# Hidden, so that it is not read as a case. A YAML file among the cases is not part of a change's evidence.
KEY_FILE = ".label-key.yaml"
_HEADER = "# Keys the hashes of masked secrets in labels. Commit it. If it changes, those labels lapse.\n"


def hash_secret(project: Project, secret: str) -> str:
    """Stored format: the result is input to evidence hashes."""
    return hmac.new(_load_key(project).encode(), secret.encode(), "sha256").hexdigest()[:24]


def store_key(project: Project) -> None:
    """Write the current key beside the cases, for shallow clones and for history that is rewritten."""
    path = project.layout.cases / KEY_FILE
    if not path.exists():
        write_file(path, f'{_HEADER}key: "{_load_key(project)}"\n')


@lru_cache(maxsize=4)
def _load_key(project: Project) -> str:
    path = project.layout.cases / KEY_FILE
    if not path.exists():
        return _derive_repository_key(project) or _load_machine_key(project)
    if match := re.search(rb"\b[0-9a-f]{64}\b", read_file(path)):
        return match[0].decode()
    message = "expected a key of 64 hexadecimal digits; restore the file from git"
    raise InputError(message, SourceLocation(project.layout.format_path(path)))


def _derive_repository_key(project: Project) -> str:
    """Return a key that every full clone shares, or an empty string if the root commit is unavailable."""
    try:
        git = Git(project.layout.root)
        root = git.read_output("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
        # The commit's content, which its id does not reveal: ids appear in logs.
        content = git.run_command("cat-file", "commit", root)
    except InputError:
        return ""
    is_shallow_boundary = b"\nparent " in content.partition(b"\n\n")[0]
    return "" if is_shallow_boundary else hashlib.sha256(b"pytest-jev label key\0" + content).hexdigest()


def _load_machine_key(project: Project) -> str:
    path = project.layout.store / "label-key"
    try:
        with lock_file(path.with_suffix(".lock")):
            if not path.exists():
                write_file(path, os.urandom(32).hex())
    except OSError as error:
        fix = "make the directory writable, or move it with the ini key jev_store"
        raise InputError(f"cannot write {path} ({error.strerror}); {fix}") from None
    return read_file(path).decode()
