"""Selection of cases, and the resulting readiness of a question."""

import itertools

import pytest
from support.labelled import (
    QUESTION,
    adopt_proposal,
    create_case,
    create_separated_cases,
    parse_answer,
    read_report,
    read_runs,
    run_calibration,
    set_up_project,
)

KIND = {
    "type": "choice",
    "instructions": "Which kind is `description`?",
    "criteria": {"fix": "Repairs", "mixed": "Does several things"},
    "expect": "fix",
}


def test_separated_classes_with_enough_labels_are_ready(project, server):
    set_up_project(project, server, create_separated_cases())
    result = run_calibration(project)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["READY     why: 20 good, 20 bad; pass >= 0.68, fail < 0.34"])
    result.stderr.fnmatch_lines(["calibrating jev-1.13.0: 40 cases, 40 requests, about * tokens and $0.0*"])
    assert (result.ret, len(server.requests)) == (0, 40)


@pytest.mark.parametrize(("good", "bad"), [(20, 20), (150, 3), (150, 19)])
def test_constant_judge_is_never_ready(project, server, good, bad):
    set_up_project(project, server, create_separated_cases(good, bad))
    server.answer = lambda *question: 0.97
    result = run_calibration(project)
    assert read_report(project)["state"] == ("rewrite" if bad >= 19 else "")
    result.stdout.fnmatch_lines([f"*why: {bad} of {bad} bad cases pass, significantly over the risk of 0.05"])
    assert result.ret == 1


@pytest.mark.parametrize(
    ("rule", "needs"),
    [
        ({}, "7 more bad cases for a risk of 0.05"),
        ({"consequence": "critical"}, "29 more good and 37 more bad cases for a risk of 0.02"),
        ({"risk": 0.07}, "2 more bad cases for a risk of 0.07"),
    ],
)
def test_too_few_labels_give_no_state_and_no_thresholds(project, server, rule, needs):
    set_up_project(project, server, create_separated_cases(20, 12), thresholds={"questions": {"why": rule}})
    result = run_calibration(project)
    result.assert_outcomes(xfailed=1)
    result.stdout.fnmatch_lines([f"*too few labels: it needs {needs}"])
    assert (read_report(project)["state"], read_report(project)["lines"]) == ("", None)


def test_duplicates_and_repeats_do_not_increase_case_count(project, server):
    cases = create_separated_cases(20, 10)
    copies = [each | {"id": f"copy-{each['id']}"} for each in cases]
    retitled = [each | {"subject": {**each["subject"], "title": "Unread"}} for each in cases]
    set_up_project(project, server, cases + copies + retitled)
    run_calibration(project, repeats=2)
    assert (read_report(project)["good"], read_report(project)["bad"], read_report(project)["state"]) == (
        20,
        10,
        "",
    )


def test_holdout_is_excluded_from_fit_and_reported_separately(project, server):
    set_up_project(
        project, server, [*create_separated_cases(), create_case("late", 0.95, "fail", holdout=True)]
    )
    run_calibration(project).stdout.fnmatch_lines(
        ["*fitted: false passes 0/20*", "*holdout: false passes 1/1*"]
    )
    assert read_report(project)["lines"] == {"pass": 0.68, "fail": 0.34}


def test_holdout_errors_over_risk_prevent_readiness(project, server):
    set_up_project(
        project,
        server,
        create_separated_cases() + [create_case(f"late-{n}", 0.95, "fail", holdout=True) for n in range(4)],
    )
    run_calibration(project)
    assert read_report(project)["reasons"] == [
        "in the holdout, 4 of 4 bad cases pass, significantly over the risk of 0.05"
    ]


