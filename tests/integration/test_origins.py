"""Each way of labelling records how the subject was selected, and the audit ignores verdicts."""

import csv
import shutil

import pytest
from support.labels import find_commands, judge_records, list_record_ids, read_cases, read_labels

from pytest_jev.judging.audit import is_audited


def read_origins(project):
    return sorted((case.subject.id, label.origin) for case in read_cases(project) for label in case.labels)


def fill_spreadsheet(project, drop_origin=False):
    with (project.path / "queue.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    rows = [header, *([*row[:5], "pass", "Fine", *row[7:]] for row in rows)]
    with (project.path / "queue.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(row[:-1] if drop_origin else row for row in rows)


def test_direct_label_takes_origin_from_judged_verdict(project, server):
    judge_records(project, server, {"a": "A 0.1", "b": "B 0.7", "c": "C 0.97"})
    for _ in range(2):  # in the second pass, the logged verdict is the label's
        for id in "abc":
            project.cli("label", "q", "pass", "--subject", id, "--reason=Fine")
        project.pytest("-m", "jev")
    assert read_origins(project) == [("a", "failure"), ("b", "hold"), ("c", "")]


def test_printed_command_without_log_is_not_representative(project, server):
    [command] = find_commands(judge_records(project, server, {"a": "A 0.1"}))
    shutil.rmtree(project.path / ".jev/log")
    project.cli(*command)
    assert [label.is_representative for label in read_labels(project)] == [False]


@pytest.mark.parametrize(
    ("options", "origin"), [((), "hold"), (("--sample", 3), "stratified"), (("--audit",), "audit")]
)
def test_queue_and_spreadsheet_set_origin_of_queue(project, server, options, origin):
    ids = list_record_ids(3, audited=True)
    judge_records(project, server, {id: f"{id} 0.7" for id in ids})
    project.cli("label", *options, input="nRude\nq")
    for drop_origin in (False, True):
        project.cli("label", *options, "--export", "queue.csv")
        fill_spreadsheet(project, drop_origin)
        project.cli("label", "--import", "queue.csv")
        assert [label.origin for label in read_labels(project)] == [origin] * 3
        (project.path / "queue.csv").unlink()
        (project.path / read_cases(project)[0].location.path).unlink()


def test_history_queue_includes_change_that_was_labelled_after_hold(project, server):
    server.answers = {"explains_why": 0.97, "drops_check": 0.3}
    project.branch().cli(*find_commands(project.pytest("-m", "jev"))[0])
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "work")
    project.cli("label", "drops_check", "--from-history", 1, input="nNo check\n")
    assert sorted(label.origin for label in read_labels(project)) == ["history", "hold"]
    assert "The queue is empty" in project.cli("label", "drops_check", "--from-history", 1).output


def test_audit_takes_first_version_of_audited_subjects_whatever_their_verdict(project, server):
    audited, other = list_record_ids(3, audited=True), list_record_ids(1, audited=False)[0]
    texts = dict(zip([*audited, other], ["A 0.97", "B 0.7", "C 0.1", "D 0.1"], strict=True))
    judge_records(project, server, texts)
    project.cli("label", "q", "pass", "--subject", audited[1], "--reason=Fine")
    judge_records(project, server, texts | {audited[2]: "Fixed 0.97"})
    assert "Saved 3 labels" in project.cli("label", "--audit", input="yyy").output
    cases = [case for case in read_cases(project) if case.labels[-1].origin == "audit"]
    assert sorted(case.subject.evidence["text"] for case in cases) == ["A 0.97", "B 0.7", "C 0.1"]
    assert "No audited subject needs a label" in project.cli("label", "--audit").output


def test_audit_share_is_one_tenth_and_stable():
    audited = [number for number in range(10_000) if is_audited(f"pr-{number}")]
    assert (900 < len(audited) < 1100, audited[:3]) == (True, [1, 5, 17])


def test_repeat_keeps_origin_of_its_original(project, server):
    judge_records(project, server, {id: f"{id} 0.97" for id in list_record_ids(4, audited=True)})
    label = {"question": "q", "verdict": "pass", "by": "me", "date": "2020-01-01", "origin": "hold"}
    project.write("calibration/cases/old.yaml", {"subject": {"text": "Old"}, "labels": [label]})
    project.cli("label", "--audit", "--by=me", input="yyyyy")
    assert [label.origin for label in read_labels(project) if label.repeat] == ["hold"]


def test_label_of_flaw_to_inject_decides_nothing(project, server):
    case = {"inject": True, "subject": {"text": "A 0.97"}, "labels": [{"question": "q", "verdict": "fail"}]}
    project.write("calibration/cases/flaw.yaml", case)
    assert judge_records(project, server, {"a": "A 0.97"}).ret == 0
