"""The commit range of the change: from the branch, from options, and from GitHub and GitLab events."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from support.gitlab_server import GitLabServer
from support.project import QUESTIONS

CHANGE_QUESTIONS = {
    "questions": {
        "prose": {"type": "noul", "instructions": "Do `title` and `description` agree?"},
        "code": {"type": "noul", "instructions": "Does `diff` fit `files`?"},
    }
}


@pytest.fixture
def repo(project):
    """A branch with one commit, and one other commit on main."""
    project.branch(CHANGE_QUESTIONS)
    project.tip = project.git("rev-parse", "work")
    project.fork = project.git("rev-parse", "main")
    project.git("checkout", "-q", "main")
    project.write("src/other.py", "theirs = 1\n")
    project.base = project.commit("Other work")
    project.git("checkout", "-q", "work")
    return project


@pytest.fixture
def send_change(project, server):
    def run_pytest(*args):
        """Return the evidence that was sent."""
        result = project.pytest("-m", "jev", "--jev-no-cache", *args)
        assert result.ret == 0
        return server.requests.pop()["state"]

    return run_pytest


@pytest.fixture
def run_ungraded(project, server):
    def run_pytest(*args):
        """Return the output of a run that sends no request and exits with no grade."""
        result = project.pytest("-m", "jev", *args)
        assert (result.ret, server.requests) == (11, [])
        return result.stdout.str()

    return run_pytest


@pytest.fixture
def set_github_event(monkeypatch, tmp_path):
    def set_event(name, **payload):
        (tmp_path / "event.json").write_text(json.dumps(payload), "utf-8")
        monkeypatch.setenv("GITHUB_ACTIONS", "true")
        monkeypatch.setenv("GITHUB_EVENT_NAME", name)
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))

    return set_event


@pytest.fixture
def set_gitlab_event(monkeypatch):
    server = GitLabServer()

    def set_event(title="Title", description="Body", **variables):
        environment = server.get_environment(server.open_pull_request(title=title, description=description))
        environment |= {f"CI_MERGE_REQUEST_{name}": value for name, value in variables.items()}
        for name, value in environment.items():
            monkeypatch.setenv(name, value)

    yield set_event
    server.stop()


@pytest.fixture
def clone(repo, tmp_path, monkeypatch):
    def create_clone(*flags):
        directory = tmp_path / "clone"
        repo.git("clone", "-q", *flags, repo.path.as_uri(), str(directory))
        monkeypatch.chdir(directory)
        return directory

    return create_clone


def build_pull_request(repo, body="Why it matters"):
    return {
        "number": 7,
        "title": "Title",
        "body": body,
        "base": {"sha": repo.base},
        "head": {"sha": repo.tip},
    }


def create_merge_commit(repo):
    """Create the merge commit that GitHub creates for a pull request."""
    repo.git("checkout", "-q", "-b", "merged", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    return repo.git("rev-parse", "HEAD")


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_branch_is_judged_from_merge_base(repo, send_change):
    evidence = send_change()
    assert evidence["files"] == ["src/app.py"]
    assert (evidence["title"], evidence["description"]) == (
        "Accept no items",
        "The cart page crashed when it was empty.",
    )


def test_range_is_printed(repo):
    line = f"change: {repo.fork[:7]}..{repo.tip[:7]} (from the merge base with main), 1 file"
    assert line in repo.pytest("-m", "jev").outlines


def test_later_commit_messages_join_the_description(repo, send_change):
    repo.write("src/more.py", "more = 1\n")
    repo.commit("Add more\n\nIt was wanted.")
    assert send_change()["description"].endswith("empty.\n\nAdd more\n\nIt was wanted.")


def test_uncommitted_work_is_judged_without_modifying_repository(repo, send_change):
    repo.write("staged.py", "a = 1\n")
    repo.git("add", "staged.py")
    repo.write("untracked.py", "b = 1\n")
    repo.write("ignored.xml", "<c/>\n")
    (repo.path / "src/app.py").unlink()
    before = read_files(repo.path / ".git")
    assert send_change()["files"] == ["src/app.py", "staged.py", "untracked.py"]
    assert read_files(repo.path / ".git") == before


@pytest.mark.parametrize("ignored", [False, True])
def test_restored_store_is_excluded_from_change(repo, send_change, ignored):
    repo.write(".git/info/exclude", ".jev/\n" if ignored else "")
    repo.write(".jev/cache/restored.json", "{}")
    repo.write("new.py", "a = 1\n")
    assert send_change()["files"] == ["new.py", "src/app.py"]


def test_clean_default_branch_is_judged_by_its_last_commit(repo, send_change):
    repo.git("checkout", "-q", "main")
    assert send_change()["files"] == ["src/other.py"]


def test_commits_that_are_not_yet_pushed_are_judged_together(repo, send_change):
    repo.git("update-ref", "refs/remotes/origin/main", repo.fork)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "work")
    assert send_change()["files"] == ["src/app.py", "src/other.py"]


def test_edited_default_branch_is_judged_by_its_edits(repo, send_change):
    repo.git("checkout", "-q", "main")
    repo.write("new.py", "a = 1\n")
    evidence = send_change()
    assert (evidence["files"], evidence["title"], evidence["description"]) == (["new.py"], "", "")


def test_first_commit_and_the_time_before_it_can_be_send_change(project, send_change):
    project.write("questions/change.yaml", CHANGE_QUESTIONS)
    assert send_change()["files"] == [".gitignore", "pytest.ini"]
    project.commit("Start")
    assert send_change()["title"] == "Start"


def test_range_with_no_change_gets_no_grade(repo, run_ungraded):
    repo.git("checkout", "-q", "-b", "fresh", "main")
    assert "holds no change" in run_ungraded()


def test_change_of_data_files_only_is_skipped(repo, server):
    repo.git("checkout", "-q", "-b", "labels", "main")
    repo.write("calibration/cases/one.yaml", {"subject": {"title": "A"}})
    repo.commit()
    result = repo.pytest("-m", "jev")
    result.assert_outcomes(skipped=2)
    assert (result.ret, server.requests) == (0, [])
    assert "holds only questions, cases" in result.stdout.str()


def test_committing_a_case_does_not_alter_the_change(repo, send_change):
    before = send_change()
    repo.write("calibration/cases/one.yaml", {"subject": {"title": "A"}})
    repo.commit("Add a label")
    assert send_change() == before


def test_options_override_range_title_and_description(repo, send_change):
    repo.write("untracked.py", "a = 1\n")
    assert send_change("--jev-base", "main")["files"] == ["src/app.py", "untracked.py"]
    assert send_change("--jev-base", "main", "--jev-head", "work")["files"] == ["src/app.py"]
    assert send_change("--jev-head", "main")["files"] == ["src/other.py"]
    evidence = send_change("--jev-title=-told", "--jev-description", "")
    assert (evidence["title"], evidence["description"]) == ("-told", "")


@pytest.mark.parametrize("option", ["--jev-base=nowhere", "--jev-head=nowhere", "--jev-base=--nowhere"])
def test_unknown_commit_is_reported(repo, run_ungraded, option):
    assert 'nowhere" is not' in run_ungraded(option)


def test_missing_repository_error_suggests_git_init(pytester, server):
    pytester.makefile(".yaml", **{"questions/change": QUESTIONS})
    result = pytester.runpytest_inprocess("-m", "jev")
    assert result.ret == 11
    assert "run `git init`" in result.stdout.str()


def test_worktree_is_judged_on_its_own(repo, send_change, tmp_path, monkeypatch):
    repo.git("worktree", "add", "-q", "-b", "second", str(tmp_path / "tree"), "main")
    (tmp_path / "tree/new.py").write_text("a = 1\n", "utf-8")
    monkeypatch.chdir(tmp_path / "tree")
    assert send_change()["files"] == ["new.py"]


def test_variables_of_a_git_hook_do_not_redirect_the_run(repo, send_change, tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", str(tmp_path)], check=True)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    assert send_change()["files"] == ["src/app.py"]


@pytest.mark.parametrize("flags", [["-b", "work"], ["-b", "work", "--no-single-branch"], ["-b", "main"]])
def test_shallow_clone_error_suggests_fetch_depth(clone, run_ungraded, repo, flags):
    repo.git("checkout", "-q", "main")
    clone("--depth=1", *flags)
    assert "fetch-depth: 0" in run_ungraded()


def test_pull_request_is_exactly_its_merge_commit(repo, clone, set_github_event, send_change):
    create_merge_commit(repo)
    clone("--depth=2")
    set_github_event("pull_request", pull_request=build_pull_request(repo, "One\r\nTwo"))
    evidence = send_change()
    assert (evidence["files"], evidence["title"], evidence["description"]) == (
        ["src/app.py"],
        "Title",
        "One\nTwo",
    )


def test_merge_commit_at_depth_one_names_fetch_depth_and_fetches_nothing(
    repo, clone, set_github_event, run_ungraded
):
    create_merge_commit(repo)
    directory = clone("--depth=1")
    before = read_files(directory / ".git")
    set_github_event("pull_request", pull_request=build_pull_request(repo))
    assert "fetch-depth: 2" in run_ungraded()
    assert read_files(directory / ".git") == before


def test_pull_request_with_no_description_is_judged_as_empty(repo, set_github_event, send_change):
    set_github_event("pull_request", pull_request=build_pull_request(repo, None))
    evidence = send_change()
    assert (evidence["files"], evidence["description"]) == (["src/app.py"], "")


def test_edited_description_is_a_new_request(repo, set_github_event, server):
    for body in ("First", "First", "Second"):
        set_github_event("pull_request", pull_request=build_pull_request(repo, body))
        repo.pytest("-m", "jev")
    assert [request["state"]["description"] for request in server.requests] == ["First", "Second"]


def test_pull_request_target_never_judges_the_base(repo, clone, set_github_event, run_ungraded, send_change):
    repo.git("checkout", "-q", "main")
    set_github_event("pull_request_target", pull_request=build_pull_request(repo))
    assert send_change()["files"] == ["src/app.py"]
    clone("--single-branch")
    assert "is not in this checkout" in run_ungraded()


def test_merge_queue_reports_missing_description(repo, set_github_event, send_change):
    set_github_event(
        "merge_group", merge_group={"base_sha": repo.base, "head_sha": create_merge_commit(repo)}
    )
    result = repo.pytest("-m", "jev")
    result.assert_outcomes(passed=1, errors=1)
    assert "merge queue's event has no pull request text" in result.stdout.str()
    assert send_change("-m", "jev and not jev_prose")["files"] == ["src/app.py"]
    assert send_change("--jev-title", "A", "--jev-description", "B")["description"] == "B"


def test_push_to_a_branch_is_judged_as_the_whole_branch(repo, clone, set_github_event, send_change):
    repo.write("src/harmless.py", "a = 1\n")
    repo.commit()
    clone()
    set_github_event("push", ref="refs/heads/work", before=repo.tip, repository={"default_branch": "main"})
    assert send_change()["files"] == ["src/app.py", "src/harmless.py"]


def test_push_to_the_default_branch_is_judged_by_all_its_commits(
    repo, set_github_event, send_change, run_ungraded
):
    repo.git("checkout", "-q", "main")
    repo.write("src/last.py", "a = 1\n")
    repo.commit()
    push = {"ref": "refs/heads/main", "repository": {"default_branch": "main"}}
    set_github_event("push", before=repo.fork, **push)
    assert send_change()["files"] == ["src/last.py", "src/other.py"]
    set_github_event("push", before="0" * 40, **push)
    assert "pytest.ini" in send_change()["files"]
    set_github_event("push", before="1" * 40, forced=True, **push)
    assert "forced push" in run_ungraded()


@pytest.mark.parametrize(("name", "payload"), [("schedule", {}), ("push", {"ref": "refs/tags/v1"})])
def test_other_events_are_judged_as_a_local_run_is(repo, set_github_event, send_change, name, payload):
    set_github_event(name, **payload)
    assert send_change()["files"] == ["src/app.py"]


def test_missing_or_mismatched_event_file_gets_no_grade(repo, set_github_event, run_ungraded, tmp_path):
    set_github_event("pull_request", pull_request=None)
    assert "does not describe a pull_request event" in run_ungraded()
    (tmp_path / "event.json").unlink()
    assert "GITHUB_EVENT_PATH) cannot be read" in run_ungraded()


def test_merge_request_is_judged_from_its_base(repo, set_gitlab_event, send_change):
    set_gitlab_event(DIFF_BASE_SHA=repo.fork, TARGET_BRANCH_SHA="")
    evidence = send_change()
    assert (evidence["files"], evidence["title"], evidence["description"]) == (
        ["src/app.py"],
        "Title",
        "Body",
    )


def test_merged_results_exclude_target_branch_commits(repo, set_gitlab_event, send_change):
    create_merge_commit(repo)
    set_gitlab_event(DIFF_BASE_SHA=repo.fork, TARGET_BRANCH_SHA=repo.base)
    assert send_change()["files"] == ["src/app.py"]


def test_merge_request_text_is_read_unexpanded_and_untruncated(repo, set_gitlab_event, send_change):
    description = "Reads ${DEPLOY_HOST}. " + "More text. " * 300 + "End."
    expanded = {"TITLE": "Use intranet-host", "DESCRIPTION": "Reads intranet-host."}
    set_gitlab_event(
        "Use $DEPLOY_HOST", description, DIFF_BASE_SHA=repo.fork, DESCRIPTION_IS_TRUNCATED="true", **expanded
    )
    evidence = send_change()
    assert (evidence["title"], evidence["description"]) == ("Use $DEPLOY_HOST", description)


@pytest.mark.parametrize("token", ["", "revoked-job-token"])
def test_unreadable_merge_request_never_falls_back_to_variables(
    repo, set_gitlab_event, send_change, server, monkeypatch, token
):
    set_gitlab_event(DIFF_BASE_SHA=repo.fork, TITLE="Use intranet-host", DESCRIPTION="Reads intranet-host.")
    monkeypatch.setenv("CI_JOB_TOKEN", token)
    result = repo.pytest("-m", "jev")
    result.assert_outcomes(passed=1, errors=1)
    assert "CI_JOB_TOKEN" in result.stdout.str()
    assert "intranet-host" not in str([server.requests, repo.log(), result.outlines])
    assert send_change("--jev-title", "A", "--jev-description", "Whole")["description"] == "Whole"


def test_merge_request_with_no_base_gets_no_grade(repo, set_gitlab_event, run_ungraded):
    set_gitlab_event()
    assert "GitLab names no base" in run_ungraded()


def run_advice(output):
    """Run the command that the message recommends, as a user who pastes it into a shell does."""
    subprocess.run(
        re.search(r"run `(git fetch [^`]+)`", output)[1], shell=True, check=True, capture_output=True
    )


@pytest.mark.parametrize("local_main", ["absent", "behind"])
def test_base_name_resolves_to_the_remote_branch(repo, send_change, local_main):
    repo.git("rebase", "-q", "main")
    repo.git("update-ref", "refs/remotes/origin/main", repo.base)
    repo.git("branch", *(["-D", "main"] if local_main == "absent" else ["-f", "main", repo.fork]))
    assert send_change("--jev-base", "main")["files"] == ["src/app.py"]


def test_other_revisions_are_exact(repo, send_change):
    repo.git("rebase", "-q", "main")
    repo.git("update-ref", "refs/remotes/origin/main", repo.fork)
    repo.git("update-ref", "refs/remotes/origin/HEAD", repo.fork)
    assert send_change("--jev-base", "origin/main")["files"] == ["src/app.py", "src/other.py"]
    repo.write("new.py", "a = 1\n")
    assert send_change("--jev-base", "HEAD")["files"] == ["new.py"]


@pytest.mark.parametrize(
    ("fork_default", "args"), [("main", []), ("main", ["--jev-base=main"]), ("master", [])]
)
def test_upstream_takes_precedence_over_stale_fork(repo, send_change, fork_default, args):
    repo.git("rebase", "-q", "main")
    repo.git("branch", "-D", "main")
    repo.git("update-ref", f"refs/remotes/origin/{fork_default}", repo.fork)
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{fork_default}")
    repo.git("update-ref", "refs/remotes/upstream/main", repo.base)
    repo.git("update-ref", "refs/remotes/colleague/main", "HEAD")
    assert send_change(*args)["files"] == ["src/app.py"]


@pytest.mark.parametrize("event", ["workflow_dispatch", "schedule", "gitlab"])
def test_ci_names_the_default_branch(repo, set_github_event, send_change, monkeypatch, event):
    repo.git("rebase", "-q", "main")
    repo.git("branch", "develop", repo.base)
    repo.git("branch", "-f", "main", repo.fork)
    if event == "gitlab":
        monkeypatch.setenv("CI_DEFAULT_BRANCH", "develop")
    else:
        set_github_event(event, repository={"default_branch": "develop"})
    assert send_change()["files"] == ["src/app.py"]


@pytest.mark.parametrize(
    ("default", "flags", "args"),
    [
        ("main", ["--depth=1"], []),
        ("main", ["--depth=1", "--origin=github"], ["--jev-base=main"]),
        ("main", ["--depth=1", "--no-single-branch"], []),
        ("production", ["--single-branch"], []),
    ],
)
def test_fetch_advice_works_when_pasted(repo, clone, run_ungraded, send_change, default, flags, args):
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-M", default)
    clone("-b", "work", *flags)
    run_advice(run_ungraded(*args))
    assert send_change(*args)["files"] == ["src/app.py"]


COMMENTED_ISSUE = {"number": 7, "title": "Title", "body": "Body", "pull_request": {}}


@pytest.mark.parametrize("args", [[], ["--jev-base=main"]])
def test_comment_on_a_pull_request_never_judges_the_default_branch(
    repo, clone, set_github_event, run_ungraded, send_change, args
):
    repo.git("update-ref", "refs/pull/7/head", repo.tip)
    repo.git("checkout", "-q", "main")
    (clone("--depth=2") / "build.txt").write_text("built\n", "utf-8")
    set_github_event("issue_comment", issue=COMMENTED_ISSUE, repository={"default_branch": "main"})
    run_advice(run_ungraded(*args))
    evidence = send_change(*args)
    assert (evidence["files"], evidence["description"]) == (["src/app.py"], "Body")


def test_comment_event_judges_a_checked_out_build_pull_request(repo, set_github_event, send_change):
    set_github_event("issue_comment", issue=COMMENTED_ISSUE)
    assert send_change()["files"] == ["src/app.py"]
    repo.git("update-ref", "refs/remotes/pull/7/merge", create_merge_commit(repo))
    assert send_change()["files"] == ["src/app.py"]


@pytest.mark.parametrize("event", ["workflow_run", "check_suite", "status", "repository_dispatch"])
def test_event_about_another_commit_judges_that_commit(
    repo, clone, set_github_event, run_ungraded, send_change, event
):
    payloads = {
        "workflow_run": {"workflow_run": {"head_sha": repo.tip, "pull_requests": []}},
        "check_suite": {"check_suite": {"head_sha": repo.tip, "pull_requests": [build_pull_request(repo)]}},
        "status": {"sha": repo.tip},
        "repository_dispatch": {"client_payload": {"pull_request": build_pull_request(repo)}},
    }
    repo.git("checkout", "-q", "main")
    clone("--single-branch")
    set_github_event(event, **payloads[event])
    run_advice(run_ungraded())
    assert send_change()["files"] == ["src/app.py"]


@pytest.mark.parametrize(
    "option", ["--junitxml=reports/[1] out.junit", "--log-file=run.log", "--debug=trace"]
)
def test_outputs_of_the_run_do_not_alter_the_change(repo, send_change, option):
    repo.git("checkout", "-q", "main")
    first = send_change(option)
    assert option.partition("=")[2] in repo.git("status", "--porcelain", "-uall")
    assert first["files"] == ["src/other.py"]
    assert send_change(option) == first
    repo.write("new.py", "a = 1\n")
    assert send_change(option)["files"] == ["new.py"]


def test_reports_of_an_earlier_run_do_not_alter_the_change(repo, send_change):
    repo.git("checkout", "-q", "main")
    repo.write("output.txt", repo.pytest("-m", "jev", "--junitxml=first.junit").stdout.str())
    assert send_change()["files"] == ["src/other.py"]


def test_redirected_output_does_not_replace_the_last_commit(repo, server):
    repo.git("checkout", "-q", "main")
    command = f"{shlex.quote(sys.executable)} -m pytest -q -m jev > output.txt"
    subprocess.run(f"touch tee.txt; {command}", shell=True, check=True)
    assert server.requests[0]["state"]["files"] == ["src/other.py", "tee.txt"]


@pytest.mark.parametrize("has_commit", [False, True])
def test_untracked_repository_is_left_out_and_named(repo, server, has_commit):
    repo.git("checkout", "-q", "main")
    repo.write("vendor/[lib]/code.py", "a = 1\n")
    repo.git("-C", "vendor/[lib]", "init", "-q")
    if has_commit:
        repo.git("-C", "vendor/[lib]", "commit", "-q", "--allow-empty", "-m", "Start")
    assert "vendor/[lib]/ (untracked repository)" in repo.pytest("-m", "jev").stdout.str()
    repo.write("vendor/new.py", "a = 1\n")
    assert repo.pytest("-m", "jev").ret == 0
    assert [request["state"]["files"] for request in server.requests] == [["src/other.py"], ["vendor/new.py"]]


@pytest.fixture
def flaw_detector(server):
    server.answer = lambda id, question, evidence: 0.01 if "flaw" in evidence["diff"] else 0.97


def test_staged_flaw_fails_although_its_fix_is_unstaged(repo, server, flaw_detector):
    repo.write("new.py", "flaw = 1\n")
    repo.git("add", "new.py")
    repo.write("new.py", "fixed = 1\n")
    repo.write("untracked.py", "a = 1\n")
    before = read_files(repo.path / ".git")
    assert repo.pytest("--jev-staged").ret == 1
    assert server.requests[-1]["state"]["files"] == ["new.py", "src/app.py"]
    assert repo.pytest("--jev-staged", "--jev-base=HEAD").ret == 1
    assert server.requests[-1]["state"]["files"] == ["new.py"]
    assert repo.pytest("-m", "jev").ret == 0
    assert read_files(repo.path / ".git") == before


@pytest.mark.parametrize(("args", "is_accepted"), [(["-a"], False), (["src/app.py"], False), ([], True)])
def test_staged_mode_reads_the_index_that_a_hook_is_given(repo, server, flaw_detector, args, is_accepted):
    hook = f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -m pytest -q --jev-staged\n"
    repo.write(".git/hooks/pre-commit", hook).chmod(0o755)
    repo.write("new.py", "a = 1\n")
    repo.git("add", "new.py")
    repo.write("src/app.py", "flaw = 1\n")
    result = subprocess.run(["git", "commit", "-m", "Edit", *args], capture_output=True)
    assert (result.returncode == 0, len(server.requests)) == (is_accepted, 1)


def test_staged_mode_rejects_another_head(repo, run_ungraded):
    assert "give only one" in run_ungraded("--jev-staged", "--jev-head=work")
