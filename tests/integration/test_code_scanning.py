"""--jev-sarif and --jev-codequality."""

import json

import jsonschema
import pytest
from support.pull_requests import GUARDED_VIEW, OPEN_VIEW, QUESTIONS
from support.vendor_schemas import get_schema_path

OPTIONS = ("-m", "jev", "--jev-sarif=out/jev.sarif", "--jev-codequality=out/quality.json")
ADVISORY = '  explains_why: {type: noul, instructions: "Does `description` explain `files`?"}\n'


@pytest.fixture
def write_reports(project, server, monkeypatch):
    """The project is in the directory backend/ of the repository."""
    project.write("backend/pytest.ini", "[pytest]\n")
    project.write("backend/questions/change.yaml", QUESTIONS + ADVISORY)
    project.write("backend/calibration/thresholds.yaml", "questions: {explains_why: {gate: false}}")
    project.write("src/[id] view.py", GUARDED_VIEW)
    project.commit()
    project.git("checkout", "-q", "-b", "work")
    project.write("src/[id] view.py", OPEN_VIEW)
    project.commit()
    monkeypatch.chdir("backend")
    server.answers = {"drops_check": 0.98, "explains_why": 0.7}

    def run_pytest(*args, expected_status=1):
        assert project.pytest(*OPTIONS, *args).ret == expected_status
        return [json.loads(project.read(f"backend/out/{name}")) for name in ("jev.sarif", "quality.json")]

    return run_pytest


def test_reports_locate_findings_from_the_repository_root(write_reports):
    sarif, quality = write_reports()
    [run] = sarif["runs"]
    locations = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in locations] == [
        ("src/%5Bid%5D%20view.py", 2),
        ("backend/questions/change.yaml", 7),
    ]
    assert [result["level"] for result in run["results"]] == ["error", "note"]
    assert run["tool"]["driver"]["rules"][0]["help"] == {
        "text": "Every view needs require_admin or a policy."
    }
    assert [(each["check_name"], each["severity"], each["location"]) for each in quality] == [
        ("drops_check", "blocker", {"path": "src/[id] view.py", "lines": {"begin": 2}}),
        ("explains_why", "info", {"path": "backend/questions/change.yaml", "lines": {"begin": 7}}),
    ]
    assert len({each["fingerprint"] for each in quality}) == 2


def test_reports_are_not_evidence_and_are_emptied_by_a_pass(write_reports, project, server):
    assert write_reports() == write_reports()
    server.answers = {"drops_check": 0.01}
    assert project.pytest("-m", "jev", "--jev-no-cache").ret == 0
    assert server.requests[-1]["state"]["files"] == ["src/[id] view.py"]
    sarif, quality = write_reports("--jev-no-cache", expected_status=0)
    assert (sarif["runs"][0]["results"], quality) == ([], [])


def test_waived_finding_is_suppressed_with_its_reason(write_reports, project):
    write_reports()
    assert project.cli("waive", "drops_check", "--reason", "Internal only", "--by", "owner").exit_code == 0
    sarif, quality = write_reports(expected_status=0)
    waived, advisory = sarif["runs"][0]["results"]
    assert (waived["level"], "suppressions" in advisory) == ("note", False)
    assert waived["suppressions"] == [
        {"kind": "external", "status": "accepted", "justification": "waived by owner: Internal only"}
    ]
    assert quality[0]["severity"] == "info" and quality[0]["description"].startswith("waived: drops_check")


def test_check_command_writes_the_same_reports(write_reports, project):
    assert project.cli("check", "--sarif", "out/a", "--codequality", "out/b").exit_code == 1
    assert [json.loads(project.read(f"backend/out/{name}")) for name in "ab"] == write_reports()


def test_no_grade_is_reported_as_an_unsuccessful_run(write_reports):
    sarif, quality = write_reports("--jev-offline", expected_status=11)
    assert (sarif["runs"][0]["invocations"], len(quality)) == ([{"executionSuccessful": False}], 2)


def test_unwritable_report_is_named_and_keeps_the_verdict(write_reports, project):
    result = project.pytest("-m", "jev", "--jev-sarif=pytest.ini/jev.sarif")
    assert (result.ret, "cannot write the report" in result.stdout.str()) == (1, True)


@pytest.mark.parametrize("name", ["sarif-2.1.0.schema.json", "codeclimate.json"])
def test_report_conforms_to_vendor_schema(write_reports, project, name):
    schema = json.loads(get_schema_path(name).read_bytes())
    write_reports()
    assert project.cli("waive", "explains_why", "--reason", "Accepted").exit_code == 0
    sarif, quality = write_reports()
    for document in [sarif] if name.startswith("sarif") else quality:
        jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({}, schema)
