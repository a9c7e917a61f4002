"""GitHub's REST API as a `HostingClient`."""

import re
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Annotated
from urllib.parse import quote

import msgspec
from msgspec import Meta, Struct

from pytest_jev.hosting.errors import ConfigurationError, HostingError, NotFoundError, PermissionDeniedError
from pytest_jev.hosting.protocol import DELETED_USER, Artifact, Comment, Commit, PullRequest, Timestamp, User
from pytest_jev.hosting.transport import Sleep, Transport

# Version 2026-03-10 removes `merge_commit_sha`. This one is supported until 2028-03-10.
_API_VERSION = "2022-11-28"
_ACTIONS_LOGIN = "github-actions[bot]"
_READ_PULLS = "the permission `pull-requests: read`"
_WRITE_PULLS = "the permission `pull-requests: write` (a fork's `pull_request` run is always read-only)"
_READ_ACTIONS = "the permission `actions: read`"
_WRITE_ACTIONS = "the permission `actions: write`; a run can be re-run 50 times, within 30 days"
_READ_METADATA = "read access to the repository's metadata"


class _User(Struct, frozen=True):
    id: int
    login: str


class _Repository(Struct, frozen=True):
    id: int
    owner: _User


class _Branch(Struct, frozen=True):
    ref: str
    sha: str
    repo: _Repository | None


class _PullRequest(Struct, frozen=True):
    number: int
    title: str
    body: str | None
    user: _User | None
    html_url: str
    head: _Branch
    base: _Branch
    merged_at: Timestamp | None
    merge_commit_sha: str | None


class _Signature(Struct, frozen=True):
    date: Timestamp | None = None


class _GitCommit(Struct, frozen=True):
    message: str
    author: _Signature | None


class _Commit(Struct, frozen=True):
    sha: str
    commit: _GitCommit


class _Comment(Struct, frozen=True):
    id: int
    user: _User | None
    html_url: str
    issue_url: Annotated[str, Meta(pattern=r"/[0-9]+$")]
    created_at: Timestamp
    updated_at: Timestamp
    body: str = ""


class _CommentPayload(Struct, frozen=True):
    body: str


class _Permission(Struct, frozen=True):
    permission: str
    user: _User | None


class _Review(Struct, frozen=True):
    user: _User | None
    state: str
    commit_id: str | None


class _WorkflowRun(Struct, frozen=True):
    id: int
    path: str
    status: str | None
    html_url: str
    head_sha: str
    head_branch: str | None
    head_repository: _Repository | None
    event: str = ""


class _WorkflowRunPage(Struct, frozen=True):
    workflow_runs: list[_WorkflowRun]


class _ArtifactRun(Struct, frozen=True):
    id: int | None = None
    repository_id: int | None = None
    head_repository_id: int | None = None
    head_sha: str = ""


class _Artifact(Struct, frozen=True):
    id: int
    name: str
    expired: bool
    created_at: Timestamp | None
    workflow_run: _ArtifactRun | None = None


class _ArtifactPage(Struct, frozen=True):
    artifacts: list[_Artifact]


class _EmptyReply(Struct, frozen=True):
    pass


class _PullRequestReference(Struct, frozen=True):
    number: int


class _Issue(Struct, frozen=True):
    number: int
    pull_request: _EmptyReply | None = None


class _Event(Struct, frozen=True):
    pull_request: _PullRequestReference | None = None
    issue: _Issue | None = None
    workflow_run: _WorkflowRun | None = None


