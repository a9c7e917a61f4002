"""Both clients implement the same contract."""

import subprocess
from contextlib import closing
from datetime import UTC, datetime

import pytest
from support.hosting_fixtures import only_github, only_gitlab

from pytest_jev.hosting.archives import read_archive
from pytest_jev.hosting.comments import MARKER, get_max_body_length, upsert_comment
from pytest_jev.hosting.errors import ArtifactExpiredError, ConfigurationError, HostingError, NotFoundError
from pytest_jev.hosting.factory import create_client, derive_variables
from pytest_jev.hosting.gitlab import read_merge_request
from pytest_jev.hosting.merges import count_merged_commits
from pytest_jev.hosting.protocol import DELETED_USER, Commit, User

EPOCH = datetime(2020, 1, 1, tzinfo=UTC)


def to_user(account):
    return User(account.id, account.login)


def create_event_client(server, tmp_path, name, source):
    return closing(
        create_client(server.get_environment() | server.write_event(tmp_path / "e.json", name, source))
    )


@pytest.mark.parametrize(("description", "is_fork"), [("Résumé of $HOME", False), ("", True)])
def test_get_pull_request(hosting_server, hosting_client, description, is_fork):
    state = hosting_server.open_pull_request("Title", description, is_fork=is_fork)
    result = hosting_client.get_pull_request(state.number)
    assert (result.title, result.description, result.is_fork) == ("Title", description, is_fork)
    assert (result.author, result.head_sha) == (to_user(hosting_server.author), state.head_sha)
    assert (result.merged_at, result.merged_sha) == (None, None)


@only_gitlab
def test_job_token_reads_merge_request_from_target_project(hosting_server):
    state = hosting_server.open_pull_request("Use $CI_JOB_TOKEN", "x" * 5000, is_fork=True)
    environ = hosting_server.get_environment(state)
    result = read_merge_request(environ)
    assert (result.title, result.description) == ("Use $CI_JOB_TOKEN", "x" * 5000)
    assert "private-token" not in hosting_server.requests[0].headers
    assert read_merge_request(environ | {"CI_JOB_TOKEN": ""}) is None
    with pytest.raises(ConfigurationError, match="CI_MERGE_REQUEST_IID"):
        read_merge_request(environ | {"CI_MERGE_REQUEST_IID": "!1"})


@only_gitlab
def test_project_may_be_given_by_path(hosting_server):
    hosting_server.open_pull_request("Title")
    with closing(create_client(hosting_server.get_environment() | {"CI_PROJECT_ID": "acme/shop"})) as client:
        assert client.get_pull_request(1).title == "Title"


def test_run_outside_pull_request_has_no_current_pull_request(hosting_client):
    assert hosting_client.find_current_pull_request() is None
    assert hosting_client.list_triggering_artifacts("jev") == []


@only_github
@pytest.mark.parametrize("event_name", ["pull_request", "pull_request_review", "issue_comment"])
def test_find_pull_request_of_event(hosting_server, tmp_path, event_name):
    hosting_server.open_pull_request()
    with create_event_client(
        hosting_server, tmp_path, event_name, hosting_server.open_pull_request()
    ) as client:
        assert client.find_current_pull_request().number == 2


@only_github
def test_workflow_run_matches_repository_branch_and_head(hosting_server, tmp_path):
    server = hosting_server
    server.add_artifact(server.add_run(server.open_pull_request(head_branch="fix", head_sha="a" * 40)), {})
    fork = server.open_pull_request(
        author=server.outsider, head_branch="fix", head_sha="a" * 40, is_fork=True
    )
    run = server.add_run(fork)
    artifact = server.add_artifact(run, {})
    with create_event_client(server, tmp_path, "workflow_run", run) as client:
        assert client.find_current_pull_request().number == fork.number
        assert [(item.id, item.is_fork) for item in client.list_triggering_artifacts("jev")] == [
            (artifact.id, True)
        ]
        server.push_commit(fork)
        assert client.find_current_pull_request() is None


@only_github
def test_workflow_run_of_two_pull_requests_is_an_error(hosting_server, tmp_path):
    for base_branch in ("main", "stable"):
        state = hosting_server.open_pull_request(
            head_branch="fix", head_sha="a" * 40, base_branch=base_branch
        )
    with (
        create_event_client(
            hosting_server, tmp_path, "workflow_run", hosting_server.add_run(state)
        ) as client,
        pytest.raises(HostingError, match="#2, #1"),
    ):
        client.find_current_pull_request()