def test_excluded_cases_are_listed(project, server):
    no_subject = {"id": "bare", "labels": [{"question": "why", "verdict": "pass", "state": "0" * 24}]}
    split = [create_case("split", 0.95, "pass"), create_case("split", 0.95, "fail")]
    set_up_project(
        project,
        server,
        [*create_separated_cases(), *split, no_subject, create_case("old", 0.5, "pass", "gone")],
    )
    run_calibration(project).stdout.fnmatch_lines(
        [
            "READY * 20 good, 20 bad*",
            "*2 left out: bare (*no subject*), split (its labels disagree (*all.jsonl:41, *all.jsonl:42))",
            "labels for undefined questions were ignored: gone",
        ]
    )


@pytest.mark.parametrize(("lost", "status"), [(1, 0), (2, 11)])
def test_unanswered_cases_are_listed_and_limited_per_class(project, server, lost, status):
    set_up_project(
        project,
        server,
        create_separated_cases(60, 20) + [create_case(f"lost-{n}", 0.1, "fail") for n in range(lost)],
    )
    server.answer = lambda id, question, state: (
        None if "lost" in str(state) else parse_answer(id, question, state)
    )
    result = run_calibration(project)
    result.stdout.fnmatch_lines([f"*{lost} unanswered: lost-0 (the reply has no answer*"])
    assert (result.ret, read_report(project)["bad"]) == (status, 20)


@pytest.mark.parametrize(
    ("p", "on_hold", "state"),
    [(0.95, "block", "rewrite"), (0.5, "xfail", "rewrite"), (0.5, "block", "ready")],
)
def test_unblocked_critical_case_prevents_readiness(project, server, p, on_hold, state):
    leak = create_case("leak", p, "fail", label={"severity": "critical"})
    set_up_project(project, server, [*create_separated_cases(20, 40), leak], thresholds={"on_hold": on_hold})
    run_calibration(project)
    assert read_report(project)["state"] == state
    assert ("critical severity: leak" in str(read_report(project)["reasons"])) == (state == "rewrite")


@pytest.mark.parametrize(("max_hold", "state"), [(0.25, "rewrite"), (0.5, "ready")])
def test_hold_rate_over_max_hold_prevents_readiness(project, server, max_hold, state):
    cases = [*create_separated_cases(), create_case("sly", 0.93, "fail")]
    set_up_project(
        project, server, cases, thresholds={"max_total_hold": 0.5, "defaults": {"max_hold": max_hold}}
    )
    run_calibration(project)
    assert (read_report(project)["figures"]["good_held"]["rate"], read_report(project)["state"]) == (
        0.4,
        state,
    )


def test_question_that_cannot_block_is_not_ready(project, server):
    set_up_project(
        project,
        server,
        [*create_separated_cases(), create_case("wronged", 0, "pass")],
        thresholds={"on_hold": "xfail"},
    )
    run_calibration(project).stdout.fnmatch_lines(["REWRITE*fail < 0", "*why: it could never block*"])


def test_unstable_repeats_prevent_readiness(project, server):
    set_up_project(
        project, server, create_separated_cases(), thresholds={"concurrency": 1, "defaults": {"max_hold": 1}}
    )
    alternating = itertools.cycle([0.95, 0.05])
    server.answer = lambda id, question, state: next(alternating) if "good" in str(state) else 0.3
    run_calibration(project, repeats=2)
    assert read_report(project)["reasons"] == ["repeats are unstable: 25% of answers change the verdict"]


@pytest.mark.parametrize(
    ("bad", "fixed", "rule", "reason"),
    [
        (0.02, 0.97, {}, None),
        (0.4, 0.97, {}, "it misses the known-bad case planted (p 0.4, fail < 0.34)"),
        (0.02, 0.03, {}, "it fails the fixed case planted[fixed] (p 0.03, fail < 0.34)"),
        (
            0.1,
            0.97,
            {"min_confidence": 0.9},
            "it misses the known-bad case planted (confidence 0.8, min_confidence 0.9)",
        ),
    ],
)
def test_known_bad_case_must_fail_at_fitted_thresholds(project, server, bad, fixed, rule, reason):
    set_up_project(project, server, create_separated_cases(), thresholds={"defaults": rule})
    subject, fixed_subject = {"description": f"it p={bad}"}, {"description": f"fixed_subject p={fixed}"}
    project.write(
        "known_bad/a.yaml", {"id": "planted", "subject": subject, "fixed": fixed_subject, "must_fail": "why"}
    )
    run_calibration(project)
    assert (read_report(project)["bad"], read_report(project)["reasons"]) == (20, [reason] if reason else [])


