"""Finds the commit range of the change: from the options, the CI event, or the checked-out branch."""

from collections.abc import Mapping
from contextlib import closing
from copy import replace
from pathlib import Path

from msgspec import Struct

from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_line
from pytest_jev.sources.bases import BaseResolver
from pytest_jev.sources.events import RUN_EVENTS, Event, get_event_name, is_rerun, read_event
from pytest_jev.sources.git import Git

_NO_RERUN_TOKEN = (
    "a re-run's event has the text of the first attempt, which may have been edited since; "
    "pass GITHUB_TOKEN to pytest, or start a new run with a push or an edit"
)


class RangeOptions(Struct, frozen=True):
    base: str = ""
    head: str = ""
    title: str | None = None
    description: str | None = None
    staged: bool = False  # the change ends at the index, not at the working tree
    outputs: tuple[Path, ...] = ()  # files and directories that this run writes


class CommitRange(Struct, frozen=True):
    base: str  # a commit, or the empty tree
    head: str  # a commit, or the empty tree before the first commit
    origin: str  # how the range was found, for the terminal
    includes_uncommitted: bool = False
    subject_id: str = ""
    title: str | None = None  # None: taken from the commit messages
    description: str | None = None
    text_error: str = ""  # the reason that the event cannot supply a title or description that is None


def is_review_event(env: Mapping[str, str]) -> bool:
    """Return whether CI is running for a pull or merge request."""
    names = ("pull_request", "merge_group", "merge_request", "issue_comment", *RUN_EVENTS)
    return get_event_name(env) in names


