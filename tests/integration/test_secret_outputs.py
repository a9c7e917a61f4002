"""Secrets in ids, errors and failure output; code questions on unmasked evidence; labels on secrets."""

import hashlib
import json
import subprocess

import pytest
from support.secrets import generate_token

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.serialization import format_line

TOKEN, OTHER_TOKEN = ("gh" + "p_" + generate_token(36) for _ in range(2))
AWS_KEY = "AK" + "IA" + generate_token(16, "ABCDEFGHJKLMNPQRSTUVWXYZ")
BANK_QUESTION = {
    "subjects": "bank/*",
    "questions": {"clear": {"type": "noul", "instructions": "Is `text` clear?", "expect": False}},
}
GATING = {"defaults": {"gate": True}}


def collect_outputs(project, server, monkeypatch, *args):
    """Run pytest as GitHub Actions would, and return its exit status and all that it wrote or sent."""
    summary = project.path / ".jev/summary.md"
    summary.parent.mkdir(exist_ok=True)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    result = project.pytest(*args, "-rA", "--junitxml=report.xml")
    files = [*project.path.glob("report.xml"), *(project.path / ".jev").rglob("*.*")]
    texts = [path.read_text("utf-8") for path in files if path.is_file()]
    return result.ret, "\n".join(
        [result.stdout.str(), result.stderr.str(), json.dumps(server.requests), *texts]
    )


def find_fragments(secret, text):
    return [
        secret[start : start + 8] for start in range(4, len(secret) - 7) if secret[start : start + 8] in text
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"bank/a.yaml": [{"id": TOKEN, "text": "One."}, {"id": OTHER_TOKEN, "text": "Two."}]},
        {f"bank/{token}.yaml": {"text": "One."} for token in (TOKEN, OTHER_TOKEN)},
    ],
    ids=["record-id", "file-name"],
)
def test_tokens_in_record_ids_are_masked_and_stay_distinct(project, server, monkeypatch, files):
    project.write("questions/bank.yaml", BANK_QUESTION)
    for name, content in files.items():
        project.write(name, content)
    _, outputs = collect_outputs(project, server, monkeypatch, "-m", "jev", "-vv")
    assert find_fragments(TOKEN, outputs) == find_fragments(OTHER_TOKEN, outputs) == []
    assert len({record["subject"] for record in project.log() if record["bank"] and record["request"]}) == 2
    assert "clear[[SECRET:github-token:2]" in outputs


def test_token_in_name_of_left_out_file_is_masked(project, server, monkeypatch):
    project.branch()
    project.write(f"{TOKEN}.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\xff\xfe")
    project.commit()
    _, outputs = collect_outputs(project, server, monkeypatch, "-m", "jev", "-vv", "--jev-base=main")
    assert find_fragments(TOKEN, outputs) == []
    assert ["[SECRET:github-token:1].png"] in [list(record.get("left_out", ())) for record in project.log()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bank/a.json", f'{{"{TOKEN}": 1, "{TOKEN}": 2}}'),
        ("bank/a.yaml", f"text: use {TOKEN} #1"),
        ("bank/a.csv", f"text,{TOKEN},{TOKEN}\n1,2,3"),
        ("questions/other.yaml", f"questions:\n  a: {{type: {TOKEN}, instructions: Is it?}}"),
    ],
    ids=["json", "yaml", "csv", "questions"],
)
def test_token_in_parse_error_is_masked(project, server, monkeypatch, name, content):
    project.write("questions/bank.yaml", BANK_QUESTION)
    project.write(name, content)
    _, outputs = collect_outputs(project, server, monkeypatch, "-m", "jev")
    assert find_fragments(TOKEN, outputs) == []
    assert "[SECRET:" in outputs


def test_token_is_masked_before_text_is_shortened():
    assert format_line(f"see {TOKEN} and more text", 30) == "see [SECRET:github-token:1]..."
    error = InputError(f"found {TOKEN[6:]}", SourceLocation(f"{TOKEN}.yaml", 3))
    assert str(error) == "[SECRET:github-token:1].yaml:3: found [SECRET:high-entropy:1]"


@pytest.mark.parametrize(
    "statement",
    [
        f'assert not jev.ask("Use {TOKEN}", clear="Is `text` clear?")',
        'assert not jev.ask("x " * 50 + token + " y" * 200, clear="Is `text` clear?")',
        'print(token); assert not jev.ask({"password": "sword" + "fishes"}, clear="Is `password` clear?")',
    ],
    ids=["literal", "truncated", "field"],
)
def test_output_of_failed_assertion_is_masked(project, server, monkeypatch, statement):
    project.write("test_a.py", f"def test_a(jev):\n    token = {TOKEN!r}\n    {statement}\n")
    status, outputs = collect_outputs(project, server, monkeypatch, "test_a.py", "--showlocals")
    assert status == 1
    assert "assert not Judgement" in outputs
    assert find_fragments(TOKEN, outputs) == []
    assert "swordfishes" not in outputs


@pytest.mark.parametrize("call", ["Jev().ask({})", "asyncio.run(AsyncJev().ask({}))"])
def test_output_is_masked_without_fixture_and_only_in_that_test(project, server, monkeypatch, call):
    call = call.format('subject, clear="Is `password` clear?"')
    source = f"""
        import asyncio
        from pytest_jev import AsyncJev, Jev

        def test_judged():
            subject = {{"password": "sword" + "fishes", "note": {TOKEN!r}}}
            assert not {call}

        def test_ordinary():
            assert not {OTHER_TOKEN!r}
    """
    project.write("test_a.py", source)
    status, outputs = collect_outputs(project, server, monkeypatch, "test_a.py", "--showlocals")
    assert (status, find_fragments(TOKEN, outputs), "swordfishes" in outputs) == (1, [], False)
    assert OTHER_TOKEN in outputs