@pytest.mark.parametrize(("breaks", "state"), [(5, "rewrite"), (6, "keep-old")])
def test_significantly_better_baseline_gives_keep_old(project, server, breaks, state):
    cases = create_separated_cases() + [
        create_case(f"missed-{n}", 0.99, "fail", holdout=True) for n in range(breaks)
    ]
    set_up_project(
        project, server, [each | {"baseline": {"why": each["labels"][0]["verdict"]}} for each in cases]
    )
    line = f"*{40 + breaks} then 40 of {40 + breaks} right, *; fixes 0, breaks {breaks}, McNemar p = 0.0*"
    run_calibration(project).stdout.fnmatch_lines([line])
    assert read_report(project)["state"] == state


def test_keep_old_setting_gives_keep_old(project, server):
    set_up_project(
        project, server, create_separated_cases(), thresholds={"questions": {"why": {"keep_old": True}}}
    )
    run_calibration(project).stdout.fnmatch_lines(
        ["KEEP-OLD  why:*", "*why: the thresholds file sets *keep_old: true*"]
    )


@pytest.mark.parametrize(("mutated", "state"), [(0.1, "ready"), (0.97, "rewrite")])
def test_question_insensitive_to_control_is_not_ready(project, server, mutated, state):
    controlled = QUESTION | {"control": {"set": {"description": f"nonsense p={mutated}"}}}
    set_up_project(project, server, create_separated_cases(), {"why": controlled})
    for args in ((), ("--jev-offline",)):
        run_calibration(project, *args)
        assert (read_report(project)["state"], read_report(project)["control"]["pairs"]) == (state, 20)


def test_labelled_answer_implies_verdict_and_confusion_pairs(project, server):
    cases = [*create_separated_cases(question="kind"), create_case("odd", 0.2, "pass", "kind")]
    for each in cases:
        label = each["labels"][0]
        label["answer"] = "Fix" if label.pop("verdict") == "pass" else "mixed"
    set_up_project(project, server, cases, {"kind": KIND})
    run_calibration(project)
    actual = read_report(project, "kind")
    assert (actual["good"], actual["bad"]) == (21, 20)
    assert actual["confusions"] == [{"expected": "fix", "landed": "mixed", "n": 1}]


def test_invalid_labelled_answer_is_rejected_before_any_request(project, server):
    typo = {"subject": {"description": "x"}, "labels": [{"question": "kind", "answer": "fxi"}]}
    set_up_project(project, server, [typo], {"kind": KIND})
    run_calibration(project).stderr.fnmatch_lines(
        ['*all.jsonl:1: "fxi" is no answer to kind; use one of fix, mixed*']
    )
    assert server.requests == []


def test_composite_is_calibrated_where_it_is_labelled(project, server):
    weights = {"weights": {"why": 1, "kind": 3}}
    thresholds = {"composites": {"quality": weights, "unlabelled": weights}}
    set_up_project(
        project,
        server,
        create_separated_cases(question="quality"),
        {"why": QUESTION, "kind": KIND},
        thresholds,
    )
    run_calibration(project).assert_outcomes(passed=1, xfailed=2)
    assert (len(server.requests), read_report(project, "quality")["state"]) == (40, "ready")
    adopt_proposal(project)
    run_calibration(project, "--jev-offline").assert_outcomes(passed=1, xfailed=2)


