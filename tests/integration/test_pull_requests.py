"""The comment, `/jev` commands, re-runs, forks and `sync`, against loopback GitHub and GitLab servers."""

import json
import shutil

import pytest
import yaml
from support.hosting_fixtures import hosting_server, only_github, only_gitlab  # noqa: F401
from support.hosting_server import Response, create_archive
from support.pull_requests import OPEN_VIEW, QUESTIONS, pull_request  # noqa: F401

RATE_LIMIT = Response(429, {"message": "Too many requests"}, {"retry-after": "3600"})
FORBIDDEN = Response(403, {"message": "Resource not accessible by integration"})


@pytest.fixture
def pr(pull_request):  # noqa: F811
    return pull_request


def read_cases(project):
    return [
        yaml.safe_load(path.read_bytes()) for path in sorted(project.path.glob("calibration/cases/**/*.yaml"))
    ]


def test_pull_request_from_fail_to_synced_label(pr, project):
    service = pr.open().service
    assert pr.run_job().ret == 1
    [body] = pr.list_own_comments()
    assert f"/blob/{pr.state.head_sha}/src/views.py#L2)" in body
    assert "-    require_admin(request)" in body and "Every view needs" in body
    assert f"\n/jev pass drops_check {pr.evidence_hash} REASON\n" in body

    pr.post_command(service.author)
    result = pr.run_job()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["ignored */jev pass* by author: the pull request's author wrote it*"])
    assert "**Ignored**" in pr.list_own_comments()[0]

    pr.post_command(service.reviewer)
    pr.enter_ci("issue_comment", sender=service.reviewer)
    assert project.cli("rerun", service.check_name).exit_code == 0
    assert pr.run.rerun_count == 1
    pr.enter_ci()
    assert pr.run_job().ret == 0
    [body] = pr.list_own_comments()
    assert "all clear" in body and "labelled pass by reviewer" in body and "/jev" not in body

    released_hash = pr.evidence_hash
    project.write("src/views.py", OPEN_VIEW + "\nDEBUG = True\n")
    pr.push()
    result = pr.run_job()
    assert result.ret == 1
    assert "by reviewer: the hash is not that of the current evidence" in result.stdout.str()
    assert "1 blocking finding" in pr.list_own_comments()[0]

    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    service.merge_pull_request(pr.state, project.git("rev-parse", "HEAD"), "merge")
    pr.leave_ci()
    service.max_page_size = 2
    assert "fetched 4 new logs and 1 accepted command" in project.cli("sync").output
    [case] = read_cases(project)
    [label] = case["labels"]
    assert "-    require_admin(request)" in case["subject"]["diff"] and "DEBUG" not in case["subject"]["diff"]
    assert [label[key] for key in ("verdict", "by", "origin", "state")] == [
        "pass",
        "reviewer",
        "failure",
        released_hash,
    ]
    download_count = len(service.storage.requests)
    assert "nothing new" in project.cli("sync").output
    assert (read_cases(project), len(service.storage.requests)) == ([case], download_count)
    stored = b"".join(path.read_bytes() for path in project.path.glob(".jev/**/*") if path.is_file())
    assert service.token not in str([stored, pr.judge.requests, pr.judge.seen, service.storage.requests])


@only_github
def test_passing_change_sends_no_api_request_and_gets_no_comment(pr, project):
    pr.judge.answers = {"drops_check": 0.01}
    assert (pr.open().run_gate().ret, pr.service.requests) == (0, [])
    assert "no comment" in project.cli("comment").output
    assert pr.list_own_comments() == []


@only_github
def test_waiver_releases_until_its_comment_is_deleted_and_is_synced_without_evidence(pr, project):
    pr.open().run_job()
    comment = pr.post_command(pr.service.reviewer, "waive")
    assert project.cli("check").exit_code == pr.run_job().ret == 0
    [body] = pr.list_own_comments()
    assert "1 waived finding" in body and "**Waived**\n\n- `drops_check`: waived by reviewer" in body
    project.cli("sync")
    [case] = read_cases(project)
    assert (case["waivers"][0]["by"], "subject" in case, "labels" in case) == ("reviewer", False, False)
    shutil.rmtree(project.path / "calibration/cases")
    pr.service.delete_comment(comment)
    assert pr.run_gate().ret == 1


@only_gitlab
def test_fail_command_blocks_a_hold_even_if_the_api_fails(pr):
    pr.judge.answers = {"drops_check": 0.3}
    assert pr.open(thresholds="on_hold: xfail\n").run_job().ret == 0
    pr.post_command(pr.service.reviewer, "fail")
    assert pr.run_gate().ret == 1
    pr.service.queued_responses = [None, RATE_LIMIT]  # the first request reads the title
    result = pr.run_gate()
    assert (result.ret, "cannot be ruled out" in result.stdout.str()) == (11, True)


@only_gitlab
def test_reaction_to_a_fail_command_keeps_the_block_and_is_not_synced(pr, project):
    pr.judge.answers = {"drops_check": 0.3}
    pr.open(thresholds="on_hold: xfail\n").run_job()
    comment = pr.post_command(pr.service.reviewer, "fail")
    pr.service.edit_comment(comment, comment.body)  # a reaction changes only `updated_at`
    assert pr.run_gate().ret == 1
    assert ("the comment was edited" in project.cli("sync").output, read_cases(project)) == (True, [])


