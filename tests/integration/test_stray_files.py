"""A file among the questions or cases is read, or named."""

import json

import pytest

from pytest_jev.core.errors import InputError
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project

QUESTIONS = json.dumps({"questions": {"safe": {"type": "noul", "instructions": "Is `diff` safe?"}}})


def load_project(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    project = Project(Layout.find_nearest(root))
    return list(project.rules.questions), project.known_bad, project.cases


@pytest.mark.parametrize("directory", ["questions", "known_bad", "calibration/cases"])
@pytest.mark.parametrize("name", ["b.json", "b.yaml.txt", "nested/b.toml", "b", "b.csv"])
def test_unread_file_is_named(tmp_path, directory, name):
    with pytest.raises(InputError, match=f"{directory}/{name} would be ignored"):
        load_project(tmp_path, {"questions/a.yaml": QUESTIONS, f"{directory}/{name}": "{}"})


@pytest.mark.parametrize("target", ["../shared", "missing.yaml"])
def test_unfollowed_link_is_named(tmp_path, target):
    load_project(tmp_path, {"questions/a.yaml": QUESTIONS, "shared/b.yaml": QUESTIONS})
    (tmp_path / "questions/b.yaml").symlink_to(target)
    with pytest.raises(InputError, match=r"questions/b\.yaml would be ignored: a link"):
        load_project(tmp_path, {})


@pytest.mark.parametrize(("name", "text"), [("c.yaml", ""), ("c.yml", "# later\n"), ("c.jsonl", "\n")])
def test_case_file_without_a_case_is_named(tmp_path, name, text):
    with pytest.raises(InputError, match=f"{name}:1: there is no case"):
        load_project(tmp_path, {f"calibration/cases/{name}": text})


@pytest.mark.parametrize("question_id", ["Safe", "safe.", "\uff53afe"])
def test_label_that_misspells_its_question_is_named(tmp_path, question_id):
    case = {"subject": {"diff": "+x"}, "labels": [{"question": question_id, "verdict": "fail"}]}
    with pytest.raises(InputError, match='did you mean "safe"'):
        load_project(tmp_path, {"questions/a.yaml": QUESTIONS, "calibration/cases/c.yaml": json.dumps(case)})


def test_notes_code_backups_and_referenced_files_are_allowed(tmp_path):
    names = ["README.md", "checks.py", "a.yaml~", ".DS_Store", "bank/x.json", "spec.md"]
    questions = json.loads(QUESTIONS) | {
        "subjects": "questions/bank/*",
        "evidence": {"spec": "questions/spec.md"},
    }
    files = {f"questions/{name}": "" for name in names} | {"questions/a.yaml": json.dumps(questions)}
    assert load_project(tmp_path, files) == (["safe"], [], [])


def test_unrelated_questions_directory_is_ignored(tmp_path):
    assert load_project(tmp_path, {"questions/quiz.json": '{"questions": ["Why?"]}'}) == ([], [], [])


@pytest.mark.parametrize("args", [["-m", "jev"], ["--jev"], ["questions"]])
def test_pytest_stops_when_the_only_questions_are_json(project, args):
    project.write("questions/a.json", QUESTIONS)
    result = project.pytest(*args)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "questions/a.json would be ignored" in result.stderr.str()