class GitHubClient:
    max_comment_length = 65_536

    def __init__(self, environ: Mapping[str, str], sleep: Sleep = time.sleep) -> None:
        repository = environ.get("GITHUB_REPOSITORY", "")
        if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", repository):
            raise ConfigurationError(f"GITHUB_REPOSITORY is {repository!r}; set it to OWNER/NAME")
        self._repository = f"/repos/{repository}"
        self._event_path = environ.get("GITHUB_EVENT_PATH", "")
        self._own_login = environ.get("JEV_GITHUB_LOGIN", "")
        self._transport = Transport(
            environ,
            url_variable="GITHUB_API_URL",
            token_variable="GITHUB_TOKEN",
            headers={"accept": "application/vnd.github+json", "x-github-api-version": _API_VERSION},
            sleep=sleep,
        )

    def get_pull_request(self, number: int) -> PullRequest:
        path = f"{self._repository}/pulls/{number}"
        return _convert_pull_request(self._transport.get(path, _PullRequest, _READ_PULLS))

    def find_current_pull_request(self) -> PullRequest | None:
        event = self._read_event()
        if event.workflow_run:
            return self._find_pull_request_of_run(event.workflow_run)
        if event.pull_request:
            return self.get_pull_request(event.pull_request.number)
        if event.issue and event.issue.pull_request is not None:
            return self.get_pull_request(event.issue.number)
        return None

    def iter_merged_pull_requests(self, base_branch: str) -> Iterator[PullRequest]:
        closed = self._iter_pull_requests(state="closed", base=base_branch, sort="updated", direction="desc")
        return (pull_request for pull_request in closed if pull_request.merged_at)

    def list_commits(self, number: int) -> list[Commit]:
        path = f"{self._repository}/pulls/{number}/commits"
        return [
            Commit(item.sha, item.commit.message, item.commit.author.date if item.commit.author else None)
            for item in self._transport.iter_items(path, list[_Commit], _READ_PULLS)
        ]

    def list_comments(self, number: int) -> list[Comment]:
        path = f"{self._repository}/issues/{number}/comments"
        return list(map(_convert_comment, self._transport.iter_items(path, list[_Comment], _READ_PULLS)))

    def iter_repository_comments(self, since: datetime) -> Iterator[Comment]:
        params = {
            "since": f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "sort": "created",
            "direction": "asc",
        }
        path = f"{self._repository}/issues/comments"
        for comment in self._transport.iter_items(path, list[_Comment], _READ_PULLS, params):
            if re.search(r"/pull/\d+#", comment.html_url):  # the listing includes comments on issues
                yield _convert_comment(comment)

    def create_comment(self, number: int, body: str) -> Comment:
        path, payload = f"{self._repository}/issues/{number}/comments", _CommentPayload(body)
        return _convert_comment(self._transport.send("POST", path, _Comment, _WRITE_PULLS, payload))

    def update_comment(self, comment: Comment, body: str) -> Comment:
        path, payload = f"{self._repository}/issues/comments/{comment.id}", _CommentPayload(body)
        return _convert_comment(self._transport.send("PATCH", path, _Comment, _WRITE_PULLS, payload))

    def get_own_login(self) -> str:
        if not self._own_login:
            try:
                self._own_login = self._transport.get("/user", _User, _READ_METADATA).login
            except PermissionDeniedError:  # installation tokens, including a workflow's, cannot read /user
                self._own_login = _ACTIONS_LOGIN
        return self._own_login

    def is_bot(self, user: User) -> bool:
        return user.login.endswith("[bot]")  # a person's login cannot contain brackets

    def has_write_access(self, user: User) -> bool:
        path = f"{self._repository}/collaborators/{quote(user.login, safe='')}/permission"
        try:
            reply = self._transport.get(path, _Permission, _READ_METADATA)
        except NotFoundError:
            return False
        # `permission` reports the maintain role as write, and triage as read.
        return reply.permission in ("admin", "write") and reply.user is not None and reply.user.id == user.id

    def list_approvers(self, number: int, head_sha: str) -> list[User]:
        path = f"{self._repository}/pulls/{number}/reviews"
        # Reviews are chronological. A review that only comments leaves the reviewer's approval in effect.
        latest_reviews = {
            _convert_user(review.user): review
            for review in self._transport.iter_items(path, list[_Review], _READ_PULLS)
            if review.user and review.state not in ("COMMENTED", "PENDING")
        }
        return [
            user
            for user, review in latest_reviews.items()
            if review.state == "APPROVED" and review.commit_id == head_sha
        ]

    def rerun_check(self, pull_request: PullRequest, name: str, timeout: float = 600) -> str:
        runs = self._list_runs(pull_request)
        runs = [run for run in runs if PurePosixPath(run.path.partition("@")[0]).name == name]
        description = f"workflow {name!r} for commit {pull_request.head_sha[:12]}"
        if not runs:
            raise NotFoundError(f"{description} has no `pull_request` run; check the workflow's file name")
        latest = max(runs, key=lambda run: run.id)
        path = f"{self._repository}/actions/runs/{latest.id}"
        self._transport.wait_until(
            lambda: self._transport.get(path, _WorkflowRun, _READ_ACTIONS).status == "completed",
            timeout,
            description,
        )
        self._transport.send("POST", f"{path}/rerun", _EmptyReply, _WRITE_ACTIONS)
        return latest.html_url

    def iter_artifacts(self, name_prefix: str, since: datetime) -> Iterator[Artifact]:
        # The order of this listing is not documented, so every page is read.
        artifacts = self._iter_artifacts(f"{self._repository}/actions/artifacts", name_prefix)
        return (artifact for artifact in artifacts if artifact.created_at >= since)

    def list_triggering_artifacts(self, name_prefix: str) -> list[Artifact]:
        run = self._read_event().workflow_run
        return self._list_run_artifacts([run] if run else [], name_prefix)

    def list_check_artifacts(self, pull_request: PullRequest, name_prefix: str) -> list[Artifact]:
        return self._list_run_artifacts(self._list_runs(pull_request), name_prefix)

    def download_artifact(self, artifact: Artifact) -> bytes:
        return self._transport.download(
            f"{self._repository}/actions/artifacts/{artifact.id}/zip", _READ_ACTIONS
        )

    def close(self) -> None:
        self._transport.close()

    def _read_event(self) -> _Event:
        if not self._event_path:
            return _Event()
        try:
            return msgspec.json.decode(Path(self._event_path).read_bytes(), type=_Event)
        except (OSError, ValueError) as error:
            raise ConfigurationError(
                f"cannot read the event file in GITHUB_EVENT_PATH ({error}); mount it if this is a container"
            ) from None

    def _list_runs(self, pull_request: PullRequest) -> list[_WorkflowRun]:
        path = f"{self._repository}/actions/runs"
        params = {"head_sha": pull_request.head_sha, "event": "pull_request"}
        pages = self._transport.iter_pages(path, _WorkflowRunPage, _READ_ACTIONS, params)
        return [run for page in pages for run in page.workflow_runs if _is_run_of(run, pull_request)]

    def _list_run_artifacts(self, runs: list[_WorkflowRun], name_prefix: str) -> list[Artifact]:
        paths = (f"{self._repository}/actions/runs/{run.id}/artifacts" for run in runs)
        artifacts = (artifact for path in paths for artifact in self._iter_artifacts(path, name_prefix))
        return sorted(artifacts, key=lambda artifact: (artifact.created_at, artifact.id))

    def _find_pull_request_of_run(self, run: _WorkflowRun) -> PullRequest | None:
        if run.event == "pull_request_review":  # its `head_repository` need not be the fork
            candidates = self._iter_pull_requests(state="open", sort="updated", direction="desc")
            return next((item for item in candidates if item.head_sha == run.head_sha), None)
        # The event's `pull_requests` is empty for forks, and a number in the artifact is untrusted.
        if not run.head_repository or not run.head_branch:
            return None
        head = f"{run.head_repository.owner.login}:{run.head_branch}"
        matches = [
            item for item in self._iter_pull_requests(state="open", head=head) if _is_run_of(run, item)
        ]
        if len(matches) > 1:
            numbers = ", ".join(f"#{item.number}" for item in matches)
            raise HostingError(
                f"workflow run {run.id} matches pull requests {numbers}, which have the same head branch; "
                "use a separate branch for each"
            )
        return matches[0] if matches else None

    def _iter_pull_requests(self, **params: str) -> Iterator[PullRequest]:
        items = self._transport.iter_items(
            f"{self._repository}/pulls", list[_PullRequest], _READ_PULLS, params
        )
        return map(_convert_pull_request, items)

    def _iter_artifacts(self, path: str, name_prefix: str) -> Iterator[Artifact]:
        for page in self._transport.iter_pages(path, _ArtifactPage, _READ_ACTIONS):
            for item in page.artifacts:
                if item.created_at and item.name.startswith(name_prefix):
                    run = item.workflow_run or _ArtifactRun()
                    yield Artifact(
                        id=item.id,
                        name=item.name,
                        run_id=run.id,
                        head_sha=run.head_sha,
                        created_at=item.created_at,
                        is_expired=item.expired,
                        is_fork=run.repository_id is None or run.head_repository_id != run.repository_id,
                    )


