"""Runs git with the user's configuration overridden. Never modifies the repository."""

import glob
import io
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from msgspec import Struct

from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_line

MAX_FILES = 20_000
_SETTINGS = (
    "core.quotePath=false",
    "diff.suppressBlankEmpty=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
)
# Hooks and wrappers set these. They would select another repository or change git's output.
_IGNORED_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_DIFF_OPTS"),
    *("GIT_EXTERNAL_DIFF", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS"),
    "GIT_ICASE_PATHSPECS",
)
_PATCH_FLAGS = ("-r", "-p", "-M", "-l2000", "--text", "--indent-heuristic", "--ignore-submodules=none")
# `git diff` obeys the configuration that `git diff-tree` ignores, so each setting is overridden.
_CONTENT_DIFF_FLAGS = (
    *("--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=3"),
    *("--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic", f"-O{os.devnull}"),
)
_BYTECODE_GLOB = "**/__pycache__/**"  # written by pytest before the change is read


class StatusEntry(Struct, frozen=True):
    code: str  # the two columns of `git status --porcelain`: the index, then the working tree
    path: str

    @property
    def is_untracked(self) -> bool:
        return self.code == "??"

    @property
    def is_staged(self) -> bool:
        return self.code[0] not in " ?"

    @property
    def is_repository(self) -> bool:
        """Git lists the files of every untracked directory except one that is itself a repository."""
        return self.is_untracked and self.path.endswith("/")


