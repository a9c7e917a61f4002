"""`revise` sends failed records to a command, within its limits."""

import json
import shlex
import subprocess
import sys

import pytest

QUESTIONS = """
subjects: items.jsonl
questions:
  clear: {type: noul, instructions: "Is `stem` clear?"}
  fair: {type: noul, instructions: "Is `stem` fair?"}
"""
# The command. It logs each call, and then runs its argument on `record`, one of `records`.
SCRIPT = """
import json, os, pathlib, sys, time
path = pathlib.Path(os.environ["JEV_FILE"])
records = [json.loads(line) for line in path.read_text().splitlines()]
[record] = [each for each in records if each["id"] == os.environ["JEV_RECORD"]]
with open(".jev/calls", "a") as calls:
    print(json.dumps([record["id"], sys.stdin.read(), sys.argv[2:]]), file=calls)
exec(sys.argv[1])
path.write_text("".join(json.dumps(each) + "\\n" for each in records))
"""
FIX = "record['stem'] = '0.95 ' + record['id']"


class Bank:
    """Each record's stem starts with the p that `clear` gets."""

    def __init__(self, project, server):
        self.project = project
        project.write("questions/bank.yaml", QUESTIONS)
        project.write("script.py", SCRIPT)
        server.answer = lambda id, _, state: json.loads(state["stem"].split()[0]) if id == "clear" else 1

    def commit_records(self, **records):
        fields = {
            id: each if isinstance(each, dict) else {"stem": f"{each} {id}"} for id, each in records.items()
        }
        self.project.write(
            "items.jsonl", "".join(json.dumps({"id": id, **fields[id]}) + "\n" for id in fields)
        )
        self.project.commit()

    def run_revise(self, edit, *flags, write=True, args=()):
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        command = " ".join([join([sys.executable, "-S", "script.py", edit]), *args])
        return self.project.cli("revise", "--with", command, *flags, *(["--write"] if write else []))

    @property
    def calls(self):
        path = self.project.path / ".jev/calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    @property
    def sent(self):
        return [id for id, _, _ in self.calls]

    def read_evaluation(self, id):
        records = map(json.loads, self.project.read("items.jsonl").splitlines())
        return next(record.get("evaluation") for record in records if record["id"] == id)


@pytest.fixture
def bank(project, server):
    return Bank(project, server)


def test_only_failed_records_are_sent_and_rejudged(bank, server):
    bank.commit_records(good=0.99, bad=0.1, unsure=0.7)
    result = bank.run_revise(FIX)
    assert (result.exit_code, bank.sent, len(server.requests)) == (0, ["bad"], 4)
    assert "held, so for a person (`pytest-jev label`): unsure" in result.output
    assert (bank.read_evaluation("bad")["verdict"], bank.read_evaluation("bad")["revision_passes"]) == (
        "pass",
        1,
    )
    assert "bad" not in bank.project.cli("annotate", "--list").output


def test_revision_is_logged_and_reported(bank):
    bank.commit_records(bad=0.1)
    assert "pass 1 of bad: mean p 0.55 -> 0.975, pass" in bank.run_revise(FIX).output
    revision = {"pass": 1, "before": 0.55, "after": 0.975, "verdict": "pass"}
    assert [record["revision"] for record in bank.project.log() if "revision" in record] == [revision]
    assert json.loads(bank.project.cli("report", "--json").stdout)["revisions"] == [
        revision | {"subject": "bad"}
    ]


def test_prompt_has_failed_questions_and_brief(bank):
    bank.project.write("brief.md", "Keep it short.\n")
    bank.commit_records(bad=0.1)
    bank.run_revise(FIX, "--brief", "brief.md")
    assert bank.calls[0][1].splitlines() == [
        "Revise the record bad in the file items.jsonl.",
        "Edit it in place, and change no other record. It failed these checks:",
        "",
        "- Is `stem` clear?",
        "  Answered: no",
        "  Expected: yes (the answer disagrees)",
        "  Probabilities: yes 0.1, no 0.9 (confidence 0.8)",
        "  Probability that it is acceptable: 0.10",
        "",
        "Keep it short.",
    ]