def _is_run_of(run: _WorkflowRun, pull_request: PullRequest) -> bool:
    return (
        run.head_repository is not None
        and run.head_repository.id == pull_request.head_repository_id
        and run.head_branch == pull_request.head_branch
        and run.head_sha == pull_request.head_sha
    )


def _convert_user(user: _User | None) -> User:
    return User(user.id, user.login) if user else DELETED_USER


def _convert_comment(source: _Comment) -> Comment:
    return Comment(
        id=source.id,
        pull_request_number=int(source.issue_url.rpartition("/")[2]),
        author=_convert_user(source.user),
        body=source.body,
        url=source.html_url,
        created_at=source.created_at,
        is_edited=source.updated_at != source.created_at,
    )


def _convert_pull_request(source: _PullRequest) -> PullRequest:
    head_repository, base_repository = source.head.repo, source.base.repo
    return PullRequest(
        number=source.number,
        title=source.title,
        description=source.body or "",
        author=_convert_user(source.user),
        url=source.html_url,
        head_sha=source.head.sha,
        head_branch=source.head.ref,
        head_ref=f"refs/pull/{source.number}/head",
        head_repository_id=head_repository.id if head_repository else None,
        base_branch=source.base.ref,
        is_fork=not (head_repository and base_repository and head_repository.id == base_repository.id),
        merged_at=source.merged_at,
        # Before the merge, `merge_commit_sha` names a test merge.
        merged_sha=source.merge_commit_sha if source.merged_at else None,
    )