class Git:
    def __init__(self, directory: Path) -> None:
        self._env = {name: value for name, value in os.environ.items() if name not in _IGNORED_VARIABLES}
        self._env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
        self.top = directory
        paths = self.run_command(
            "rev-parse", "--show-toplevel", "--git-path", "index", "--git-path", "objects"
        )
        self.top, self._index, self._objects = (directory / line for line in os.fsdecode(paths).splitlines())

    def use_inherited_index(self, env: Mapping[str, str]) -> None:
        """Read the index that a hook is given: `git commit -a` and `git commit PATH` use a temporary one."""
        if name := env.get("GIT_INDEX_FILE"):
            self._index = self.top / name
            if not self._index.is_file():
                raise InputError(f'GIT_INDEX_FILE: "{format_line(name)}" is not a file; correct or unset it')
            self._env["GIT_INDEX_FILE"] = str(self._index)

    def run_command(self, *args: str, stdin: bytes = b"") -> bytes:
        with self._start_process(args) as process:
            output, errors = process.communicate(stdin)
        if process.returncode:
            raise _create_git_error(args, errors)
        return output

    def read_output(self, *args: str) -> str:
        return self.run_command(*args).decode(errors="backslashreplace").strip()

    def read_optional_output(self, *args: str) -> str:
        """Return the output of the command, or "" if it fails."""
        try:
            return self.read_output(*args)
        except InputError:
            return ""

    def resolve_commit(self, ref: str) -> str:
        return self.read_optional_output(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"
        )

    def list_parents(self, commit: str) -> list[str]:
        """Return the parents in the commit object: a shallow clone hides them from other commands."""
        header = self.read_output("cat-file", "commit", commit).partition("\n\n")[0]
        return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]

    def hash_empty_tree(self) -> str:
        return self.read_output("hash-object", "-t", "tree", "--stdin")

    def list_edited_paths(self, store: str = "") -> list[str]:
        """Return the modified and untracked paths outside the directory `store`."""
        return [entry.path for entry in self.read_status(store)]

    def read_status(self, store: str = "") -> list[StatusEntry]:
        flags = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
        entries = self.run_command("status", *flags, *_build_working_pathspecs(store)).split(b"\0")
        return [StatusEntry(entry[:2].decode(), os.fsdecode(entry[3:])) for entry in entries if entry]

    @contextmanager
    def snapshot_working_tree(self, store: str = "", skipped: Iterable[str] = ()) -> Iterator[str]:
        """Yield a tree of the working files. The paths in `skipped` stay as they are in the index."""
        pathspecs = [*_build_working_pathspecs(store)[1:], *map(_format_exclusion, skipped)]
        with self._use_temporary_index():
            flags = ("--all", "--pathspec-from-file=-", "--pathspec-file-nul")
            self.run_command("add", *flags, stdin=os.fsencode("\0".join(pathspecs)))
            yield self.read_output("write-tree")

    @contextmanager
    def write_index_tree(self) -> Iterator[str]:
        """Yield a tree of the staged files."""
        with self._use_temporary_index():
            yield self.read_output("write-tree")

    @contextmanager
    def _use_temporary_index(self) -> Iterator[None]:
        """Redirect writes to a copy of the index and a temporary object store, both deleted on exit."""
        original_env = self._env
        with tempfile.TemporaryDirectory(prefix="jev-") as directory:
            index = Path(directory, "index")
            if self._index.exists():
                shutil.copy2(self._index, index)
            objects = self._objects.as_posix().replace('"', '\\"')
            self._env = original_env | {
                "GIT_INDEX_FILE": str(index),
                "GIT_OBJECT_DIRECTORY": directory,
                "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{objects}"',  # quoted, since a colon would split it
            }
            try:
                yield
            finally:
                self._env = original_env

    def stream_patch(self, base: str, head: str) -> Generator[bytes]:
        """Yield the lines of the diff, so that an oversized one is rejected before it is fully read."""
        args = ("diff-tree", *_PATCH_FLAGS, "--full-index", base, head)
        with self._start_process(args) as process:
            assert process.stdout and process.stderr
            try:
                yield from process.stdout
            except GeneratorExit:
                process.kill()
                raise
            errors = process.stderr.read()
        if process.returncode:
            raise _create_git_error(args, errors)

    @contextmanager
    def open_blob_reader(self) -> Iterator[Callable[[str], bytes]]:
        """Yield a function from an object id to its content. One process, started on demand, serves it."""
        with ExitStack() as stack:
            start_process = cache(lambda: stack.enter_context(self._start_process(("cat-file", "--batch"))))

            def read_blob(object_id: str) -> bytes:
                if not object_id.strip("0"):
                    return b""
                process = start_process()
                assert process.stdin and process.stdout
                process.stdin.write(f"{object_id}\n".encode())
                process.stdin.flush()
                size = process.stdout.readline().rpartition(b" ")[2].strip()
                if not size.isdigit():
                    raise InputError(f"this clone lacks the object {object_id[:7]}; fetch it again")
                return process.stdout.read(int(size) + 1)[:-1]

            yield read_blob

    def diff_contents(self, old: bytes, new: bytes) -> bytes:
        """Return the hunks that turn `old` into `new`, without a file header."""
        if old == new:
            return b""
        with tempfile.TemporaryDirectory(prefix="jev-") as directory:
            paths = Path(directory, "old"), Path(directory, "new")
            for path, content in zip(paths, (old, new), strict=True):
                path.write_bytes(content)
            args = ("-c", "core.autocrlf=false", "diff", *_CONTENT_DIFF_FLAGS, "--", *map(str, paths))
            with self._start_process(args) as process:
                output, errors = process.communicate()
        if process.returncode not in (0, 1) or (process.returncode and not output):
            raise _create_git_error(("diff",), errors)
        _, marker, hunks = output.partition(b"\n@@")
        return marker[1:] + hunks

    def list_messages(self, base: str, head: str, ignored: Iterable[str]) -> list[str]:
        """Return the commit messages, oldest first, except of commits that touch only `ignored` globs."""
        flags = ("--reverse", "--no-merges", "--full-history", "--encoding=UTF-8", "--format=%B%x00")
        output = self.read_output("rev-list", *flags, head, f"^{base}", *_build_pathspecs(ignored))
        # Each entry starts with a line "commit <id>".
        messages = (entry.strip().partition("\n")[2].strip() for entry in output.split("\0"))
        return list(filter(None, messages))

    def list_paths(self, tree: str, paths: Iterable[str] = ()) -> list[str]:
        """Return the files at or under `paths` in `tree`, or all files if `paths` is empty."""
        entries = self.run_command("ls-tree", "-r", "-z", tree, "--", *paths).split(b"\0")
        return [os.fsdecode(entry.partition(b"\t")[2]) for entry in entries if b" blob " in entry[:12]]

    def read_files(self, tree: str, paths: Iterable[str], suffixes: tuple[str, ...]) -> dict[str, bytes]:
        """Return the content of the non-hidden files with `suffixes` at or under `paths` in `tree`."""
        names = self.list_paths(tree, paths)
        names = [name for name in names if name.lower().endswith(suffixes) and Path(name).name[0] != "."]
        if invalid := [name for name in names if "\n" in name]:
            raise InputError(
                f'the name of "{format_line(invalid[0])}" has a line break in it; rename the file'
            )
        stdin = os.fsencode("".join(f"{tree}:{name}\n" for name in names))
        batch_output = io.BytesIO(
            self.run_command("cat-file", "--batch", "--follow-symlinks", stdin=stdin) if names else b""
        )
        files = {}
        for name in names:
            size = batch_output.readline().split()[-1]
            if not size.isdigit():
                raise InputError(f'this clone lacks the content of "{format_line(name)}"; fetch it again')
            files[name] = batch_output.read(int(size) + 1)[:-1]
        return files

    def read_source(self, tree: str, root: Path, name: str) -> bytes | None:
        """Return the content in `tree` of the Python file `name` under the directory `root`, if it exists."""
        path = (root.resolve().relative_to(self.top.resolve()) / name).as_posix()
        return self.read_files(tree, [path], (".py",)).get(path)

    def _start_process(self, args: tuple[str, ...]) -> subprocess.Popen[bytes]:
        command = ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *args]
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                command, cwd=self.top, env=self._env, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise InputError(f"git cannot be run ({error.strerror}); install it") from None


def _build_pathspecs(excluded_globs: Iterable[str]) -> list[str]:
    return ["--", ".", *(f":(exclude,glob){each}" for each in excluded_globs)]


def _format_exclusion(path: str) -> str:
    if path.endswith("/"):
        return f":(exclude,literal){path}"
    # The first character is escaped too, for the reason given in `_build_working_pathspecs`.
    return ":(exclude,glob)" + re.sub(r"^.|[*?\[\\]", r"\\\g<0>", path)


def _build_working_pathspecs(store: str) -> list[str]:
    if not store:
        return _build_pathspecs([_BYTECODE_GLOB])
    # `git add` rejects even an exclusion that starts with the literal name of an ignored directory.
    return _build_pathspecs([_BYTECODE_GLOB, f"[{store[0]}]{glob.escape(store[1:])}/**"])


def _create_git_error(args: tuple[str, ...], errors: bytes) -> InputError:
    message = format_line(errors.decode(errors="replace"), 400)
    if "not a git repository" in message:
        return InputError("this is not a git repository; run `git init`, or give a change with --jev-change")
    return InputError(f"`git {args[0]}` failed: {message}")
