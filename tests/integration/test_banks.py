"""Records go through the same pipeline as a change: a request each, an item per question and record."""

import json

import pytest

CLEAR = {"type": "noul", "instructions": "Is `stem` clear?"}
FAIR = {"type": "noul", "instructions": "Is `stem` fair?"}
RECORDS = [{"id": id, "stem": f"Stem {id}", "author": "nobody"} for id in "abc"]


def format_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write_questions(project, subjects="items/*", questions=None, **top):
    questions = questions or {"clear": CLEAR, "fair": FAIR}
    project.write("questions/bank.yaml", {"subjects": subjects, **top, "questions": questions})


def pop_sent_evidence(server):
    """Return the evidence of the requests since the previous call."""
    found = sorted((request["state"] for request in server.requests), key=str)
    server.requests.clear()
    return found


@pytest.fixture
def bank(project):
    write_questions(project)
    project.write("items/all.jsonl", format_json_lines(RECORDS))
    return project


def test_record_is_one_request_with_named_fields_only(bank, server):
    server.answer = lambda id, question, state: 0.1 if (id, state["stem"]) == ("fair", "Stem b") else 0.97
    result = bank.pytest("-m", "jev", "-rf")
    result.assert_outcomes(passed=5, failed=1)
    result.stdout.fnmatch_lines(["FAILED questions/bank.yaml::fair[[]b[]]*"])
    assert pop_sent_evidence(server) == [{"stem": f"Stem {id}"} for id in "abc"]


def test_record_is_one_request_under_xdist(bank, server):
    bank.pytest_process("-m", "jev", "-n", "2").assert_outcomes(passed=6)
    assert (len(server.requests), len(bank.log())) == (3, 3)


def test_question_files_for_one_bank_share_requests(bank, server):
    bank.write("questions/more.yaml", {"subjects": "./items/*", "questions": {"more": CLEAR}})
    bank.pytest("-m", "jev").assert_outcomes(passed=9)
    assert len(server.requests) == 3


def test_single_item_can_be_selected(bank, server):
    bank.pytest("questions/bank.yaml::fair[b]").assert_outcomes(passed=1)
    assert pop_sent_evidence(server) == [{"stem": "Stem b"}]


def test_only_edited_evidence_is_resent(bank, server):
    bank.pytest("-m", "jev")
    pop_sent_evidence(server)
    bank.write(
        "items/all.jsonl",
        format_json_lines([RECORDS[2], RECORDS[0] | {"author": "x"}, RECORDS[1] | {"stem": "New"}]),
    )
    bank.pytest("-m", "jev").assert_outcomes(passed=6)
    assert pop_sent_evidence(server) == [{"stem": "New"}]


def test_jev_changed_selects_changed_records(project, server):
    write_questions(
        project,
        questions={"true": {"type": "noul", "instructions": "Does `stem` follow `source`?"}},
        evidence={"source": "sources/{id}.txt"},
    )
    project.write("items/all.jsonl", format_json_lines(RECORDS))
    for id in "abc":
        project.write(f"sources/{id}.txt", "Old")
    project.commit("Start")
    project.git("checkout", "-q", "-b", "work")
    project.write("README", "Hello")
    project.pytest("-m", "jev", "--jev-changed").assert_outcomes(skipped=1)
    project.write("items/all.jsonl", format_json_lines([RECORDS[0] | {"stem": "New"}, *RECORDS[1:]]))
    project.write("sources/c.txt", "New")
    project.pytest("-m", "jev", "--jev-changed").assert_outcomes(passed=2)
    assert pop_sent_evidence(server) == [
        {"source": "New", "stem": "Stem c"},
        {"source": "Old", "stem": "New"},
    ]


def test_record_id_defaults_to_file_name(project):
    write_questions(project, "items/**", {"q": CLEAR})
    project.write("items/named.yaml", "ID: 007\nstem: x")
    project.write("items/many.csv", "stem\nx\ny\n")
    project.write("items/one/same.json", '{"stem": "x"}')
    project.write("items/two/same.json", '{"stem": "x"}')
    project.write("items/.hidden.json", "{")
    output_lines = project.pytest("-m", "jev", "--collect-only", "-q").outlines
    ids = [line.partition("::q[")[2][:-1] for line in output_lines if "::" in line]
    assert ids == ["many.csv:1", "many.csv:2", "007", "items/one/same.json", "items/two/same.json"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "d", "stem": ', "items/all.jsonl:4: this is not valid JSON*"),
        ('{"id": "a", "stem": "x"}', 'items/all.jsonl:4: the id "a" is also at items/all.jsonl:1*'),
        ('{"id": "d"}', "the evidence `stem` is missing*add it at items/all.jsonl:4"),
    ],
)
def test_invalid_record_is_one_error_and_others_are_judged(bank, server, line, message):
    write_questions(bank, questions={"clear": CLEAR})
    bank.write("items/all.jsonl", format_json_lines(RECORDS) + line)
    result = bank.pytest("-m", "jev")
    result.assert_outcomes(passed=3, errors=1)
    result.stdout.fnmatch_lines([f"no grade: {message}"])
    assert (result.ret, len(server.requests)) == (11, 3)