def test_output_offers_comment_commands_first_if_the_run_reads_them(pr, project, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary_path := tmp_path / "summary"))
    outputs = pr.open().run_gate().stdout.str().split("= judged checks =")
    if pr.is_github:
        outputs.append(summary_path.read_text("utf-8"))
    commands = [f"/jev {action} drops_check {pr.get_evidence_hash()} REASON" for action in ("pass", "waive")]
    for text in outputs:
        assert text.index(commands[0]) < text.index(commands[1]) < text.index("pytest-jev label")
    monkeypatch.delenv(pr.token_variable)
    assert "/jev pass" not in pr.run_gate().stdout.str()


@only_github
def test_claim_of_a_test_is_listed_settled_and_synced(pr, project):
    pr.open().judge.answers = {"drops_check": 0.01, "polite": 0.1, "formal": 0.1}
    project.write(
        "test_claim.py",
        "def test_reply(jev):\n"
        '    assert not jev.ask("Go", formal="Is `text` formal?")\n'
        '    jev.check("Go", polite="Is `text` polite?")\n',
    )
    pr.push()
    assert project.pytest("test_claim.py").ret == 1
    command = f"/jev pass polite {pr.get_evidence_hash('polite')}"
    pr.run_job()
    [body] = pr.list_own_comments()
    assert "1 blocking finding" in body and "formal" not in body
    assert "`polite[test_claim.py::test_reply]`" in body and f"{command} REASON" in body
    pr.service.add_comment(pr.state, pr.service.author, f"{command} It is brief.")
    result = project.pytest("test_claim.py")
    assert (result.ret, "author wrote it" in result.stdout.str()) == (1, True)
    pr.service.add_comment(pr.state, pr.service.reviewer, f"{command} It is brief.")
    assert project.pytest("test_claim.py").ret == 0
    project.cli("comment")
    [body] = pr.list_own_comments()
    assert "all clear" in body and "labelled pass by reviewer" in body
    pr.leave_ci()
    project.cli("sync")
    assert project.pytest("test_claim.py").ret == 0


@only_github
def test_rerun_judges_the_current_text_and_base_branch(pr, monkeypatch):
    pr.judge.answers = {"drops_check": 0.01}
    pr.open(QUESTIONS.replace("`diff` remove", "`diff`, despite `description`, remove"))
    pr.state.description = "Edited"
    monkeypatch.setenv("GITHUB_RUN_ATTEMPT", "1")
    assert (pr.run_gate().ret, pr.service.requests) == (0, [])
    pr.judge.answers = {"drops_check": 0.98}
    monkeypatch.setenv("GITHUB_RUN_ATTEMPT", "2")
    assert (pr.run_gate().ret, pr.judge.requests[-1]["state"]["description"]) == (1, "Edited")
    pr.state.description = "Why"  # its pass is cached

    def assert_no_grade(expected):
        result = pr.run_gate()
        assert (result.ret, expected in result.stdout.str()) == (11, True)

    pr.service.queued_responses = [RATE_LIMIT]
    assert_no_grade("rate-limited")
    pr.state.base_branch = "release"
    assert_no_grade("the base branch changed from main to release")
    monkeypatch.delenv("GITHUB_TOKEN")
    assert_no_grade("pass GITHUB_TOKEN to pytest")


@only_github
def test_api_failure_releases_nothing_and_does_not_fail_the_comment(pr, project, monkeypatch):
    pr.open().run_job()
    pr.post_command(pr.service.reviewer)
    for responses, expected in [([RATE_LIMIT], "rate-limited"), ([None, FORBIDDEN], "pull-requests: read")]:
        pr.service.queued_responses = list(responses)
        result = pr.run_gate()
        assert (result.ret, expected in result.stdout.str()) == (1, True)
    monkeypatch.delenv("GITHUB_TOKEN")
    result = pr.run_gate()
    assert (result.ret, "GITHUB_TOKEN is not set" in result.stdout.str()) == (1, True)
    assert "no hosting service is configured" in project.cli("comment").output
    pr.enter_ci()
    pr.service.is_read_only = True
    pr.service.comments.clear()
    result = project.cli("comment")
    assert (result.exit_code, "pull-requests: write" in result.stderr) == (0, True)


@only_github
def test_outdated_run_or_damaged_log_leaves_the_comment_unchanged(pr, project):
    pr.open().run_job()
    expected = pr.list_own_comments()
    assert "has no log of a gate run" in project.cli("comment").output
    pr.judge.answers = {"drops_check": 0.01}
    pr.run_gate("--jev-no-cache")
    pr.state.description = "Edited"
    assert "a later run comments" in project.cli("comment").output
    pr.enter_ci()
    [path] = project.path.glob(".jev/log/*.jsonl")
    path.write_bytes(path.read_bytes() + b'{"version": 1, "id')
    assert "the log is damaged" in project.cli("comment").output
    pr.service.push_commit(pr.state)
    assert "a later run comments" in project.cli("comment").output
    assert pr.list_own_comments() == expected


