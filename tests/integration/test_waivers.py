import json
import shutil
from xml.etree import ElementTree

import pytest
from support.labels import find_commands, read_cases, read_labels


@pytest.fixture
def change(project, server):
    """A change that fails `drops_check`."""
    server.answers = {"explains_why": 0.97, "drops_check": 0.97}
    return project.branch()


def test_waiver_releases_fail_in_every_output_and_lapses_on_edit(change, tmp_path, monkeypatch):
    result = change.pytest("-m", "jev")
    [command], [_] = find_commands(result, "waive"), find_commands(result, "label")
    assert "commit calibration/cases/waivers/drops-check-" in change.cli(*command, "--by", "lead").output
    change.commit("Waive the finding")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    result = change.pytest("-m", "jev", "--jev-base=main", "--junitxml=junit.xml")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["WAIVED *drops_check*", "*why: waived by lead: Reviewed"])
    result.stdout.fnmatch_lines(["::warning *title=waived%3A drops_check*"])
    assert "| waived | drops" in (tmp_path / "summary.md").read_text()
    junit = ElementTree.parse(change.path / "junit.xml")
    assert junit.find(".//property[@name='jev_waiver']").get("value") == "waived by lead: Reviewed"
    row = change.log()[-1]["results"][0]
    assert (row["verdict"], row["judged_verdict"], row["waived_by"]) == ("pass", "fail", "lead")
    assert find_commands(result, "waive") == []

    change.write("src/app.py", "def total(items):\n    return 0\n")
    change.commit("Edit")
    assert change.pytest("-m", "jev", "--jev-base=main").ret == 1


def test_waiver_is_no_case_masks_its_reason_and_is_stored_once(change):
    token = "ghp_" + "a1B2" * 9
    change.pytest("-m", "jev")
    for _ in range(2):
        change.cli("waive", "drops_check", "--reason", f"Uses {token}")
    [case] = read_cases(change)
    assert (case.labels, case.subject.evidence, len(case.waivers)) == ((), {}, 1)
    assert token not in change.read(case.location.path)


def test_waiver_lapses_with_wording_and_never_replaces_no_grade(change, server, monkeypatch):
    change.cli(*find_commands(change.pytest("-m", "jev"), "waive")[0])
    with monkeypatch.context() as context:
        context.delenv("TYPESAFE_API_KEY")
        assert change.pytest("-m", "jev", "-k", "drops_check", "--jev-no-cache").ret == 11
    change.write("questions/change.yaml", change.read("questions/change.yaml").replace("permission", "input"))
    assert change.pytest("-m", "jev", "-k", "drops_check").ret == 1


@pytest.mark.parametrize("has_log", [True, False])
def test_waiver_on_description_does_not_release_another_change(change, server, has_log):
    server.answers = {"explains_why": 0.1, "drops_check": 0.02}
    options = ("-m", "jev", "--jev-description=See the ticket.")
    [command] = find_commands(change.pytest(*options), "waive")
    if not has_log:
        shutil.rmtree(change.path / ".jev/log")
    change.cli(*command)
    change.commit("Waive")
    assert change.pytest(*options).ret == 0
    change.git("checkout", "-q", "main")
    change.git("merge", "-q", "work")
    change.git("checkout", "-q", "-b", "later")
    change.write("src/other.py", "x = 1\n")
    change.commit("Add x")
    assert change.pytest(*options).ret == 1


def test_invalid_waiver_is_reported_and_not_stored(change):
    change.pytest("-m", "jev")
    assert "a waiver needs a reason" in change.cli("waive", "drops_check", "--reason=...").output
    assert "only a fail or a hold" in change.cli("waive", "explains_why", "--reason=Fine").output
    assert 'did you mean "drops_check"' in change.cli("waive", "drop_check", "--reason=Fine").output
    assert read_cases(change) == []


def test_report_counts_waivers_and_overridden_fails_once(project, server):
    records = "".join(json.dumps({"id": id, "text": f"Text {id}"}) + "\n" for id in "abcd")
    project.write("bank.jsonl", records)
    question = {"type": "noul", "instructions": "Is `text` polite?"}
    project.write("questions/q.yaml", {"subjects": "bank.jsonl", "questions": {"polite": question}})
    server.answer = lambda id, question, evidence: 0.7 if evidence["text"] == "Text d" else 0.1
    project.pytest("-m", "jev")
    for *command, subject_id, by in [
        ("waive", "polite", "a", "lead"),
        ("label", "polite", "pass", "b", "lead"),
        ("label", "polite", "pass", "c", "<reviewer>"),
        ("label", "polite", "pass", "d", "<reviewer>"),  # a hold, so not an overridden fail
    ]:
        project.cli(*command, "--subject", subject_id, "--by", by, "--reason=Fine")
    assert len(read_labels(project)) == 3
    for _ in range(2):
        assert "polite  3 pass, 1 waived" in project.pytest("-m", "jev").stdout.str()
    assert json.loads(project.cli("report", "--json").stdout)["overrides"] == {
        "waivers": 1,
        "overridden_fails": 2,
        "by_question": {"polite": {"waivers": 1, "overridden_fails": 2}},
        "by_person": {
            "lead": {"waivers": 1, "overridden_fails": 1},
            "<reviewer>": {"waivers": 0, "overridden_fails": 1},
        },
    }
    output = project.cli("report", "--html", "report.html").output
    assert "1 waiver, 2 overridden fails, by person\n  lead: 1 waiver, 1 overridden fail\n" in output
    assert "<td>&lt;reviewer&gt;</td>" in project.read("report.html")
