import json
import os
import subprocess
import sys
from datetime import date, timedelta

import pytest
from support.labels import load_project, read_cases, read_labels

from pytest_jev.labelling import queues

POLITE = {"type": "noul", "instructions": "Is `text` polite?"}


def judge_bank(project, server, probabilities, question=POLITE, **fields):
    """Judge a bank with one record for each of `probabilities`."""
    records = [{"id": f"r{n}", "text": f"Text {n}", **fields} for n in range(len(probabilities))]
    project.write("bank.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    project.write("questions/q.yaml", {"subjects": "bank.jsonl", "questions": {"q": question}})
    server.answer = lambda id, question, evidence: probabilities[int(evidence["text"].split()[1])]
    project.pytest("-m", "jev")


def write_old_labels(project, count, days, **more):
    day = (date.today() - timedelta(days)).isoformat()
    label = {"question": "q", "verdict": "pass", "reason": "Fine", "by": "me", "date": day} | more
    cases = [{"id": f"old{n}", "subject": {"text": f"Old {n}"}, "labels": [label]} for n in range(count)]
    project.write("calibration/cases/old.jsonl", "".join(json.dumps(case) + "\n" for case in cases))


def test_queue_hides_answer_and_its_labels_decide(project, server):
    server.answers = {"explains_why": 0.97, "drops_check": 0.3125}
    project.branch(thresholds="on_hold: block\n").pytest("-m", "jev")
    completed = project.cli("label", input="nThere was no check\n")
    for text in ("1 of 1", "+    return sum(items or [])", "remove a permission check?", "y  yes  (fail)"):
        assert text in completed.output
    assert "0.3125" not in completed.output and "0.6875" not in completed.output
    [label] = read_labels(project)
    assert (label.verdict, label.answer, label.log_id) == ("pass", "false", project.log()[0]["id"])
    assert "The queue is empty" in project.cli("label").output
    assert project.pytest("-m", "jev").ret == 0


def test_back_skip_and_quit_keep_saved_labels(project, server):
    judge_bank(project, server, [0.7] * 5)
    completed = project.cli("label", input="n\nyKind\n" + "x?s" + "y\n" + "q")
    assert [(label.verdict, label.reason) for label in read_labels(project)] == [("pass", "Kind")] * 2
    assert "Saved 2 labels" in completed.output
    assert "1 of 3" in project.cli("label", input="").output


def test_known_bad_cases_and_cleared_holds_are_not_queued(project, server):
    project.write("known_bad/rude.yaml", {"subject": {"text": "Rude 0"}, "must_fail": ["q"]})
    judge_bank(project, server, [0.7])
    project.pytest("-m", "known_bad")
    project.write("calibration/thresholds.yaml", "questions: {q: {pass: 0.6}}")
    project.pytest("-m", "jev")
    assert "The queue is empty" in project.cli("label").output


def test_weakened_rules_and_composites_take_pass_or_fail(project, server):
    server.answers = {"explains_why": 0.97, "drops_check": 0.02}
    composite = "composites: {both: {weights: {explains_why: 1, drops_check: 1}, pass: 0.99}}\n"
    project.branch(thresholds=f"on_hold: block\n{composite}")
    project.write("calibration/thresholds.yaml", f"on_hold: block\ndefaults: {{pass: 0.8}}\n{composite}")
    assert project.pytest("-m", "jev").ret == 10
    project.cli("label", input="pAgreed\npAgreed\n")
    assert sorted(label.question for label in read_labels(project)) == ["both", "rules_not_weakened"]
    assert project.pytest("-m", "jev").ret == 0


@pytest.mark.parametrize(
    ("question", "key", "shown", "verdict", "answer"),
    [
        (
            {"type": "score", "criteria": ["Rude", "Curt", "Warm"], "expect": 2},
            "1",
            "1  Curt  (fail)",
            "fail",
            "1",
        ),
        (
            {"type": "choice", "criteria": {"kind": "Friendly", "rude": None}, "expect": "kind"},
            "1",
            "1  kind: Friendly",
            "pass",
            "kind",
        ),
        (
            {"type": "choice", "criteria": dict.fromkeys("abcdefghijk"), "expect": "a"},
            "f",
            "Passes: a",
            "fail",
            "",
        ),
        (
            {"type": "choice", "criteria": {"field": "tags"}, "expect": {"field": "key"}},
            "2",
            "1  A: red\n",
            "fail",
            "B",
        ),
        ({"instructions": "Is `text` `item`?", "for_each": "tags"}, "y", "`item`: ", "pass", "true"),
    ],
    ids=["score", "choice", "many options", "the authored key is hidden", "for_each"],
)
def test_keys_depend_on_question_type(project, server, question, key, shown, verdict, answer):
    judge_bank(project, server, [0.7], POLITE | question, tags=["red", "blue"], key="A")
    assert shown in project.cli("label", input=f"{key}Because\n").output
    assert [(label.verdict, label.answer) for label in read_labels(project)] == [(verdict, answer)]


def test_control_characters_in_evidence_are_replaced(project, server):
    judge_bank(
        project, server, [0.7], POLITE | {"evidence": ["text", "more"]}, more="\x1b]0;x\x07[red]a\u202e"
    )
    assert "?]0;x?[red]a?" in project.cli("label", input="q").output


def test_sample_is_stratified_by_p(project, server):
    judge_bank(project, server, [0.1, 0.1, 0.5, 0.5] + [0.97] * 30)
    drawn = {task.subject.id for task in queues.queue_sample(load_project(project), [], "", 6)}
    assert (len(drawn), drawn >= {"r0", "r1", "r2", "r3"}) == (6, True)
    assert "1 of 34" in project.cli("label", "q", "--sample", 99, input="q").output


def test_history_queues_merge_as_one_change_without_requests(project, server):
    project.branch().write("src/more.py", "x = 1\n")
    project.commit("Add more")
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge the work", "work")
    project.cli("label", "--from-history", 1, input="yIt names the crash\nnNo check\n")
    [case] = read_cases(project)
    assert case.subject.evidence["files"] == ["src/app.py", "src/more.py"]
    assert "The cart page crashed" in case.subject.evidence["description"]
    assert [(label.question, label.verdict) for label in case.labels] == [
        ("explains_why", "pass"),
        ("drops_check", "pass"),
    ]
    assert "1 of 1" in project.cli("label", "drops_check", "--from-history", 2, input="q").output
    assert server.requests == []


@pytest.mark.parametrize(
    ("days", "more", "repeats"),
    [(14, {}, 2), (13, {}, 0), (30, {"by": "another"}, 0), (30, {"date": "last week"}, 0)],
)
def test_queue_repeats_own_labels_after_14_days(project, server, days, more, repeats):
    judge_bank(project, server, [0.7] * 8)
    write_old_labels(project, 5, days, **more)
    completed = project.cli("label", "--by", "me", input="nRude\n" * 10)
    assert f"Saved {8 + repeats} labels" in completed.output
    assert "repeat" not in completed.output.partition("Saved")[0].lower()
    assert sum(label.repeat for label in read_labels(project)) == repeats
    assert (f"0 of {repeats} pairs agree" in completed.output) == bool(repeats)


@pytest.mark.parametrize(
    ("pairs", "reliability"), [(24, "not reliable before 25 pairs"), (25, "is reliable")]
)
def test_kappa_is_reliable_only_from_25_pairs(project, pairs, reliability):
    project.write("questions/q.yaml", {"subjects": "bank.jsonl", "questions": {"q": POLITE}})
    for n in range(pairs):
        first = {"question": "q", "answer": "yes" if n % 2 else "no", "by": "me"}
        repeat = {"question": "q", "verdict": "pass" if n % 2 else "fail", "by": "me", "repeat": True}
        project.write(
            f"calibration/cases/{n}.yaml", {"subject": {"text": f"{n}."}, "labels": [first, repeat]}
        )
    output = project.cli("label", "--kappa").output
    assert "kappa is 1.00" in output and reliability in output


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX terminal")
def test_long_evidence_scrolls_in_terminal(project, server):
    import pty
    import select
    import termios

    more = "\n".join(f"line {n}." for n in range(100))
    judge_bank(project, server, [0.7], POLITE | {"evidence": ["text", "more"]}, more=more)
    controller, terminal = pty.openpty()
    command, env = (
        [sys.executable, "-m", "pytest_jev", "label"],
        os.environ | {"LINES": "24", "TERM": "xterm"},
    )

    def read_screen(until):
        received = b""
        while until not in received:
            assert select.select([controller], [], [], 60)[0], received
            received += os.read(controller, 65536)
        return received.decode()

    def press_key(key):
        while termios.tcgetattr(terminal)[3] & termios.ICANON and process.poll() is None:
            select.select([], [], [], 0.01)  # until it waits for a key
        os.write(controller, key)

    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, env=env)
    try:
        first = read_screen(b"q  quit")
        press_key(b" ")
        second = read_screen(b"q  quit")
        press_key(b"y")
        read_screen(b"Why pass?")
        os.write(controller, b"Kind\n")
        read_screen(b"Saved 1 label")
    finally:
        process.kill()
        process.wait()
        os.close(controller)
        os.close(terminal)
    assert "line 0." in first and "line 20." not in first and "more lines below" in first
    assert "line 0." not in second and "line 20." in second and "polite?" in second
