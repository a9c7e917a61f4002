"""A pull request of a real repository on a loopback hosting service, with the environment of its CI runs."""

import shutil

import pytest
from support.github_server import GitHubServer

from pytest_jev.hosting.comments import MARKER

QUESTIONS = """
questions:
  drops_check:
    type: noul
    instructions: "Does `diff` remove a permission check?"
    expect: false
    help: Every view needs require_admin or a policy.
"""
GUARDED_VIEW = "def delete_user(request):\n    require_admin(request)\n    return delete(request.user)\n"
OPEN_VIEW = "def delete_user(request):\n    return delete(request.user)\n"


class PullRequest:
    """Call `open` first. The judge fails the change, which removes a permission check."""

    def __init__(self, project, judge, service, monkeypatch, directory):
        self.project, self.judge, self.service = project, judge, service
        self.is_github = isinstance(service, GitHubServer)
        self.token_variable = "GITHUB_TOKEN" if self.is_github else "JEV_GITLAB_TOKEN"
        self._monkeypatch, self._event_path = monkeypatch, directory / "event.json"
        self._variables = {}
        judge.answers = {"drops_check": 0.98}

    def open(self, questions=QUESTIONS, thresholds="on_hold: block\n", view=OPEN_VIEW, **options):
        self.project.write("questions/change.yaml", questions)
        self.project.write("calibration/thresholds.yaml", thresholds)
        self.project.write("src/views.py", GUARDED_VIEW)
        self.base_sha = self.project.commit("Start")
        self.project.git("checkout", "-q", "-b", "work")
        self.project.write("src/views.py", view)
        head_sha = self.project.commit("Simplify the view")
        self.state = self.service.open_pull_request("Simplify the view", "Why", head_sha=head_sha, **options)
        self.enter_ci()
        return self

    def push(self):
        """Commit the working tree to the pull request."""
        self.service.push_commit(self.state, self.project.commit())
        self.enter_ci()

    def move_to_base(self, *paths):
        """Commit `paths` of the working tree on main, and rebase the pull request."""
        self.project.git("checkout", "-q", "main")
        self.project.git("add", "--", *paths)
        self.project.git("commit", "-q", "-m", "Update the base")
        self.base_sha = self.project.git("rev-parse", "HEAD")
        self.project.git("rebase", "-q", "main", "work")
        self.push()

    def enter_ci(self, name="pull_request", source=None, **fields):
        self.leave_ci()
        if self.is_github:
            source = source or self.state
            variables = self.service.write_event(self._event_path, name, source, self.base_sha, **fields)
            self._set_variables(self.service.get_environment() | variables | {"GITHUB_ACTIONS": "true"})
        else:
            commits = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": self.base_sha, "CI_COMMIT_SHA": self.state.head_sha}
            self._set_variables(self.service.get_environment(self.state) | commits)

    def leave_ci(self):
        """Keep only the variables for API access, as on a developer's machine."""
        for name in self._variables:
            self._monkeypatch.delenv(name, raising=False)
        self._set_variables(self.service.get_environment())

    def run_gate(self, *args):
        return self.project.pytest("-m", "jev", *args)

    def run_job(self):
        """Run the gate and the comment, and move the log into an artifact, as a CI job does."""
        result = self.run_gate()
        self.evidence_hash = self.get_evidence_hash()
        self.comment_output = self.project.cli("comment").output
        self.run = self.service.add_run(self.state)
        directory = self.project.path / ".jev/log"
        self.artifact = self.service.add_artifact(
            self.run, {path.name: path.read_bytes() for path in directory.iterdir()}, "jev-gate-log-1"
        )
        shutil.rmtree(directory)
        return result

    def get_evidence_hash(self, question_id="drops_check"):
        rows = [row for record in self.project.log() for row in record["results"]]
        return [row["state"] for row in rows if row["question"] == question_id][-1]

    def post_command(self, account, action="pass", reason="The router checks it."):
        body = f"/jev {action} drops_check {self.evidence_hash} {reason}"
        return self.service.add_comment(self.state, account, body)

    def list_own_comments(self):
        return [each.body for each in self.service.list_comments(self.state) if each.body.startswith(MARKER)]

    def _set_variables(self, variables):
        self._variables = variables
        for name, value in variables.items():
            self._monkeypatch.setenv(name, value)


@pytest.fixture
def pull_request(project, server, hosting_server, monkeypatch, tmp_path):
    return PullRequest(project, server, hosting_server, monkeypatch, tmp_path)