def test_command_runs_without_shell(bank):
    bank.commit_records(**{"$(echo x); y": 0.1})
    bank.run_revise(FIX, args=["$JEV_FILE", ">", "out"])
    assert (bank.sent, bank.calls[0][2]) == (["$(echo x); y"], ["$JEV_FILE", ">", "out"])


def test_dry_run_does_not_run_command(bank):
    bank.commit_records(bad=0.1)
    assert "would send:\nRevise the record bad" in bank.run_revise(FIX, write=False).output
    assert (bank.sent, bank.project.git("status", "--porcelain")) == ([], "")


def test_dirty_tree_is_refused_unless_forced(bank):
    bank.commit_records(bad=0.1)
    bank.project.write("notes.txt", "unsaved")
    assert (bank.run_revise(FIX).exit_code, bank.sent) == (2, [])
    assert (bank.run_revise(FIX, "--force").exit_code, bank.sent) == (0, ["bad"])


def test_max_items_limits_sent_records(bank):
    bank.commit_records(a=0.1, b=0.1, c=0.1)
    assert "a higher --max-items: 1 failure" in bank.run_revise(FIX, "--max-items", 2).output
    assert bank.sent == ["a", "b"]


@pytest.mark.parametrize("edit", ["pass", "record['stem'] += '!'; record.pop('evaluation', None)"])
def test_record_is_escalated_after_max_passes_and_not_resent(bank, edit):
    bank.commit_records(bad=0.1)
    assert "escalated to a person after pass 2: bad" in bank.run_revise(edit).output
    assert (bank.read_evaluation("bad")["revision_passes"], bank.read_evaluation("bad")["escalated"]) == (
        2,
        True,
    )
    bank.project.cli("annotate", "--write", "--force", "--model", "jev-2")
    bank.run_revise(edit, "--force", "--max-passes", 9)
    assert bank.sent == ["bad", "bad"]


def test_record_held_after_revision_is_not_resent(bank):
    bank.commit_records(bad=0.1)
    assert "held, so for a person" in bank.run_revise("record['stem'] = '0.7'").output
    assert bank.sent == ["bad"]


def test_locked_and_final_records_are_refused(bank):
    marks = {"a": {"locked": True}, "b": {"Final": "yes"}, "c": {"status": "Final"}, "d": {"locked": "FALSE"}}
    bank.commit_records(**{id: {"stem": "0.1", **mark} for id, mark in marks.items()})
    assert bank.run_revise(FIX).output.count("refused, as it is locked or final") == 3
    assert bank.sent == ["d"]


def test_ungraded_record_is_not_sent(bank):
    bank.commit_records(silent="null", taken={"stem": "0.1", "evaluation": "ours"}, bad=0.1)
    assert (bank.run_revise(FIX).exit_code, bank.sent) == (11, ["bad"])


def test_pass_is_counted_when_result_has_no_grade(bank):
    bank.commit_records(bad=0.1)
    assert bank.run_revise("record['stem'] = 'null'").exit_code == 11
    assert (bank.read_evaluation("bad")["verdict"], bank.read_evaluation("bad")["revision_passes"]) == (
        "fail",
        1,
    )
    assert "stale (evidence changed): bad" in bank.project.cli("annotate", "--list").output


@pytest.mark.parametrize(
    ("edit", "sent", "reason"),
    [
        ("record['stem'] = '0.1'", ["a", "b"], "the mean p of the 2 revised records fell from 0.65 to 0.55"),
        ("records[2]['stem'] = '1'", ["a", "b"], "the command changed good, which it was not given"),
        ("records.remove(record)", ["a", "b"], "the command removed or damaged a, b"),
        ("records.append({'id': 'new' + record['id']})", ["a", "b"], "the command added newa, newb"),
        ("del record['stem']", ["a", "b"], 'the command removed the value of "stem" from a'),
        ("record['stem'] = ''", ["a", "b"], 'the command removed the value of "stem" from a'),
        (
            "path.write_text('{'); sys.exit(3)",
            ["a"],
            "the command exited with 3 on a; the command removed or damaged a, b, good",
        ),
        ("sys.exit(3)", ["a"], "the command exited with 3 on a"),
    ],
)
def test_loop_halts_on_damage_or_regression(bank, edit, sent, reason):
    bank.commit_records(a=0.2, b=0.4, good=0.99)
    result = bank.run_revise(edit)
    assert (result.exit_code, bank.sent) == (1, sent)
    assert f"halted: {reason}." in result.output
    assert bank.project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("exclusion", [".gitignore", ".git/info/exclude"])