def find_range(git: Git, options: RangeOptions, env: Mapping[str, str], has_edits: bool) -> CommitRange:
    """Return the range to judge. `has_edits` is whether there is uncommitted work to judge."""
    head = git.resolve_commit(options.head or "HEAD")
    if not head and options.head:
        raise InputError(f'--jev-head: "{format_line(options.head)}" is not a commit in this clone')
    if not head:
        tree = git.hash_empty_tree()
        return _add_text(CommitRange(tree, tree, "no commit yet", True), Event(), options, env)
    event = Event(default_branch=env.get("CI_DEFAULT_BRANCH", "")) if options.staged else read_event(env)
    finder = _RangeFinder(git, BaseResolver(git, event.default_branch), event, head)
    if options.base:
        commits = finder.find_explicit_range(options)
    elif options.head:
        commits = finder.find_branch_range(head)
    elif event_range := finder.find_event_range():
        commits = event_range
    else:
        branch = git.read_optional_output("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
        commits = replace(finder.find_branch_range(head, branch, has_edits), includes_uncommitted=True)
    return _add_text(commits, event, options, env)


def get_last_commit_range(git: Git, head: str) -> CommitRange:
    parents = git.list_parents(head)
    if parents and not git.resolve_commit(parents[0]):
        advice = BaseResolver(git).format_advice("use a deeper clone")
        raise InputError(f"the shallow clone lacks the parent of {head[:7]}; {advice}")
    return CommitRange(parents[0] if parents else git.hash_empty_tree(), head, "the last commit")


class _RangeFinder(Struct, frozen=True):
    git: Git
    bases: BaseResolver
    event: Event
    head: str

    def find_explicit_range(self, options: RangeOptions) -> CommitRange:
        tip = self._find_event_commit() if self.event.is_indirect and not options.head else ""
        # A checkout that contains the event's commit, such as its merge commit, is itself the change.
        if not tip or self.git.read_optional_output("merge-base", tip, self.head) == tip:
            tip = self.head
        base = self.bases.find_merge_base(options.base, tip)
        return CommitRange(base, tip, f"from {options.base}", not options.head and tip == self.head)

    def find_branch_range(self, tip: str, branch: str = "", has_edits: bool = False) -> CommitRange:
        default_branch, base = self.bases.find_default_merge_base(tip, branch)
        if base == tip and not has_edits and branch in ("", default_branch):
            return get_last_commit_range(self.git, tip)
        return CommitRange(base, tip, f"from the merge base with {default_branch}")

    def find_event_range(self) -> CommitRange | None:
        """Return the range that the event defines, or None if it defines none."""
        event, head = self.event, self.head
        if event.name == "merge_request":
            if not event.base_sha:
                raise InputError("GitLab names no base, as for an empty merge request; give --jev-base")
            return CommitRange(self.bases.find_merge_base(event.base_sha, head), head, "merge request")
        if event.pushed_branch:
            return self._find_push_range()
        parents = self.git.list_parents(head) if event.number and event.head_sha else []
        if parents[1:] == [event.head_sha]:  # GitHub's merge commit
            if not self.git.resolve_commit(parents[0]):
                raise InputError("the checkout has only the merge commit; set `fetch-depth: 2` on it")
            return CommitRange(parents[0], head, "pull request")
        if not (tip := self._find_event_commit()):
            return None
        if event.base_sha:
            origin = "merge queue" if event.name == "merge_group" else "pull request"
            return CommitRange(self.bases.find_merge_base(event.base_sha, tip), tip, origin)
        if event.name != "issue_comment":
            return self.find_branch_range(tip)
        if tip == self._find_pull_ref("merge"):
            return replace(get_last_commit_range(self.git, tip), origin="pull request")
        return CommitRange(self.bases.find_default_merge_base(tip, "")[1], tip, "pull request")

    def _find_push_range(self) -> CommitRange:
        event, head = self.event, self.head
        if event.default_branch not in ("", event.pushed_branch):
            # The whole branch: if each push were judged alone, a later harmless one would pass the check.
            base = self.bases.find_default_merge_base(head, "")[1]
            return CommitRange(base, head, f"push, from the merge base with {event.default_branch}")
        if not event.base_sha.strip("0"):
            return CommitRange(self.git.hash_empty_tree(), head, "first push")
        if event.is_forced and not self.git.resolve_commit(event.base_sha):
            raise InputError("a forced push replaced the commits that it started from; give --jev-base")
        return CommitRange(self.bases.find_merge_base(event.base_sha, head), head, "push")

    def _find_event_commit(self) -> str:
        """Return the commit that the event is about, or "" if it names none. Raise if the clone lacks it."""
        name, sha = self.event.name, self.event.head_sha
        if name == "issue_comment" and self.event.number:
            return self._find_commented_commit()
        if not sha or (sha := self.git.resolve_commit(sha)):
            return sha
        fix = f"use the pull_request event, or run `{self.bases.format_fetch_command(self.event.head_sha)}`"
        raise InputError(
            f"commit {self.event.head_sha[:7]} of the {name} event is not in this checkout; {fix}"
        )

    def _find_commented_commit(self) -> str:
        """An issue_comment payload has no commit id, so the workflow must fetch or check out the head."""
        if commit := self._find_pull_ref("merge") or self._find_pull_ref("head"):
            return commit
        if self.bases.find_default_merge_base(self.head, "")[1] != self.head:
            return self.head
        number = self.event.number
        command = self.bases.format_fetch_command(f"+refs/pull/{number}/head:refs/remotes/pull/{number}/head")
        cause = (
            f"the issue_comment event is about pull request {number}, but the default branch is checked out"
        )
        raise InputError(f"{cause}; run `{command}`, or give --jev-head")

    def _find_pull_ref(self, kind: str) -> str:
        name = f"pull/{self.event.number}/{kind}"
        return self.git.resolve_commit(f"refs/remotes/{name}") or self.git.resolve_commit(f"refs/{name}")


def _add_text(
    commits: CommitRange, event: Event, options: RangeOptions, env: Mapping[str, str]
) -> CommitRange:
    """Return `commits` with the subject id, title and description of `event`, overridden by `options`."""
    title, description, error = event.title, event.description, ""
    if event.name in ("merge_group", "merge_request") and None in (options.title, options.description):
        try:
            title, description = _fetch_text(event, env)
        except InputError as cause:
            error = f"{cause}; or give --jev-title and --jev-description"
    elif event.name == "pull_request" and is_rerun(env) and None in (options.title, options.description):
        title, description = _refresh_text(event, env) or (None, None)
        error = _NO_RERUN_TOKEN if title is None else ""
    prefix = "mr" if event.name == "merge_request" else "pr"
    return replace(
        commits,
        subject_id=f"{prefix}-{event.number}" if event.number else "",
        title=title if options.title is None else options.title,
        description=description if options.description is None else options.description,
        text_error=error,
    )


def _refresh_text(event: Event, env: Mapping[str, str]) -> tuple[str, str] | None:
    """Return the current title and description for a re-run, or None without a token.

    Raise InputError unless the base branch is still that of `event`, which decided the diff and the labels.
    """
    from pytest_jev.hosting.errors import HostingError
    from pytest_jev.hosting.factory import create_client

    try:
        if (client := create_client(env)) is None:
            return None
        with closing(client):
            request = client.get_pull_request(event.number)
    except HostingError as error:
        raise InputError(f"a re-run needs the current pull request, which cannot be read: {error}") from None
    if event.base_branch not in ("", request.base_branch):
        branches = format_line(f"from {event.base_branch} to {request.base_branch}")
        raise InputError(f"the base branch changed {branches} after this run started; re-run the latest run")
    return request.title, request.description


def _fetch_text(event: Event, env: Mapping[str, str]) -> tuple[str, str]:
    """Return the title and description from the API.

    A merge queue's event has neither. GitLab's runner expands `$NAME` in the variables that hold them.
    """
    from pytest_jev.hosting.errors import HostingError
    from pytest_jev.hosting.factory import create_client
    from pytest_jev.hosting.gitlab import read_merge_request

    try:
        if event.name == "merge_request":
            if request := read_merge_request(env):
                return request.title, request.description
            raise HostingError("CI_JOB_TOKEN or CI_API_V4_URL is not set; pass both to pytest")
        if event.number and (client := create_client(env)):
            with closing(client):
                request = client.get_pull_request(event.number)
            return request.title, request.description
    except HostingError as error:
        noun = "merge request" if event.name == "merge_request" else "queued pull request"
        raise InputError(f"the {noun} cannot be read: {error}") from None
    raise InputError(
        "a merge queue's event has no pull request text; pass GITHUB_TOKEN to pytest, "
        'deselect these questions there with -m "jev and not jev_prose"'
    )
