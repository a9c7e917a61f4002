"""Decodes the CI event that started this run: GitHub's payload, or GitLab's variables."""

import re
from collections.abc import Mapping
from contextlib import suppress
from copy import replace
from pathlib import Path

import msgspec
from msgspec import Struct

from pytest_jev.core.errors import InputError
from pytest_jev.hosting.protocol import User

RUN_EVENTS = ("workflow_run", "check_run", "check_suite")
# GitHub checks out the default branch for these events, whichever commit they are about.
_INDIRECT_EVENTS = ("pull_request_target", "issue_comment", "repository_dispatch", "status", *RUN_EVENTS)
_EVENT_FILE = "GitHub's event file (GITHUB_EVENT_PATH)"


class Event(Struct, frozen=True):
    name: str = ""  # see `get_event_name`
    default_branch: str = ""
    is_indirect: bool = False  # the checkout is not the commit that the event is about
    base_sha: str = ""
    head_sha: str = ""
    number: int = 0  # of the pull or merge request
    title: str | None = None
    description: str | None = None
    pushed_branch: str = ""
    is_forced: bool = False
    sender: User | None = None
    base_branch: str = ""
    is_relayed: bool = False  # a `workflow_run` of a pull request's run; a fork's has no `base_sha`

    @property
    def is_pull_request(self) -> bool:
        return bool(self.number or self.is_relayed or (self.name in RUN_EVENTS and self.base_sha))


class _Commit(Struct, frozen=True):
    sha: str = ""
    ref: str = ""


class _PullRequest(Struct, frozen=True):
    number: int
    base: _Commit
    head: _Commit
    title: str = ""
    body: str | None = None


class _Issue(Struct, frozen=True):
    number: int
    title: str = ""
    body: str | None = None
    pull_request: object = None


class _Run(Struct, frozen=True):
    """A workflow run, check run, check suite or merge group."""

    head_sha: str
    base_sha: str = ""
    head_ref: str = ""
    event: str = ""
    pull_requests: list[_PullRequest | None] | None = None


class _Repository(Struct, frozen=True):
    default_branch: str = ""


class _Sender(Struct, frozen=True):
    id: int = 0
    login: str = ""


class _Payload(Struct, frozen=True):
    repository: _Repository | None = None
    sender: _Sender | None = None
    pull_request: _PullRequest | None = None
    issue: _Issue | None = None
    merge_group: _Run | None = None
    workflow_run: _Run | None = None
    check_run: _Run | None = None
    check_suite: _Run | None = None
    client_payload: object = None
    sha: str = ""
    ref: str = ""
    before: str = ""
    forced: bool = False


def get_event_name(env: Mapping[str, str]) -> str:
    """Return GitHub's event name, "merge_request" on GitLab, or "" for any other run."""
    if env.get("GITHUB_ACTIONS") == "true":
        name = env.get("GITHUB_EVENT_NAME", "")
        return "pull_request" if name.startswith("pull_request") else name  # also _target and _review
    return "merge_request" if env.get("CI_MERGE_REQUEST_IID", "").isdecimal() else ""


def is_rerun(env: Mapping[str, str]) -> bool:
    """Return whether this is a GitHub re-run, whose payload is that of the first attempt."""
    return env.get("GITHUB_RUN_ATTEMPT", "1") != "1"


def read_event(env: Mapping[str, str]) -> Event:
    """Return the event. Raise InputError if its payload defines the change and is missing or invalid."""
    name = get_event_name(env)
    event = Event(name, env.get("CI_DEFAULT_BRANCH", ""))
    if name == "merge_request":
        # The first is set where GitLab checks out a merge: with merged results, and in a merge train.
        base = env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA", "")
        head = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env.get("CI_COMMIT_SHA", "")
        return replace(event, base_sha=base, head_sha=head, number=int(env.get("CI_MERGE_REQUEST_IID", 0)))
    if not name:
        return event
    fix = "unset GITHUB_ACTIONS and give --jev-base"
    try:
        payload = msgspec.json.decode(Path(env.get("GITHUB_EVENT_PATH", "")).read_bytes(), type=_Payload)
        default_branch = payload.repository.default_branch if payload.repository else ""
        event = Event(name, default_branch, is_indirect=env.get("GITHUB_EVENT_NAME") in _INDIRECT_EVENTS)
        sender = User(payload.sender.id, payload.sender.login) if payload.sender else None
        return _apply_payload(replace(event, sender=sender), payload)
    except msgspec.ValidationError:
        error = f"does not describe a {name} event; {fix}"
    except OSError, ValueError:
        error = f"cannot be read; mount it if this runs in a container, or {fix}"
    if name in ("pull_request", "merge_group", "push", *_INDIRECT_EVENTS):
        raise InputError(f"{_EVENT_FILE} {error}")
    return event


def _apply_payload(event: Event, payload: _Payload) -> Event:
    name, request = event.name, payload.pull_request
    if name == "repository_dispatch":  # slash-command workflows forward the pull request
        with suppress(msgspec.ValidationError):
            request = msgspec.convert(payload.client_payload, _Payload).pull_request
    if request and name in ("pull_request", "repository_dispatch"):
        event = replace(
            event, base_sha=request.base.sha, base_branch=request.base.ref, head_sha=request.head.sha
        )
        return replace(event, number=request.number, title=request.title, description=request.body or "")
    if name == "issue_comment" and (issue := payload.issue):
        if issue.pull_request is None:
            return event
        return replace(event, number=issue.number, title=issue.title, description=issue.body or "")
    if name in ("merge_group", *RUN_EVENTS) and (run := getattr(payload, name)):
        bases = (each.base.sha for each in run.pull_requests or () if each)
        event = replace(event, base_sha=next(bases, run.base_sha), head_sha=run.head_sha)
        event = replace(event, is_relayed=run.event.startswith("pull_request"))
        queued = re.search(r"/pr-([0-9]+)-[0-9a-f]+$", run.head_ref)  # gh-readonly-queue/main/pr-7-SHA
        return replace(event, number=int(queued[1])) if queued else event
    if name == "status" and payload.sha:
        return replace(event, head_sha=payload.sha)
    if name == "push" and payload.ref:
        branch = payload.ref.removeprefix("refs/heads/") if payload.ref.startswith("refs/heads/") else ""
        return replace(event, base_sha=payload.before, pushed_branch=branch, is_forced=payload.forced)
    if name == "repository_dispatch":
        return event
    raise msgspec.ValidationError(name)