def test_ignored_bank_is_refused_and_rolled_back_when_forced(bank, exclusion):
    bank.project.write(exclusion, "items.jsonl\n.gitconfig\n")
    bank.commit_records(bad=0.1, good=0.99)
    original = bank.project.read("items.jsonl")
    result = bank.run_revise("records.pop()")
    assert (result.exit_code, bank.sent) == (2, [])
    assert "git does not track items.jsonl" in result.output
    assert bank.run_revise("records.pop()", "--force").exit_code == 1
    assert bank.project.read("items.jsonl") == original
    [rejected] = bank.project.path.glob(".jev/rejected/*/items.jsonl")
    assert rejected.read_text().splitlines() == original.splitlines()[:1]


def test_rollback_covers_added_and_deleted_files(bank):
    bank.project.write("questions/bank.yaml", QUESTIONS.replace("items.jsonl", "item*.jsonl"))
    bank.commit_records(bad=0.1)
    assert bank.run_revise("path.rename('items2.jsonl').write_text('{}'); sys.exit()").exit_code == 1
    assert bank.project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "thresholds", [{"defaults": {"gate": False}}, {"questions": {"clear": {"gate": False}}}]
)
def test_advisory_uncalibrated_fail_is_sent_only_on_request(bank, thresholds):
    bank.project.write("calibration/thresholds.yaml", thresholds)
    bank.commit_records(bad=0.1)
    assert "--include-advisory): bad" in bank.run_revise(FIX).output
    assert bank.sent == []
    assert (bank.run_revise(FIX, "--include-advisory").exit_code, bank.sent) == (0, ["bad"])


def test_prompt_omits_advisory_fails(bank, server):
    bank.project.write("calibration/thresholds.yaml", {"questions": {"fair": {"gate": False}}})
    bank.commit_records(bad=0.1)
    server.answer = lambda *_: 0.1
    output = bank.run_revise(FIX, write=False).output
    assert ("clear?" in output, "fair?" in output) == (True, False)


def test_command_timeout_or_missing_command_halts_loop(bank):
    bank.commit_records(bad=0.1)
    assert "halted: the command took over 0.2 s" in bank.run_revise("time.sleep(60)", "--timeout", 0.2).output
    assert (
        "halted: the command cannot be run"
        in bank.project.cli("revise", "--with", "./none", "--write").output
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGTERM"])
def test_file_truncated_by_a_killed_pass_is_restored(bank, signal_name):
    bank.commit_records(bad=0.1, good=0.99)
    edit = f"path.write_text('{{'); import signal; os.kill(os.getppid(), signal.{signal_name}); os._exit(1)"
    command = shlex.join([sys.executable, "-S", "script.py", edit])
    subprocess.run([sys.executable, "-m", "pytest_jev", "revise", "--write", "--with", command])
    assert (bank.project.read("items.jsonl") == "{") == (signal_name == "SIGKILL")
    result = bank.run_revise(FIX)
    assert (result.exit_code, "restored items.jsonl" in result.output) == (0, signal_name == "SIGKILL")
    assert (bank.read_evaluation("bad")["verdict"], bank.read_evaluation("good")) == ("pass", None)
    assert [path.read_text() for path in bank.project.path.glob(".jev/rejected/*/items.jsonl")] == ["{"]
    assert not list(bank.project.path.glob(".jev/backup/*/*"))


@pytest.mark.parametrize("ending", ["", "; path.write_text(json.dumps(record)); sys.exit(3)"])
def test_supplied_mark_survives_a_command_that_drops_the_evaluation(bank, ending):
    timed = '  timed: {type: noul, instructions: "Is `stem` timed?", expect: {field: timed}}\n'
    bank.project.write("questions/bank.yaml", QUESTIONS + timed)
    bank.commit_records(bad=0.1)
    bank.project.cli("annotate", "--backfill", "--write")
    bank.run_revise(f"{FIX}; del record['evaluation']{ending}", "--force")
    evaluation = bank.read_evaluation("bad")
    assert (list(evaluation["supplied"]), evaluation["answers"]["timed"]["verdict"]) == (
        ["timed"],
        "supplied",
    )
