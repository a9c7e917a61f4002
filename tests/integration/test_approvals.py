"""In a pull request, the change's own edits to labels and waivers need another person's approval."""

import shutil

import pytest
from support.hosting_fixtures import hosting_server, only_github  # noqa: F401
from support.hosting_server import Response
from support.pull_requests import OPEN_VIEW, QUESTIONS, pull_request  # noqa: F401

CASES = "calibration/cases"


@pytest.fixture
def pr(pull_request):  # noqa: F811
    return pull_request


def add_decision(pr, *command):
    pr.run_gate()
    assert pr.project.cli(*command, "--reason", "Checked", "--by", "maintainer").exit_code == 0


def test_own_label_counts_only_after_a_writer_approves_the_head(pr, project):
    service = pr.open().service
    add_decision(pr, "label", "drops_check", "pass")
    service.add_review(pr.state, service.reviewer)  # of the previous commit
    pr.push()
    for account in (service.author, service.reader, service.bot):
        service.add_review(pr.state, account)
    result = pr.run_gate()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*own label does not count yet*approve the head commit*self_release*"])
    service.add_review(pr.state, service.reviewer)
    assert pr.run_job().ret == 0
    assert "approved by reviewer" in pr.list_own_comments()[0]
    service.add_review(pr.state, service.reviewer, "DISMISSED")
    assert pr.run_gate().ret == 1
    pr.leave_ci()
    assert pr.run_gate("--jev-title", "Simplify the view", "--jev-description", "Why").ret == 0


@only_github
def test_own_waiver_does_not_count_if_the_approval_cannot_be_read(pr, monkeypatch):
    add_decision(pr.open(), "waive", "drops_check")
    pr.push()
    pr.service.add_review(pr.state, pr.service.reviewer)
    pr.service.queued_responses = [None, None, Response(403, {"message": "Forbidden"})]
    assert pr.run_gate().ret == 1
    assert pr.run_gate().ret == 0
    monkeypatch.delenv("GITHUB_TOKEN")
    result = pr.run_gate()
    assert (result.ret, "own waiver does not count yet: pass GITHUB_TOKEN" in result.stdout.str()) == (
        1,
        True,
    )


@only_github
def test_self_release_is_read_from_the_base(pr, project):
    add_decision(pr.open(), "label", "drops_check", "pass")
    project.write("calibration/thresholds.yaml", "on_hold: block\nself_release: true\n")
    pr.push()
    result = pr.run_gate()
    assert (result.ret, "self_release was turned on" in result.stdout.str()) == (1, True)
    project.git("checkout", "-q", "main")
    project.git("checkout", "work", "--", "calibration/thresholds.yaml")
    pr.move_to_base("calibration/thresholds.yaml")
    pr.service.requests.clear()
    assert (pr.run_gate().ret, pr.service.requests) == (0, [])


@only_github
def test_label_of_the_base_counts_without_an_api_request(pr, project):
    add_decision(pr.open(), "label", "drops_check", "pass")
    pr.move_to_base(CASES)
    project.write(f"{CASES}/other.yaml", {"subject": {"title": "Other"}})
    pr.service.requests.clear()
    assert (pr.run_gate().ret, pr.service.requests) == (0, [])


@only_github
@pytest.mark.parametrize("edit", ["invert", "delete", "replace key"])
def test_fail_label_of_the_base_holds_until_its_edit_is_approved(pr, project, edit):
    pr.judge.answers = {"drops_check": 0.01}
    pr.open(view=OPEN_VIEW + 'password = "c0rrect-h0rse-b4ttery-st4ple"\n')
    add_decision(pr, "label", "drops_check", "fail")
    assert pr.run_gate().ret == 1  # a stricter label needs no approval
    pr.move_to_base(CASES)
    [path] = (project.path / CASES).glob("[!.]*.yaml")
    if edit == "invert":
        path.write_text(path.read_text("utf-8").replace("verdict: fail", "verdict: pass"), "utf-8")
    elif edit == "delete":
        path.unlink()
    else:
        project.write(f"{CASES}/.label-key.yaml", f'key: "{"1" * 64}"\n')
    pr.push()
    assert pr.run_gate().ret == (10 if edit == "replace key" else 1)
    pr.service.add_review(pr.state, pr.service.reviewer)
    assert pr.run_gate().ret == 0


@only_github
def test_pass_command_does_not_override_a_committed_fail_label(pr):
    add_decision(pr.open(), "label", "drops_check", "fail")
    pr.move_to_base(CASES)
    pr.run_job()
    assert "/jev pass" not in pr.list_own_comments()[0]
    pr.post_command(pr.service.reviewer)
    result = pr.run_gate()
    assert (result.ret, "post `/jev waive` instead" in result.stdout.str()) == (1, True)
    pr.post_command(pr.service.reviewer, "waive")
    assert pr.run_gate().ret == 0


@only_github
def test_deleting_a_fail_label_does_not_let_a_pass_command_override_it(pr, project):
    add_decision(pr.open(), "label", "drops_check", "fail")
    pr.move_to_base(CASES)
    next((project.path / CASES).glob("[!.]*.yaml")).unlink()
    pr.push()
    pr.run_job()
    pr.post_command(pr.service.reviewer)
    assert pr.run_gate().ret == 1
    pr.service.add_review(pr.state, pr.service.reviewer)
    assert pr.run_gate().ret == 0


@only_github
def test_own_label_of_a_fork_needs_approval_in_a_workflow_run(pr):
    pr.open(author=pr.service.outsider, is_fork=True)
    add_decision(pr, "label", "drops_check", "pass")
    pr.push()
    pr.enter_ci("workflow_run", pr.service.add_run(pr.state))
    assert pr.run_gate().ret == 1
    pr.service.add_review(pr.state, pr.service.reviewer)
    assert pr.run_gate().ret == 0


@only_github
def test_own_meaning_confirmation_needs_approval(pr, project):
    add_decision(pr.open(), "label", "drops_check", "pass")
    fingerprint = [row for record in project.log() for row in record["results"]][-1]["fingerprint"]
    project.write("questions/change.yaml", QUESTIONS.replace("remove", "delete"))
    pr.move_to_base(CASES, "questions")
    assert project.cli("label", "drops_check", "--same-meaning", fingerprint).exit_code == 0
    pr.push()
    assert pr.run_gate().ret == 1
    pr.service.add_review(pr.state, pr.service.reviewer)
    assert pr.run_gate().ret == 0


@only_github
def test_label_does_not_count_if_the_base_is_unknown(pr, project):
    pr.open()
    project.write("test_claim.py", 'def test_it(jev):\n    jev.check("Go", polite="Is `text` polite?")\n')
    pr.judge.answers = {"polite": 0.1}
    assert project.pytest("test_claim.py").ret == 1
    assert (
        project.cli(
            "label", "polite", "pass", "--reason", "Fine", "--subject", project.log()[-1]["subject"]
        ).exit_code
        == 0
    )
    shutil.move(project.path / ".git", project.path / "moved")
    result = project.pytest("test_claim.py")
    assert (result.ret, "the base cannot be read" in result.stdout.str()) == (1, True)