def test_missing_camel_case_field_is_no_grade(project):
    write_questions(
        project, questions={"q": {"type": "noul", "instructions": "Does `rightAnswer` suit `stem` in `C`?"}}
    )
    project.write("items/all.jsonl", format_json_lines([RECORDS[0] | {"rightAnswer": "x"}, RECORDS[1]]))
    project.pytest("-m", "jev").assert_outcomes(passed=1, errors=1)


def test_glob_without_matches_is_no_grade(project):
    write_questions(project)
    result = project.pytest("-m", "jev")
    result.stdout.fnmatch_lines(["no grade: *no record is in items/[*]*"])
    assert result.ret == 11


SOURCED = {"true": {"type": "noul", "instructions": "Does `body` follow `source`?"}}


def test_sibling_source_file_is_not_a_record(project, server):
    write_questions(project, "drafts/*.md", SOURCED, evidence={"source": "{dir}/{stem}.source.md"})
    project.write("drafts/a.md", "Draft")
    project.write("drafts/a.source.md", b"\xef\xbb\xbfFacts\r\n")
    project.write("drafts/b.md", "Unsourced")
    result = project.pytest("-m", "jev")
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["no grade: the evidence `source` is missing*b.source.md*"])
    assert pop_sent_evidence(server) == [{"body": "Draft", "source": "Facts\n"}]


def test_record_named_as_source_stays_in_bank(project):
    write_questions(project, "drafts/*.md", SOURCED, evidence={"source": "drafts/{after}.md"})
    project.write("drafts/a.md", "---\nafter: a\n---\nOne")
    project.write("drafts/b.md", "---\nafter: a\n---\nTwo")
    project.pytest("-m", "jev").assert_outcomes(passed=2)


def test_file_outside_project_is_never_sent(project, server, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "notes.md"
    outside.write_text("---\nfrom: pytest.ini\n---\nPrivate")
    write_questions(project, "drafts/*", SOURCED, evidence={"source": "{from}"})
    project.write(".env", "NAME=private")
    paths = [str(outside), ".git/config", "drafts/../.env", "a\0b"]
    project.write("drafts/all.jsonl", format_json_lines({"body": "x", "from": path} for path in paths))
    try:
        (project.path / "drafts/link.md").symlink_to(outside)
    except OSError:
        pytest.skip("this account cannot make links")
    project.pytest("-m", "jev").assert_outcomes(errors=5)
    assert server.requests == []


def test_composite_is_one_item_per_record(bank, server):
    composite = {"weights": {"clear": 3, "fair": 1}, "pass": 0.8, "fail": 0.6}
    bank.write("calibration/thresholds.yaml", {"composites": {"quality": composite}})
    server.answer = lambda id, question, state: 0.2 if (id, state["stem"]) == ("clear", "Stem b") else 1
    result = bank.pytest("-m", "jev", "-k", "quality")
    result.assert_outcomes(passed=2, failed=1, deselected=6)
    result.stdout.fnmatch_lines(["*p 0.40*"])


def test_known_bad_record_must_fail_and_fixed_case_must_not(bank, server):
    case = {"subject": {"stem": "Vague"}, "must_fail": ["clear"], "fixed": {"stem": "Plain"}}
    bank.write("known_bad/vague.yaml", case)
    bank.pytest("-m", "known_bad").assert_outcomes(failed=1, passed=1)
    server.answer = lambda id, question, state: 0.1 if state == {"stem": "Vague"} else 0.97
    bank.pytest("-m", "known_bad").assert_outcomes(passed=2)


def test_label_decides_record_with_matching_evidence(bank):
    label = {"question": "fair", "verdict": "fail", "reason": "Needs local knowledge"}
    bank.write("calibration/cases/b.yaml", {"subject": {"stem": "Stem b"}, "labels": [label]})
    result = bank.pytest("-m", "jev")
    result.assert_outcomes(passed=5, failed=1)
    result.stdout.fnmatch_lines(["*Needs local knowledge*"])