def test_token_in_parameter_is_masked_in_id_of_fixture_test(project, server, monkeypatch):
    project.write(
        "test_a.py",
        f"""
        import pytest

        @pytest.mark.parametrize("reply", ["Use {TOKEN}", "Plain"])
        def test_judged(jev, reply):
            jev.check(reply, clear="Is `text` clear?")

        @pytest.mark.parametrize("text", ["password = 'swordfish'"])
        def test_ordinary(text):
            pass
        """,
    )
    status, outputs = collect_outputs(project, server, monkeypatch, "test_a.py", "-v")
    assert (status, find_fragments(TOKEN, outputs)) == (0, [])
    for name in ("judged[Use [SECRET:github-token:1]]", "judged[Plain]", "ordinary[password = 'swordfish']"):
        assert f"test_a.py::test_{name} PASSED" in outputs


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return not re.search('AKIA[A-Z0-9]{16}', evidence['diff'])", "fail"),
        ("return 'swordfish' not in evidence['diff']", "fail"),
        ("raise ValueError(evidence['diff'].split('PASSWORD')[1])", "no_grade"),
        ("return re.findall('swordfish|AKIA.*', evidence['diff'])", "no_grade"),
    ],
)
def test_code_question_reads_unmasked_evidence(project, server, monkeypatch, body, expected):
    module = f"checks_{hashlib.sha256(body.encode()).hexdigest()[:8]}"
    project.write(f"{module}.py", f"import re\n\ndef check(evidence):\n    {body}\n")
    project.branch(
        {
            "questions": {
                "no_key": {
                    "type": "code",
                    "instructions": "Is it free of keys?",
                    "call": f"{module}:check",
                    "evidence": ["diff"],
                }
            }
        }
    )
    project.write("src/keys.py", f'PASSWORD = "swordfish"\nACCOUNT = "{AWS_KEY}"\n')
    project.commit()
    _, outputs = collect_outputs(project, server, monkeypatch, "-m", "jev", "-vv", "--jev-base=main")
    assert get_last_result(project, "no_key")["verdict"].replace(" ", "_") == expected
    assert find_fragments(AWS_KEY, outputs) == []
    assert "swordfish" not in outputs


def test_code_question_reads_unmasked_fixture_subject(project):
    project.write("fixture_checks.py", "def check(evidence):\n    return 'AKIA' not in evidence['text']\n")
    claim = {"type": "code", "instructions": "Is it free of keys?", "call": "fixture_checks:check"}
    project.write("test_a.py", f"def test_a(jev):\n    jev.check({AWS_KEY!r}, no_key={claim!r})\n")
    project.pytest("test_a.py").assert_outcomes(failed=1)
    assert get_last_result(project, "no_key")["verdict"] == "fail"


def get_last_result(project, question):
    return [row for record in project.log() for row in record["results"] if row["question"] == question][-1]


def judge_and_check_label(project, question):
    project.pytest("-m", "jev")
    return "by" in get_last_result(project, question)


@pytest.mark.parametrize(
    ("template", "dummy", "live"),
    [('Client("{}")', TOKEN, OTHER_TOKEN), ('password = "{}"', "dummy", "swordfish")],
    ids=["token", "password"],
)
def test_label_on_change_lapses_when_secret_is_replaced(project, template, dummy, live):
    project.branch()
    project.write("src/keys.py", template.format(dummy))
    project.pytest("-m", "jev")
    result = project.cli("label", "drops_check", "pass", "--reason", "A dummy value.")
    assert result.exit_code == 0, result.output
    project.commit()
    assert judge_and_check_label(project, "drops_check")
    project.write("src/keys.py", template.format(live))
    assert not judge_and_check_label(project, "drops_check")
    project.write("src/keys.py", template.format(dummy))
    assert judge_and_check_label(project, "drops_check")


@pytest.mark.parametrize("is_committed", [True, False], ids=["root-commit-key", "machine-key"])
def test_label_on_record_decides_in_shallow_clone(project, monkeypatch, tmp_path, is_committed):
    project.write("questions/bank.yaml", BANK_QUESTION)
    project.write("bank/a.yaml", {"id": "a", "text": f"Use {TOKEN}."})
    if is_committed:
        project.commit()
    project.pytest("-m", "jev")
    result = project.cli("label", "clear", "pass", "--subject", "a", "--reason", "A dummy value.")
    assert result.exit_code == 0, result.output
    project.commit()
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "-q", "--depth=1", project.path.as_uri(), clone], check=True)
    monkeypatch.chdir(clone)
    project.path = clone
    assert judge_and_check_label(project, "clear")
    project.write("bank/a.yaml", {"id": "a", "text": f"Use {OTHER_TOKEN}."})
    assert not judge_and_check_label(project, "clear")


def test_hashes_of_secret_differ_between_repositories(project):
    project.write("questions/bank.yaml", BANK_QUESTION)
    project.write(
        "bank/a.yaml", [{"id": "a", "text": 'password = "swordfish"'}, {"id": "b", "text": "Plain."}]
    )
    hashes = []
    for branch in ("first", "second"):
        project.git("checkout", "-q", "--orphan", branch)
        project.commit(branch)
        project.pytest("-m", "jev")
        records = {record["subject"]: record for record in project.log()}
        hashes.append([records[id]["results"][0]["state"] for id in "ab"] + [records["a"]["secret_hashes"]])
    assert [first == second for first, second in zip(*hashes, strict=True)] == [False, True, False]