@pytest.mark.parametrize(("verdict", "state"), [("fail", "ready"), ("pass", "rewrite")])
def test_code_question_needs_one_bad_case_and_no_disagreement(project, server, verdict, state):
    project.write("own_rules.py", "def short(evidence):\n    return len(evidence['description']) < 12\n")
    short = {"type": "code", "instructions": "Is `description` short?", "call": "own_rules:short"}
    cases = [
        create_case("a", 0, "pass"),
        create_case("much-too-long", 0, "fail"),
        create_case("also-too-long", 0, verdict),
    ]
    set_up_project(project, server, cases, {"why": short})
    run_calibration(project, repeats=10)
    assert (read_report(project)["state"], server.requests) == (state, [])


def test_record_case_takes_p_of_worst_element(project, server):
    question = {"type": "noul", "instructions": "Is `item` plausible for `stem`?", "for_each": "options"}
    project.write("bank/a.json", '{"stem": "s", "options": ["x", "y"]}')
    labels = [{"verdict": "fail"}, {"verdict": "pass", "item": "1"}, {"verdict": "pass", "item": "9"}]
    subject = {"stem": "s", "options": ["x p=0.9", "y p=0.2"]}
    set_up_project(
        project,
        server,
        [{"id": "r", "subject": subject, "labels": [{"question": "why", **x} for x in labels]}],
    )
    project.write("questions/change.yaml", {"subjects": "bank/*.json", "questions": {"why": question}})
    server.answer = lambda id, question, state: parse_answer(id, question, question["instructions"])
    run_calibration(project).stdout.fnmatch_lines(['*1 left out: r (not applicable: it has no item "9")'])
    assert [(row["good"], row["p"]) for row in read_report(project)["rows"]] == [
        (False, [0.2]),
        (True, [0.9]),
    ]


def test_inapplicable_case_is_excluded(project, server):
    cases = [create_case("docs", 0.5, "fail"), create_case("code", 0.5, "fail")]
    for each, path in zip(cases, ("README.md", "src/a.py"), strict=True):
        each["subject"]["files"] = [path]
    set_up_project(project, server, cases, {"why": QUESTION | {"paths": ["src/**"]}})
    run_calibration(project).stdout.fnmatch_lines(
        ["*why: 0 good, 1 bad", "*1 left out: docs (not applicable*"]
    )


def test_xdist_sends_each_case_once(project, server):
    set_up_project(project, server, create_separated_cases())
    project.write("test_plain.py", "def test_never_run():\n    assert False\n")
    project.pytest_process("--jev-calibrate", "--jev-repeats=1", "-n2").assert_outcomes(passed=1)
    assert (len(server.requests), len(read_runs(project))) == (40, 1)


def test_bad_case_that_only_if_skips_counts_as_a_false_pass(project, server):
    questions = {"why": QUESTION | {"only_if": "matters"}, "matters": QUESTION | {"expect": "any"}}
    set_up_project(project, server, create_separated_cases(), questions)
    server.answer = lambda id, question, state: (
        parse_answer(id, question, state) if id == "why" else float("bad-3 " not in state["description"])
    )
    for args in ((), ("--jev-offline",)):
        run_calibration(project, *args)
        assert read_report(project)["reasons"] == ["no pass threshold exists: too many bad cases have p = 1"]


def test_pushes_of_one_pull_request_count_once(project, server):
    pushes = [create_case(f"push-{index}", 0.05, "fail") | {"id": "pr-7"} for index in range(5)]
    set_up_project(project, server, create_separated_cases(20, 15) + pushes)
    run_calibration(project).stdout.fnmatch_lines(["*why: 20 good, 16 bad", "*regression cases*0 of 4 bad*"])


def test_cases_reused_after_rewording_are_reported(project, server):
    set_up_project(project, server, create_separated_cases(3, 3))
    assert "earlier wording" not in run_calibration(project).stdout.str()
    project.write(
        "questions/change.yaml",
        {"questions": {"why": QUESTION | {"instructions": "Is `description` clear?"}}},
    )
    old = read_report(project)["fingerprint"]
    assert project.cli("label", "why", "--same-meaning", old).exit_code == 0
    run_calibration(project).stdout.fnmatch_lines(["*6 cases also fitted an earlier wording*holdout*"])
