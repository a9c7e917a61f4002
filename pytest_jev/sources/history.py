"""Reads the changes that were last merged into the default branch, one per pull request."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from copy import replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from msgspec import Struct

from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_count
from pytest_jev.core.subjects import Subject
from pytest_jev.hosting.errors import HostingError
from pytest_jev.hosting.factory import create_client
from pytest_jev.hosting.merges import count_merged_commits
from pytest_jev.hosting.protocol import Commit, HostingClient, PullRequest
from pytest_jev.parsers.project import Project
from pytest_jev.sources.bases import BaseResolver
from pytest_jev.sources.change import Repository
from pytest_jev.sources.commit_range import CommitRange, get_last_commit_range
from pytest_jev.sources.git import Git

MAX_CHANGES = 5000
_MAX_COMMITS_PER_CHANGE = 30  # on average for the log that is read; exactly for a rebase without its API data
_MAX_UNMATCHED_REQUESTS = 200  # consecutive pull requests that were merged before the changes in question
_USES_MESSAGES = "titles and descriptions are from commit messages"
_REQUEST_NUMBER = re.compile(
    r"\AMerge pull request #(\d+)|\A.*\(#(\d+)\)$|^See merge request \S*!(\d+)$", re.M
)


class MergedChange(Struct, frozen=True):
    subject: Subject  # its id is the abbreviated id of its last commit
    request_id: str  # such as pr-12; empty if unknown


class History(Struct, frozen=True):
    tip: str = ""
    changes: list[MergedChange] = []  # newest first
    pull_request_count: int = 0  # of changes whose text is that of their pull request
    notes: list[str] = []


class _LogEntry(Struct, frozen=True):
    commit: Commit
    parents: list[str]
    committer: str
    committed_at: datetime


class _PullRequestIndex:
    """Finds pull requests by merged commit, and loads no more pages than that needs."""

    def __init__(self, client: HostingClient | None, branch: str) -> None:
        self.client = client
        self._pending = client.iter_merged_pull_requests(branch) if client else iter(())
        self._by_commit: dict[str | None, PullRequest] = {}
        self._merge_times: list[datetime] = []

    def find_request(self, entry: _LogEntry) -> PullRequest | None:
        # The API orders by update time, so old pull requests with new comments come among the recent ones.
        cutoff = entry.committed_at - timedelta(days=1)
        while entry.commit.sha not in self._by_commit:
            recent = self._merge_times[-_MAX_UNMATCHED_REQUESTS:]
            if len(recent) == _MAX_UNMATCHED_REQUESTS and max(recent) < cutoff:
                break
            if (request := next(self._pending, None)) is None:
                break
            self._by_commit[request.merged_sha] = request
            self._merge_times.append(request.merged_at or cutoff)
        return self._by_commit.get(entry.commit.sha)


def read_history(project: Project, count: int, environ: Mapping[str, str], tip: str = "") -> History:
    """Return the last `count` changes up to the commit `tip`, by default the tip of the default branch."""
    if not 0 < count <= MAX_CHANGES:
        raise InputError(f"the number of merged changes must be from 1 to {MAX_CHANGES:,}, not {count}")
    repository = Repository(project)
    git = repository.git
    branch, refs = BaseResolver(git).find_default_branch()
    if not (commit := git.resolve_commit(tip or [*refs, "HEAD"][0])):
        cause = f"lacks {tip[:10]}, where the last calibration's history ends" if tip else "has no commit"
        raise InputError(f"this clone {cause}; fetch the whole history, or give --jev-history N")
    entries = _read_log(git, commit, count * _MAX_COMMITS_PER_CHANGE)
    try:
        client = create_client(environ, git.read_optional_output("remote", "get-url", "origin"))
        if client:
            with closing(client):
                return _read_changes(repository, entries, count, _PullRequestIndex(client, branch))
        note = f"{_USES_MESSAGES}; set GITHUB_TOKEN or JEV_GITLAB_TOKEN to use those of the pull requests"
    except HostingError as error:
        note = f"{_USES_MESSAGES}, because the pull requests cannot be read: {error}"
    history = _read_changes(repository, entries, count, _PullRequestIndex(None, branch))
    return replace(history, notes=[note, *history.notes])


def _read_log(git: Git, tip: str, limit: int) -> list[_LogEntry]:
    flags = (
        "--first-parent",
        f"--max-count={limit}",
        "--encoding=UTF-8",
        "--format=%P%n%at%n%ct%n%ce%n%B%x00",
    )
    entries = []
    for text in git.read_output("rev-list", *flags, tip, "--").split("\0")[:-1]:
        header, parents, authored, committed, committer, message = text.lstrip("\n").split("\n", 5)
        authored_at, committed_at = (
            datetime.fromtimestamp(int(each or 0), UTC) for each in (authored, committed)
        )
        commit = Commit(header.removeprefix("commit "), message, authored_at)
        entries.append(_LogEntry(commit, parents.split(), committer, committed_at))
    return entries


def _read_changes(
    repository: Repository, entries: Sequence[_LogEntry], count: int, requests: _PullRequestIndex
) -> History:
    changes, request_count, errors = [], 0, []
    for group, request in _group_entries(entries, requests):
        sha = group[0].commit.sha
        try:
            # The log shows no parent for a root commit, nor for the oldest commit of a shallow clone.
            [base, *_] = group[-1].parents or [
                get_last_commit_range(repository.git, group[-1].commit.sha).base
            ]
            commit_range = CommitRange(base, sha, "a merged change")
            if request:
                commit_range = replace(commit_range, title=request.title, description=request.description)
            subject = repository.read_change(commit_range, compare_rules=False).subject
        except InputError as error:
            errors.append(f"{sha[:10]}: {error}")
            continue
        if subject.error or subject.skip_reason:  # it is empty, or has only the gate's own files
            continue
        changes.append(MergedChange(replace(subject, id=sha[:10]), _format_request_id(group[0], request)))
        request_count += request is not None
        if len(changes) == count:
            break
    notes = [f"skipped {format_count(len(errors), 'change')}, such as {errors[0]}"] if errors else []
    if len(changes) < count:
        notes.append(
            f"this clone has only {format_count(len(changes), 'merged change')} of the {count} requested"
        )
    return History(entries[0].commit.sha, changes, request_count, notes)


def _group_entries(
    entries: Sequence[_LogEntry], requests: _PullRequestIndex
) -> Iterator[tuple[Sequence[_LogEntry], PullRequest | None]]:
    """Yield the commits of each change: one for a merge or a squash, and several for a rebase."""
    index = 0
    while index < len(entries):
        entry, size = entries[index], 1
        request = requests.find_request(entry)
        is_merge, is_last = len(entry.parents) > 1, index + 1 == len(entries)
        if request and requests.client:
            if not (is_merge or is_last or requests.find_request(entries[index + 1])):
                commits = requests.client.list_commits(request.number)
                size = count_merged_commits(
                    commits, [each.commit for each in entries[index : index + len(commits)]]
                )
        else:
            size = _count_rebased_commits(entries, index, requests)
        yield entries[index : index + size], request
        index += size


def _count_rebased_commits(entries: Sequence[_LogEntry], index: int, requests: _PullRequestIndex) -> int:
    """One rebase gives its commits one committer and one commit time, which is after their author times."""

    def is_same_rebase(entry: _LogEntry) -> bool:
        return (
            (entry.committer, entry.committed_at) == (entries[index].committer, entries[index].committed_at)
            and entry.commit.authored_at != entry.committed_at
            and len(entry.parents) == 1
            and not _REQUEST_NUMBER.search(entry.commit.message)
            and not requests.find_request(entry)
        )

    size = len(list(takewhile(is_same_rebase, entries[index : index + _MAX_COMMITS_PER_CHANGE + 1])))
    # A longer series, or the rest of one, is a rewritten or imported history.
    is_long_series = size > _MAX_COMMITS_PER_CHANGE or (index and is_same_rebase(entries[index - 1]))
    return 1 if is_long_series else max(size, 1)


def _format_request_id(entry: _LogEntry, request: PullRequest | None) -> str:
    match = _REQUEST_NUMBER.search(entry.commit.message)
    if request:
        return f"{'mr' if 'merge-requests' in request.head_ref else 'pr'}-{request.number}"
    return "" if match is None else f"mr-{match[3]}" if match[3] else f"pr-{match[1] or match[2]}"