def test_merged_pull_requests_cover_every_merge_method(hosting_server, hosting_client):
    server = hosting_server
    server.max_page_size = 2
    for method, sha in [("merge", "a" * 40), ("squash", "b" * 40), ("rebase", "c" * 40)]:
        state = server.open_pull_request(method, f"About {method}")
        server.push_commit(state, sha if method == "rebase" else None, "Second")
        server.merge_pull_request(state, sha, method)
    server.open_pull_request("open")
    server.close_pull_request(server.open_pull_request("closed"))
    server.merge_pull_request(server.open_pull_request("other base", base_branch="stable"), "d" * 40)
    merged = list(hosting_client.iter_merged_pull_requests("main"))
    assert [(item.description, item.merged_sha[0]) for item in merged] == [
        ("About rebase", "c"),
        ("About squash", "b"),
        ("About merge", "a"),
    ]
    assert [commit.message for commit in hosting_client.list_commits(3)] == ["rebase", "Second"]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        (["Merge #1", "older"], 1),
        (["Squash (#1)", "older"], 1),
        (["three\n", "two\n", "one\n", "older"], 3),
        (["three", "one", "older"], 2),
        (["three", "two", "one", "one"], 3),
    ],
)
def test_count_merged_commits(history, expected):
    commits = [Commit("a", message, EPOCH) for message in ("one", "two", "three")]
    assert count_merged_commits(commits, [Commit("b", message, EPOCH) for message in history]) == expected


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["merge --no-ff -m Merge feature"], 1),
        (["merge --squash feature", "commit -m Squash"], 1),
        (["rebase main feature"], 2),
    ],
)
def test_merged_range_in_git_contains_exactly_the_change(tmp_path, commands, expected):
    def run_git(command):
        return subprocess.check_output(["git", *command.split()], cwd=tmp_path, text=True)

    def commit_file(name):
        (tmp_path / name).write_text(name)
        run_git("add .")
        run_git(f"commit -m {name}")

    def read_log(revisions):
        rows = map(
            str.split, run_git(f"log --first-parent --format=%H%x20%s%x20%aI {revisions}").splitlines()
        )
        return [Commit(sha, message, datetime.fromisoformat(date)) for sha, message, date in rows]

    run_git("init -b main")
    commit_file("base")
    run_git("switch -c feature")
    commit_file("one")
    commit_file("two")
    run_git("switch main")
    commit_file("other")
    commits = read_log("main..feature")
    for command in commands:
        run_git(command)
    assert count_merged_commits(commits, read_log("HEAD")) == expected
    assert run_git(f"diff --name-only HEAD~{expected} HEAD").split() == ["one", "two"]


def test_older_commit_with_same_message_is_not_counted():
    commits = [Commit("a", "fix", EPOCH.replace(day=day)) for day in (2, 3)]
    assert count_merged_commits(commits, [commits[1], Commit("b", "fix", EPOCH)]) == 1


def test_comments_are_paginated_and_report_edits(hosting_server, hosting_client):
    server = hosting_server
    server.max_page_size = 2
    state = server.open_pull_request()
    server.add_review(state, server.reviewer)
    comments = [
        server.add_comment(state, server.reviewer if index else None, str(index)) for index in range(5)
    ]
    server.edit_comment(comments[3], "3")
    result = hosting_client.list_comments(1)
    assert [(item.body, item.is_edited) for item in result] == [
        (str(index), index == 3) for index in range(5)
    ]
    assert result[0].author == DELETED_USER
    assert result[4].url.startswith(hosting_server.web_url) and result[4].url.endswith(str(comments[4].id))


def test_repository_comments_start_at_given_time(hosting_server, hosting_client):
    server = hosting_server
    first, second = server.open_pull_request(), server.open_pull_request()
    server.add_comment(first, server.reviewer, "old")
    since = server.add_comment(first, server.reviewer, "a").created_at
    server.add_comment(second, server.reviewer, "b")
    server.merge_pull_request(second, "a" * 40)
    result = {
        (item.pull_request_number, item.body) for item in hosting_client.iter_repository_comments(since)
    }
    assert result == {(1, "a"), (2, "b")}


@only_github
def test_repository_comments_exclude_issues(hosting_server, hosting_client):
    hosting_server.add_comment(hosting_server.open_pull_request(), hosting_server.reviewer, "text")
    hosting_server.issue_numbers.add(1)
    assert list(hosting_client.iter_repository_comments(EPOCH)) == []


@pytest.mark.parametrize("is_personal_token", [False, True])
def test_upsert_keeps_one_comment_and_ignores_copied_marker(
    hosting_server, hosting_client, is_personal_token
):
    server = hosting_server
    server.max_page_size = 1
    if is_personal_token:
        server.own_account = server.maintainer
    state = server.open_pull_request()
    server.add_comment(state, server.author, f"{MARKER}\ncopy")
    server.add_comment(state, server.own_account, "from another workflow")
    assert upsert_comment(hosting_client, 1, "all clear", create=False) is None
    for body in ("first\n", "first\n", "second"):
        upsert_comment(hosting_client, 1, body)
    upsert_comment(hosting_client, 1, "all clear", create=False)
    bodies = [comment.body for comment in server.list_comments(state)]
    assert bodies == [f"{MARKER}\ncopy", "from another workflow", f"{MARKER}\n\nall clear"]
    assert sum(request.method != "GET" for request in server.requests) == 3


def test_upsert_enforces_length_limit(hosting_server, hosting_client):
    hosting_server.open_pull_request()
    body = "x" * get_max_body_length(hosting_client)
    assert len(upsert_comment(hosting_client, 1, body).body) == hosting_client.max_comment_length
    with pytest.raises(HostingError, match="the limit is"):
        upsert_comment(hosting_client, 1, body + "x")


