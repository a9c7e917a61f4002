"""The interface of a hosting service, and the records that it returns. A merge request is a pull request."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Protocol

from msgspec import Meta, Struct

Timestamp = Annotated[datetime, Meta(tz=True)]


class User(Struct, frozen=True):
    id: int  # identifies the account; a login can be renamed and reused
    login: str


DELETED_USER = User(0, "ghost")


class PullRequest(Struct, frozen=True, kw_only=True):
    number: int
    title: str
    description: str
    author: User
    url: str
    head_sha: str
    head_branch: str
    head_ref: str  # in the base repository; still fetchable after the branch is deleted
    head_repository_id: int | None  # None if the fork was deleted
    base_branch: str
    is_fork: bool
    merged_at: datetime | None = None
    # The last commit that merging added to `base_branch`: a merge, squash or rebased commit.
    merged_sha: str | None = None


class Commit(Struct, frozen=True):
    sha: str
    message: str
    authored_at: datetime | None


class Comment(Struct, frozen=True, kw_only=True):
    id: int
    pull_request_number: int
    author: User
    body: str
    url: str
    created_at: datetime
    is_edited: bool


class Artifact(Struct, frozen=True, kw_only=True):
    """An archive that a CI run uploaded. Its content is untrusted: the run executed the change's code."""

    id: int
    name: str  # on GitLab, the name of the job
    run_id: int | None
    head_sha: str
    created_at: datetime
    is_expired: bool
    is_fork: bool


class HostingClient(Protocol):
    """One repository on a hosting service. Every method that sends a request may raise `HostingError`."""

    max_comment_length: int

    def get_pull_request(self, number: int) -> PullRequest: ...

    def find_current_pull_request(self) -> PullRequest | None:
        """Return the pull request of this CI run, or None if it has none.

        For a `workflow_run` event, the result is also None if the head has moved since that run.
        """

    def iter_merged_pull_requests(self, base_branch: str) -> Iterator[PullRequest]:
        """Yield pull requests merged into `base_branch`, most recently updated first; pages load lazily."""

    def list_commits(self, number: int) -> list[Commit]:
        """Return the commits of a pull request, oldest first. GitHub returns at most 250."""

    def list_comments(self, number: int) -> list[Comment]:
        """Return the comments of a pull request, oldest first."""

    def iter_repository_comments(self, since: datetime) -> Iterator[Comment]:
        """Yield the comments on any pull request that were created or updated at or after `since`."""

    def create_comment(self, number: int, body: str) -> Comment: ...

    def update_comment(self, comment: Comment, body: str) -> Comment: ...

    def get_own_login(self) -> str:
        """Return the login of the account that the token writes comments as."""

    def is_bot(self, user: User) -> bool: ...

    def has_write_access(self, user: User) -> bool: ...

    def list_approvers(self, number: int, head_sha: str) -> list[User]:
        """Return the users whose approval of commit `head_sha` is current, whatever their access."""

    def rerun_check(self, pull_request: PullRequest, name: str, timeout: float = 600) -> str:
        """Re-run a check of the head commit, after waiting up to `timeout` seconds for it; return its URL.

        `name` is the workflow's file name on GitHub, and the job's name on GitLab.
        """

    def iter_artifacts(self, name_prefix: str, since: datetime) -> Iterator[Artifact]:
        """Yield the artifacts created at or after `since`, including expired ones."""

    def list_triggering_artifacts(self, name_prefix: str) -> list[Artifact]:
        """Return the artifacts of the run that triggered this `workflow_run` event, oldest first."""

    def list_check_artifacts(self, pull_request: PullRequest, name_prefix: str) -> list[Artifact]:
        """Return the artifacts of the head commit's `pull_request` runs on GitHub, oldest first."""

    def download_artifact(self, artifact: Artifact) -> bytes:
        """Return the ZIP archive of `artifact`, for `archives.read_archive`."""

    def close(self) -> None: ...
