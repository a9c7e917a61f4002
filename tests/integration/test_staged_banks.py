"""Under --jev-staged, an unstaged edit cannot hide a bank's staged record."""

import pytest


@pytest.mark.parametrize(("action", "exit_code"), [("none", 1), ("fix", 11), ("delete", 11)])
def test_staged_flaw_in_a_bank_does_not_pass(project, server, action, exit_code):
    server.answer = lambda id, question, evidence: 0.1 if evidence["text"] == "flawed" else 0.97
    project.write("items/a.yaml", {"text": "sound"})
    question = {"type": "noul", "instructions": "Is `text` sound?"}
    project.branch({"subjects": "items/*.yaml", "questions": {"q": question}})
    path = project.write("items/b.yaml", {"text": "flawed"})
    project.git("add", "items")
    if action == "fix":
        project.write("items/b.yaml", {"text": "fixed"})
    elif action == "delete":
        path.unlink()
    result = project.pytest("--jev-staged")
    assert result.ret == exit_code
    assert ("items/b.yaml has staged and unstaged edits" in result.stdout.str()) == (exit_code == 11)