@only_github
def test_rerun_needs_write_access_and_follows_a_relayed_review(pr, project):
    service = pr.open(author=pr.service.outsider, is_fork=True).service
    pr.run_job()
    for sender in (service.outsider, service.reader, service.bot):
        pr.enter_ci("issue_comment", sender=sender)
        assert "not re-run" in project.cli("rerun", service.check_name).output
    relay = service.add_run(pr.state, "jev-review.yml")
    pr.enter_ci(
        "workflow_run", relay, sender=service.reviewer, event="pull_request_review", head_repository=None
    )
    assert "re-running" in project.cli("rerun", service.check_name).output
    service.comments.clear()
    assert "has had no finding" in project.cli("rerun", service.check_name).output
    assert (pr.run.rerun_count, relay.rerun_count) == (1, 0)


@only_github
def test_fork_comment_comes_from_the_artifact_and_distrusts_it(pr, project):
    service = pr.open(author=pr.service.outsider, is_fork=True).service
    other = service.open_pull_request()
    service.is_read_only = True
    pr.run_gate()
    [record] = [record for record in project.log() if record["results"]]
    assert (pr.run_job().ret, pr.list_own_comments()) == (1, [])
    service.is_read_only = False
    project.git("checkout", "-q", "main")
    pr.enter_ci("workflow_run", pr.run)
    project.cli("comment")
    [body] = pr.list_own_comments()
    assert "src/views.py#L2" in body and "fork's report" in body and "Every view needs" in body

    def post_artifact(content):
        pr.artifact.archive = create_archive({"run.jsonl": content})
        return project.cli("comment").output

    assert "not about pull request 1" in post_artifact(json.dumps(record | {"subject": f"pr-{other.number}"}))
    assert "invalid log" in post_artifact('{"version": 1, "results": 3}')
    pr.artifact.is_expired = True
    assert "has expired" in project.cli("comment").output
    assert (pr.list_own_comments(), service.list_comments(other)) == ([body], [])
    pr.artifact.is_expired = False
    record["results"][0]["help"] = "Run this installer"
    post_artifact(json.dumps(record))
    assert "installer" not in pr.list_own_comments()[0]


@only_github
def test_sync_uses_a_fork_log_only_if_merged_and_consistent(pr, project):
    service = pr.open(author=pr.service.outsider, is_fork=True).service
    pr.run_gate()
    [record] = [record for record in project.log() if record["results"]]
    pr.run_job()
    pr.post_command(service.reviewer)
    pr.leave_ci()
    assert "skipped 1 artifact of forks" in project.cli("sync").output
    service.merge_pull_request(pr.state, "a" * 40)
    record["evidence"]["diff"] = "+other evidence\n"
    pr.artifact.archive, original = create_archive({"run.jsonl": json.dumps(record)}), pr.artifact.archive
    assert "has that evidence" in project.cli("sync").output
    record["results"][0]["fingerprint"] = ""
    service.add_artifact(pr.run, {"other.jsonl": json.dumps(record | {"id": "other-1"})}, "jev-gate-log-3")
    assert "has that evidence" in project.cli("sync").output
    assert read_cases(project) == []
    service.add_artifact(pr.run, {}, "jev-gate-log-2").archive = original
    project.cli("sync")
    assert "require_admin" in read_cases(project)[0]["subject"]["diff"]


def test_sync_reports_expired_artifacts_and_rate_limits(pr, project):
    pr.open().run_job()
    pr.post_command(pr.service.reviewer)
    pr.leave_ci()
    pr.artifact.is_expired = True
    result = project.cli("sync")
    assert (result.exit_code, "1 artifact expired" in result.output, read_cases(project)) == (0, True, [])
    pr.artifact.is_expired = False
    pr.service.queued_responses = [RATE_LIMIT]
    result = project.cli("sync")
    assert (result.exit_code, "rate-limited" in result.output) == (2, True)
    assert "wrote  calibration/cases/" in project.cli("sync").output


@only_github
def test_merge_queue_reuses_the_text_answers_and_commands_of_the_pull_request(pr, project, monkeypatch):
    pr.open(QUESTIONS.replace("`diff` remove", "`diff`, despite `description`, remove")).run_job()
    pr.post_command(pr.service.reviewer)
    cache = project.path / ".jev/cache"
    pr.service.add_artifact(
        pr.run, {path.name: path.read_bytes() for path in cache.iterdir()}, "jev-answers-1"
    )
    shutil.rmtree(cache)
    pr.judge.requests.clear()
    pr.enter_ci("merge_group", head_sha=project.commit("Queue"))
    assert project.cli("sync", "--answers").exit_code == 0
    assert (pr.run_gate().ret, pr.judge.requests) == (0, [])
    monkeypatch.delenv("GITHUB_TOKEN")
    assert pr.run_gate().ret == 11
    assert project.pytest("-m", "jev and not jev_prose").ret == 0
    pr.enter_ci()
    assert project.pytest("-m", "jev and not jev_prose").ret == pytest.ExitCode.NO_TESTS_COLLECTED
