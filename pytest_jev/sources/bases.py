"""Resolves a base. A branch name selects its local and remote refs, and the newest merge base is used."""

import shlex
from functools import cached_property

from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_line
from pytest_jev.sources.git import Git

_COMMON_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")


class BaseResolver:
    def __init__(self, git: Git, event_default: str = "") -> None:
        """`event_default` is the default branch according to CI, if CI names one."""
        self._git, self._event_default = git, event_default

    @cached_property
    def remotes(self) -> list[str]:
        """The project's own remotes. A colleague's remote may already contain part of the change."""
        names = self._git.read_output("remote").split()
        return ["origin", "upstream"] if "origin" in names or not names else names

    @cached_property
    def _refs(self) -> dict[str, str]:
        """Every branch ref, mapped to its target if it is symbolic."""
        lines = self._git.read_output(
            "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"
        )
        return {name: target for name, _, target in (line.partition(" ") for line in lines.splitlines())}

    def list_branch_refs(self, branch: str) -> list[str]:
        """Return the refs of `branch` that exist, remote ones first."""
        tracked = self._git.read_optional_output("config", "--get", f"branch.{branch}.remote")
        remote_refs = (f"refs/remotes/{remote}/{branch}" for remote in (*self.remotes, tracked))
        return [ref for ref in dict.fromkeys([*remote_refs, f"refs/heads/{branch}"]) if ref in self._refs]

    def find_default_branch(self) -> tuple[str, list[str]]:
        """Return the name and the refs of the default branch. There are no refs if the clone lacks it."""
        if self._event_default:
            return self._event_default, self.list_branch_refs(self._event_default)
        for name in filter(None, (*map(self._get_remote_head, self.remotes), *_COMMON_DEFAULT_BRANCHES)):
            if refs := self.list_branch_refs(name):
                # A fork keeps the old name when its upstream renames the default branch.
                names = (self._get_remote_head("upstream"), name, *_COMMON_DEFAULT_BRANCHES)
                upstream = [ref for each in names if (ref := f"refs/remotes/upstream/{each}") in self._refs]
                return name, list(dict.fromkeys([*refs, *upstream[:1]]))
        if len(self._refs) == 1 and (ref := next(iter(self._refs))).startswith("refs/heads/"):
            return ref.removeprefix("refs/heads/"), [ref]
        return "", []

    def find_merge_base(self, base: str, head: str) -> str:
        """Return the commit where `head` left `base`, which is a branch name or any other revision."""
        is_exact = base == "HEAD" or self._git.resolve_commit(f"refs/tags/{base}")
        refs = [] if is_exact else self.list_branch_refs(base)
        name = format_line(base, 60)
        if not (refs := refs or list(filter(None, [self._git.resolve_commit(base)]))):
            raise InputError(f'the base "{name}" is not in this clone; {self.format_advice("check it")}')
        if merge_base := self._git.read_optional_output("merge-base", head, *refs):
            return merge_base
        cause = f'this clone shows no commit in common with the base "{name}"'
        raise InputError(f"{cause}; {self.format_advice('check it')}")

    def find_default_merge_base(self, head: str, branch: str) -> tuple[str, str]:
        """Return the default branch's name and the commit where `head`, the tip of `branch`, left it."""
        name, refs = self.find_default_branch()
        if not refs:
            advice = self.format_advice("give --jev-base", set_head=not name)
            raise InputError(f"the default branch is not in this clone; {advice}")
        other_refs = [ref for ref in refs if ref != f"refs/heads/{branch}"]
        if not other_refs:
            return name, head
        if merge_base := self._git.read_optional_output("merge-base", head, *other_refs):
            return name, merge_base
        advice = self.format_advice("give --jev-base")
        raise InputError(f"this clone shows no commit in common with {name}; {advice}")

    def format_advice(self, alternative: str, *, set_head: bool = False) -> str:
        """Return `alternative` and, if the clone has a remote, the command that fetches what it lacks."""
        if not self._git.read_output("remote"):
            return alternative
        command = self.format_fetch_command()
        if set_head:
            command += f" && git remote set-head {shlex.quote(self.remotes[0])} --auto"
        return f"{alternative}, or run `{command}` (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"

    def format_fetch_command(self, *refspecs: str) -> str:
        """The branch refspec is explicit because a single-branch clone is configured to fetch one branch."""
        remote = self.remotes[0]
        is_shallow = self._git.read_output("rev-parse", "--is-shallow-repository") == "true"
        flags = ["--unshallow"] if is_shallow else []
        branches = f"+refs/heads/*:refs/remotes/{remote}/*"
        return shlex.join(["git", "fetch", *flags, remote, branches, *refspecs])

    def _get_remote_head(self, remote: str) -> str:
        prefix = f"refs/remotes/{remote}/"
        return self._refs.get(f"{prefix}HEAD", "").removeprefix(prefix)
