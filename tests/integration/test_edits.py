import pytest
from support.labels import read_cases


@pytest.fixture
def drafts(project):
    questions = {
        "plain": {"type": "noul", "instructions": "Is `body` in plain words?"},
        "invents": {"type": "noul", "instructions": "Does `body` go beyond `source`?", "expect": False},
    }
    head = {"subjects": "drafts/*.md", "evidence": {"source": "sources/{stem}.txt"}}
    project.write("questions/q.yaml", head | {"questions": questions})
    project.write("sources/a.txt", "The move took 14 days.")
    project.write(
        "drafts/a.md", "---\nstatus: draft\n---\nThe move to the new office took 40 days overall.\n"
    )
    project.write("live/a.md", "---\nstatus: live\n---\nThe move to the new office took 14 days overall.\n")
    return project


def test_directories_pair_files_by_name(drafts):
    drafts.write("drafts/unpublished.md", "Not yet.")
    output = drafts.cli("edits", "drafts", "live").output
    assert "edit rate 10.0% of 10 words (0 for style, 1 for fact)" in output
    assert "fact: 40 -> 14" in output and "skipped 1 file" in output


def test_suggestion_is_stored_only_when_confirmed(drafts):
    command = ("edits", "drafts/a.md", "live/a.md", "--style", "plain", "--fact", "invents")
    assert "Suggested: fail. Facts were edited: 40 -> 14" in drafts.cli(*command, input="ss").output
    assert not (drafts.path / "calibration").exists()
    drafts.cli(*command, input="nToo stiff\ny\n")
    [case] = read_cases(drafts)
    assert [(label.question, label.verdict, label.reason) for label in case.labels] == [
        ("plain", "fail", "Too stiff"),
        ("invents", "fail", "Facts were edited: 40 -> 14"),
    ]
    assert "No label is left" in drafts.cli(*command).output
    drafts.pytest("-m", "jev").assert_outcomes(failed=2)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("drafts live/a.md", "give two files or two directories"),
        ("drafts sources", "has a file of the same name"),
        ("pytest.ini live/a.md", "is not a text"),
        ("drafts live --fact invent", 'did you mean "invents"?'),
        ("live drafts --fact invents", "no suggestion for invents: the evidence `source` is missing"),
    ],
)
def test_invalid_arguments_are_explained(drafts, args, message):
    assert message in drafts.cli("edits", *args.split()).output
