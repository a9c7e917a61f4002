"""The log's size: retention, and the evidence of a bank on cached reruns."""

import json
import re
import shutil

from support.labels import judge_records, list_record_ids, read_cases

RETENTION = "log_retention_days: 30\n"


def age_logs(project):
    for path in (project.path / ".jev/log").iterdir():
        path.write_bytes(re.sub(rb'"time":"\d{4}', b'"time":"2020', path.read_bytes()))
    (project.path / ".jev/log-pruned").unlink(missing_ok=True)


def list_old_subjects(project):
    return sorted(record["subject"] for record in project.log() if record["time"] < "2021")


def test_cached_rerun_refers_to_logged_evidence(project, server):
    for _ in range(2):
        judge_records(project, server, {"a": "A 0.7"})
    first, second = project.log()
    assert ("evidence" in second, second["evidence_from"]) == (False, first["id"])
    assert "text = A 0.7: 1 held" in project.cli("report", "--by=text").output
    project.cli("label", input="yFine\n")
    [case] = read_cases(project)
    assert (case.subject.evidence, case.labels[0].log_id) == (first["evidence"], second["id"])


def test_evidence_is_logged_again_after_edit_or_deleted_log(project, server):
    judge_records(project, server, {"a": "A 0.7"})
    project.write("bank.jsonl", '{"id": "a", "text": "A 0.7", "section": "new"}\n')
    project.pytest("-m", "jev")
    assert project.log()[-1]["evidence"]["section"] == "new"
    shutil.rmtree(project.path / ".jev/log")
    project.pytest("-m", "jev")
    assert (project.log()[-1]["evidence"]["section"], len(server.requests)) == ("new", 1)


def test_retention_keeps_only_records_that_labels_need(project, server):
    unneeded, labelled, waived, hash_only, exported = list_record_ids(5, audited=False)
    [audited] = list_record_ids(1, audited=True)
    texts = {id: f"{id} 0.1" for id in (unneeded, labelled, waived, hash_only, audited)}
    judge_records(project, server, texts | {exported: "Held 0.7"})
    project.cli("label", "q", "pass", "--subject", labelled, "--reason=Fine")
    project.cli("waive", "q", "--subject", waived, "--reason=Accepted")
    project.cli("label", "--export=queue.csv")
    [row] = next(record["results"] for record in project.log() if record["subject"] == hash_only)
    project.write(
        "calibration/cases/hash.yaml",
        {"labels": [{"question": "q", "verdict": "pass", "state": row["state"]}]},
    )
    age_logs(project)
    judge_records(project, server, {"new": "New 0.97"})
    assert unneeded in list_old_subjects(project)  # nothing is deleted by default

    project.write("calibration/thresholds.yaml", RETENTION)
    project.pytest("-m", "jev")
    assert list_old_subjects(project) == sorted([labelled, waived, hash_only, audited, exported, exported])
    assert [record["subject"] for record in project.log()].count("new") == 2


def test_retention_keeps_referenced_evidence_and_unreadable_lines(project, server):
    kept, dropped = list_record_ids(2, audited=False)
    judge_records(project, server, {kept: "A 0.7", dropped: "B 0.7"})
    age_logs(project)
    [path] = (project.path / ".jev/log").iterdir()
    later_version = json.dumps({"version": 99, "id": "x", "time": "2030", "subject": "x"}).encode()
    path.write_bytes(path.read_bytes() + later_version + b"\n")
    judge_records(project, server, {kept: "A 0.7"})
    project.write("calibration/thresholds.yaml", RETENTION)
    judge_records(project, server, {dropped: "B 0.7"})
    assert (list_old_subjects(project), later_version in path.read_bytes()) == ([kept], True)
    assert "1 of 2" in project.cli("label", input="q").output

    path.write_bytes(path.read_bytes().replace(later_version, b""))
    age_logs(project)
    judge_records(project, server, {"new": "New 0.97"})
    assert len(list((project.path / ".jev/log").iterdir())) == 1


def test_invalid_case_file_suspends_retention(project, server):
    [id] = list_record_ids(1, audited=False)
    judge_records(project, server, {id: "A 0.7"})
    age_logs(project)
    project.write("calibration/thresholds.yaml", RETENTION)
    project.write("calibration/cases/broken.yaml", "labels: [")
    judge_records(project, server, {"new": "New 0.97"})
    assert list_old_subjects(project) == [id]