def test_write_access_and_bot_detection(hosting_server, hosting_client):
    server = hosting_server
    users = [
        to_user(account) for account in (server.maintainer, server.reviewer, server.reader, server.outsider)
    ]
    assert [hosting_client.has_write_access(user) for user in users] == [True, True, False, False]
    assert not hosting_client.has_write_access(User(999, "deleted"))
    assert not hosting_client.has_write_access(User(999, "reviewer"))  # a reused login
    assert [hosting_client.is_bot(to_user(account)) for account in (server.bot, server.reviewer)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("events", "is_approved"),
    [
        ([], False),
        (["APPROVED"], True),
        (["APPROVED", "COMMENTED"], True),
        (["APPROVED", "CHANGES_REQUESTED"], False),
        (["APPROVED", "DISMISSED"], False),
        (["APPROVED", "push"], False),
        (["APPROVED", "push", "imitated note"], False),
        (["APPROVED", "push", "APPROVED"], True),
    ],
)
def test_approval_applies_only_to_head_commit(hosting_server, hosting_client, events, is_approved):
    server = hosting_server
    state = server.open_pull_request()
    for event in events:
        if event == "push":
            server.push_commit(state)
        elif event == "imitated note":
            server.add_comment(state, server.reviewer, "approved this merge request")
        else:
            server.add_review(state, server.reviewer, event)
    assert hosting_client.list_approvers(1, state.head_sha) == [to_user(server.reviewer)] * is_approved
    assert hosting_client.list_approvers(1, "e" * 40) == []


def test_rerun_waits_for_latest_run(hosting_server, hosting_client, sleep_durations):
    state = hosting_server.open_pull_request()
    earlier, latest = hosting_server.add_run(state), hosting_server.add_run(state, pending_poll_count=2)
    other = hosting_server.add_run(hosting_server.open_pull_request(head_sha=state.head_sha))
    url = hosting_client.rerun_check(hosting_client.get_pull_request(1), hosting_server.check_name)
    assert [run.rerun_count for run in (earlier, latest, other)] == [0, 1, 0]
    assert url.endswith(f"/{latest.id}")
    assert sleep_durations == [10, 10]


def test_rerun_reports_missing_or_unfinished_run(hosting_server, hosting_client):
    state = hosting_server.open_pull_request()
    pull_request = hosting_client.get_pull_request(1)
    with pytest.raises(NotFoundError, match="has no"):
        hosting_client.rerun_check(pull_request, hosting_server.check_name)
    hosting_server.add_run(state, pending_poll_count=99)
    with pytest.raises(NotFoundError, match="'other'"):
        hosting_client.rerun_check(pull_request, "other")
    with pytest.raises(HostingError, match="did not finish in 25 s"):
        hosting_client.rerun_check(pull_request, hosting_server.check_name, timeout=25)


def test_artifacts_are_filtered_and_downloaded_without_token(hosting_server, hosting_client):
    server = hosting_server
    server.max_page_size = 2
    state = server.open_pull_request()
    server.add_artifact(server.add_run(state), {"old.jsonl": ""})
    since = server.advance_clock()
    server.add_artifact(server.add_run(state), {}).is_expired = True
    server.add_artifact(server.add_run(state, "coverage"), {}, "coverage")
    server.add_run(state)
    server.add_artifact(server.add_run(state), {"log/a.jsonl": "{}\n", "junit.xml": ""})
    current, expired = hosting_client.iter_artifacts("jev", since)
    assert (current.is_expired, expired.is_expired, current.head_sha) == (False, True, state.head_sha)
    assert read_archive(hosting_client.download_artifact(current), "*.jsonl", "jev") == {
        "log/a.jsonl": b"{}\n"
    }
    [request] = server.storage.requests
    assert server.token not in str(request.headers)
    with pytest.raises(ArtifactExpiredError, match=r"has expired.*retention"):
        hosting_client.download_artifact(expired)


@pytest.mark.parametrize(
    ("remote_url", "repository"),
    [
        ("https://github.com/acme/shop.git", "acme/shop"),
        ("git@github.com:acme/shop", "acme/shop"),
        ("ssh://git@gitlab.com:22/acme/team/shop.git", "acme/team/shop"),
        ("https://github.com.example.com/acme/shop", None),
        ("https://example.com/github.com/shop", None),
        ("", None),
    ],
)
def test_only_public_remote_supplies_api_url(remote_url, repository):
    variables = derive_variables(remote_url)
    assert variables.get("GITHUB_REPOSITORY", variables.get("CI_PROJECT_ID")) == repository


def test_no_client_without_token_or_api_url():
    assert create_client({"GITHUB_API_URL": "http://127.0.0.1", "GITHUB_REPOSITORY": "a/b"}) is None
    assert create_client({"GITHUB_TOKEN": "token", "JEV_GITLAB_TOKEN": "token"}, "/srv/shop.git") is None
