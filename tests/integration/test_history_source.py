"""Reading merged changes from squash, merge and rebase histories, with and without a hosting service."""

from datetime import UTC, datetime

import pytest
from support.hosting_fixtures import hosting_server, only_github  # noqa: F401

from pytest_jev.core.errors import InputError
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.sources.history import read_history

AUTHORED_AT = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture
def commits(project, monkeypatch):
    """A root commit, a squash, a merge of two commits, and a rebase of two commits."""

    def commit_file(name, message, committed_day):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-03-{committed_day:02}T00:00:00Z")
        project.write(f"{name}.py", f"{name} = 1\n")
        return project.commit(message)

    monkeypatch.setenv("GIT_AUTHOR_DATE", AUTHORED_AT.isoformat())
    commit_file("root", "Start", 1)
    commits = {"squash": commit_file("a", "Add a (#1)", 2)}
    project.git("checkout", "-q", "-b", "topic")
    commit_file("b", "Add b", 3)
    commit_file("c", "Add c", 4)
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge pull request #2 from topic", "topic")
    commits["merge"] = project.git("rev-parse", "HEAD")
    return commits | {"first": commit_file("d", "Add d", 5), "rebase": commit_file("e", "Add e", 5)}


def read_changes(project, count=3, environ=None, tip=""):
    history = read_history(Project(Layout.find_nearest(project.path)), count, environ or {}, tip)
    return history, [(each.subject.evidence["title"], each.subject.paths) for each in history.changes]


def test_each_merge_method_gives_one_whole_change_without_token(project, commits):
    history, changes = read_changes(project)
    assert changes == [("Add d", ["d.py", "e.py"]), ("Add b", ["b.py", "c.py"]), ("Add a (#1)", ["a.py"])]
    assert [each.request_id for each in history.changes] == ["", "pr-2", "pr-1"]
    assert "set GITHUB_TOKEN" in history.notes[0]


def test_token_gives_text_and_commits_of_pull_requests(project, commits, hosting_server):  # noqa: F811
    for method in ("squash", "merge", "rebase"):
        request = hosting_server.open_pull_request(f"By {method}", "The reason.")
        if method == "rebase":
            hosting_server.push_commit(request, commits["first"], "Add d", AUTHORED_AT)
            hosting_server.push_commit(request, commits["rebase"], "Add e", AUTHORED_AT)
        hosting_server.merge_pull_request(request, commits[method], method)
    history, changes = read_changes(project, environ=hosting_server.get_environment())
    assert changes == [
        ("By rebase", ["d.py", "e.py"]),
        ("By merge", ["b.py", "c.py"]),
        ("By squash", ["a.py"]),
    ]
    assert {each.subject.evidence["description"] for each in history.changes} == {"The reason."}
    assert (history.pull_request_count, history.notes) == (3, [])


@only_github
def test_rejected_token_falls_back_to_commit_messages_with_note(project, commits, hosting_server):  # noqa: F811
    history, changes = read_changes(
        project, environ=hosting_server.get_environment() | {"GITHUB_TOKEN": "wrong"}
    )
    assert (len(changes), "pull requests cannot be read" in history.notes[0]) == (3, True)


def test_shallow_clone_gives_available_changes_with_notes(project, commits, tmp_path):
    project.git("clone", "-q", "--depth=3", project.path.as_uri(), str(tmp_path / "clone"))
    project.path = tmp_path / "clone"
    history, changes = read_changes(project, 10)
    assert changes == [("Add d", ["d.py", "e.py"])]
    assert "shallow clone lacks" in history.notes[1] and "only 1 merged change of the 10" in history.notes[2]


@pytest.mark.parametrize(
    ("count", "tip", "message"), [(-1, "", "from 1 to 5,000"), (3, "f" * 40, "lacks fffff")]
)
def test_invalid_count_or_missing_tip_is_rejected(project, commits, count, tip, message):
    with pytest.raises(InputError, match=message):
        read_changes(project, count, tip=tip)
