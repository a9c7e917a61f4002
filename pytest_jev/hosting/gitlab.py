"""GitLab's REST API as a `HostingClient`."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import UTC, datetime
from urllib.parse import quote

from msgspec import Struct

from pytest_jev.hosting.errors import ConfigurationError, NotFoundError
from pytest_jev.hosting.protocol import DELETED_USER, Artifact, Comment, Commit, PullRequest, Timestamp, User
from pytest_jev.hosting.transport import Sleep, Transport

_DEVELOPER_ACCESS_LEVEL = 30
_APPROVAL_NOTE = "approved this merge request"
_FINISHED_STATUSES = ("success", "failed", "canceled", "skipped", "manual")
_READ = "read access to the project (for an access token: the read_api scope and the Reporter role)"
_WRITE = "the api scope and the Developer role"


class _User(Struct, frozen=True):
    id: int
    username: str


class _Account(Struct, frozen=True):
    bot: bool


class _Member(Struct, frozen=True):
    access_level: int
    state: str
    membership_state: str = "active"


class _Pipeline(Struct, frozen=True):
    id: int
    project_id: int
    sha: str


class _MergeRequest(Struct, frozen=True):
    iid: int
    title: str
    description: str | None
    author: _User | None
    web_url: str
    state: str
    sha: str | None
    source_branch: str
    target_branch: str
    source_project_id: int | None
    target_project_id: int
    updated_at: Timestamp
    merged_at: Timestamp | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None
    head_pipeline: _Pipeline | None = None


class _Commit(Struct, frozen=True):
    id: str
    message: str
    authored_date: Timestamp


class _Note(Struct, frozen=True):
    id: int
    body: str
    author: _User | None
    system: bool
    created_at: Timestamp
    updated_at: Timestamp


class _NotePayload(Struct, frozen=True):
    body: str


class _Approval(Struct, frozen=True):
    user: _User


class _Approvals(Struct, frozen=True):
    approved_by: list[_Approval]


class _DiffVersion(Struct, frozen=True):
    id: int
    head_commit_sha: str | None
    created_at: Timestamp


class _ArtifactsFile(Struct, frozen=True):
    filename: str | None = None


class _Job(Struct, frozen=True):
    id: int
    name: str
    status: str
    web_url: str
    created_at: Timestamp
    pipeline: _Pipeline
    artifacts_file: _ArtifactsFile | None = None
    artifacts_expire_at: Timestamp | None = None


def read_merge_request(environ: Mapping[str, str], sleep: Sleep = time.sleep) -> PullRequest | None:
    """Read the pipeline's merge request with CI_JOB_TOKEN, or return None if a variable for that is unset.

    The runner expands `$NAME` in CI_MERGE_REQUEST_TITLE and CI_MERGE_REQUEST_DESCRIPTION, and GitLab
    truncates the latter. The API returns both as written.
    """
    if not all(environ.get(name) for name in ("CI_MERGE_REQUEST_IID", "CI_JOB_TOKEN", "CI_API_V4_URL")):
        return None
    with closing(GitLabClient(environ, sleep, token_variable="CI_JOB_TOKEN")) as client:
        return client.find_current_pull_request()


class GitLabClient:
    max_comment_length = 1_000_000

    def __init__(
        self, environ: Mapping[str, str], sleep: Sleep = time.sleep, token_variable: str = "JEV_GITLAB_TOKEN"
    ) -> None:
        # In a fork's pipeline CI_PROJECT_ID is the fork, but the merge request belongs to the target project.
        project = environ.get("CI_MERGE_REQUEST_PROJECT_ID") or environ.get("CI_PROJECT_ID")
        if not project:
            raise ConfigurationError("CI_PROJECT_ID is not set; set it to the project's id or full path")
        self._project = f"/projects/{quote(project, safe='')}"
        self._transport = Transport(
            environ,
            url_variable="CI_API_V4_URL",
            token_variable=token_variable,
            token_header="job-token" if token_variable == "CI_JOB_TOKEN" else "private-token",
            sleep=sleep,
        )
        self._current_number = environ.get("CI_MERGE_REQUEST_IID", "")
        self._web_urls: dict[int, str] = {}

    def get_pull_request(self, number: int) -> PullRequest:
        return _convert_merge_request(self._get_merge_request(number))

    def find_current_pull_request(self) -> PullRequest | None:
        number = self._current_number
        if number and not number.isdecimal():
            raise ConfigurationError(f"CI_MERGE_REQUEST_IID is {number!r}; expected a merge request's number")
        return self.get_pull_request(int(number)) if number else None

    def iter_merged_pull_requests(self, base_branch: str) -> Iterator[PullRequest]:
        return map(
            _convert_merge_request, self._iter_merge_requests(state="merged", target_branch=base_branch)
        )

    def list_commits(self, number: int) -> list[Commit]:
        commits = self._transport.iter_items(f"{self._get_path(number)}/commits", list[_Commit], _READ)
        return [Commit(commit.id, commit.message, commit.authored_date) for commit in commits][::-1]

    def list_comments(self, number: int) -> list[Comment]:
        return [self._convert_note(note, number) for note in self._iter_notes(number) if not note.system]

    def iter_repository_comments(self, since: datetime) -> Iterator[Comment]:
        # GitLab has no project-wide listing of notes, but a note updates its merge request's `updated_at`.
        for merge_request in self._iter_merge_requests(state="all", updated_after=since.isoformat()):
            for note in self._iter_notes(merge_request.iid):
                if not note.system and note.updated_at >= since:
                    yield self._convert_note(note, merge_request.iid)

    def create_comment(self, number: int, body: str) -> Comment:
        path = f"{self._get_path(number)}/notes"
        return self._convert_note(
            self._transport.send("POST", path, _Note, _WRITE, _NotePayload(body)), number
        )

    def update_comment(self, comment: Comment, body: str) -> Comment:
        number = comment.pull_request_number
        path = f"{self._get_path(number)}/notes/{comment.id}"
        return self._convert_note(
            self._transport.send("PUT", path, _Note, _WRITE, _NotePayload(body)), number
        )

    def get_own_login(self) -> str:
        return self._transport.get("/user", _User, _READ).username

    def is_bot(self, user: User) -> bool:
        return self._transport.get(f"/users/{user.id}", _Account, _READ).bot

    def has_write_access(self, user: User) -> bool:
        try:
            member = self._transport.get(f"{self._project}/members/all/{user.id}", _Member, _READ)
        except NotFoundError:
            return False
        is_active = member.state == member.membership_state == "active"
        return is_active and member.access_level >= _DEVELOPER_ACCESS_LEVEL

    def list_approvers(self, number: int, head_sha: str) -> list[User]:
        # An approval names no commit and, by default, survives a push. It applies to `head_sha` only if
        # its system note is later than the diff version that made `head_sha` the head.
        path = self._get_path(number)
        approvals = self._transport.get(f"{path}/approvals", _Approvals, _READ).approved_by
        if not approvals:
            return []
        approval_times = {
            note.author.id: note.created_at
            for note in self._iter_notes(number)
            if note.system and note.author and note.body == _APPROVAL_NOTE
        }
        versions = self._transport.iter_items(f"{path}/versions", list[_DiffVersion], _READ)
        latest = max(versions, key=lambda version: version.id, default=None)
        if latest is None or latest.head_commit_sha != head_sha:
            return []
        return [
            _convert_user(approval.user)
            for approval in approvals
            if approval_times.get(approval.user.id, latest.created_at) > latest.created_at
        ]

    def rerun_check(self, pull_request: PullRequest, name: str, timeout: float = 600) -> str:
        pipeline = self._get_merge_request(pull_request.number).head_pipeline
        description = f"job {name!r} of merge request !{pull_request.number}"
        if pipeline is None:
            raise NotFoundError(f"{description} has no pipeline to re-run; start a merge request pipeline")
        project = f"/projects/{pipeline.project_id}"
        jobs = self._transport.iter_items(f"{project}/pipelines/{pipeline.id}/jobs", list[_Job], _READ)
        job = next((job for job in jobs if job.name == name), None)
        if job is None:
            raise NotFoundError(f"{description} is not in pipeline {pipeline.id}; check the job's name")
        path = f"{project}/jobs/{job.id}"
        self._transport.wait_until(
            lambda: self._transport.get(path, _Job, _READ).status in _FINISHED_STATUSES, timeout, description
        )
        return self._transport.send("POST", f"{path}/retry", _Job, _WRITE).web_url

    def iter_artifacts(self, name_prefix: str, since: datetime) -> Iterator[Artifact]:
        for job in self._transport.iter_items(f"{self._project}/jobs", list[_Job], _READ):
            if job.created_at < since:  # jobs are listed by descending id
                return
            has_archive = job.artifacts_file is not None and job.artifacts_file.filename is not None
            has_expired = job.artifacts_expire_at is not None and job.artifacts_expire_at < datetime.now(UTC)
            if job.name.startswith(name_prefix) and (has_archive or has_expired):
                yield Artifact(
                    id=job.id,
                    name=job.name,
                    run_id=job.pipeline.id,
                    head_sha=job.pipeline.sha,
                    created_at=job.created_at,
                    is_expired=not has_archive,  # GitLab keeps a ref's latest artifacts past their expiry
                    is_fork=False,  # a fork's pipelines are listed in the fork, unless a member started one
                )

    def list_triggering_artifacts(self, name_prefix: str) -> list[Artifact]:
        return []  # GitLab has no `workflow_run` event

    def list_check_artifacts(self, pull_request: PullRequest, name_prefix: str) -> list[Artifact]:
        return []  # a merge train shares the merge request's cache

    def download_artifact(self, artifact: Artifact) -> bytes:
        return self._transport.download(f"{self._project}/jobs/{artifact.id}/artifacts", _READ)

    def close(self) -> None:
        self._transport.close()

    def _get_path(self, number: int) -> str:
        return f"{self._project}/merge_requests/{number}"

    def _get_merge_request(self, number: int) -> _MergeRequest:
        merge_request = self._transport.get(self._get_path(number), _MergeRequest, _READ)
        self._web_urls[number] = merge_request.web_url
        return merge_request

    def _iter_merge_requests(self, **filters: str) -> Iterator[_MergeRequest]:
        path, params = (
            f"{self._project}/merge_requests",
            {**filters, "order_by": "updated_at", "sort": "desc"},
        )
        for merge_request in self._transport.iter_items(path, list[_MergeRequest], _READ, params):
            self._web_urls[merge_request.iid] = merge_request.web_url
            yield merge_request

    def _iter_notes(self, number: int) -> Iterator[_Note]:
        params = {"order_by": "created_at", "sort": "asc"}
        return self._transport.iter_items(f"{self._get_path(number)}/notes", list[_Note], _READ, params)

    def _convert_note(self, note: _Note, number: int) -> Comment:
        web_url = self._web_urls.get(number) or self._get_merge_request(number).web_url
        return Comment(
            id=note.id,
            pull_request_number=number,
            author=_convert_user(note.author),
            body=note.body,
            url=f"{web_url}#note_{note.id}",
            created_at=note.created_at,
            # The REST API has no edit timestamp, so any update counts as an edit, even a reaction.
            is_edited=note.updated_at != note.created_at,
        )


def _convert_user(user: _User | None) -> User:
    return User(user.id, user.username) if user else DELETED_USER


def _convert_merge_request(source: _MergeRequest) -> PullRequest:
    is_merged = source.state == "merged"
    return PullRequest(
        number=source.iid,
        title=source.title,
        description=source.description or "",
        author=_convert_user(source.author),
        url=source.web_url,
        head_sha=source.sha or "",
        head_branch=source.source_branch,
        head_ref=f"refs/merge-requests/{source.iid}/head",
        head_repository_id=source.source_project_id,
        base_branch=source.target_branch,
        is_fork=source.source_project_id != source.target_project_id,
        merged_at=(source.merged_at or source.updated_at) if is_merged else None,
        # A fast-forward merge creates no commit.
        merged_sha=(source.merge_commit_sha or source.squash_commit_sha or source.sha) if is_merged else None,
    )
