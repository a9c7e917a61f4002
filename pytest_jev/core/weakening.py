"""Finds the changes that weaken the rules. Stored format: every sentence here is hash input."""

from collections.abc import Iterator, Sequence
from copy import replace
from itertools import chain

from pytest_jev.core.cases import KnownBad
from pytest_jev.core.questions import Question
from pytest_jev.core.serialization import compute_hash
from pytest_jev.core.thresholds import RISKS, Rule, Rules


def find_weakened_rules(
    old: Rules, new: Rules, old_known_bad: Sequence[KnownBad], new_known_bad: Sequence[KnownBad]
) -> list[str]:
    """Return one sentence per weakening. Each names the new value, so that a label covers no later one."""
    gating = [question for question in old.questions.values() if old.get_rule(question).gate]
    weakenings = chain(
        _compare_judges(old, new) if gating else (),
        *(_compare_question(question, old, new) for question in gating),
        _compare_known_bad(old_known_bad, new_known_bad),
    )
    return list(dict.fromkeys(weakenings))


def _compare_judges(old: Rules, new: Rules) -> Iterator[str]:
    before, after = old.thresholds, new.thresholds
    if (before.engine, before.model) != (after.engine, after.model):
        yield f"the judge changed from {before.engine} {before.model} to {after.engine} {after.model}"
    if after.self_release and not before.self_release:
        yield "self_release was turned on"
    if not _is_subset(after.exclude, before.exclude):
        yield f"the exclude list widened to [{', '.join(after.exclude)}]"


def _is_subset(inner: Sequence[str], outer: Sequence[str]) -> bool:
    """Return whether `outer` is certain to match every path that `inner` does."""
    if not any(pattern.startswith("!") for pattern in outer):
        return all(pattern.startswith("!") or pattern in outer for pattern in inner)
    # Later patterns override earlier ones, so here the order counts too.
    required = [pattern for pattern in inner if not pattern.startswith("!") or pattern in outer]
    return required == [pattern for pattern in outer if pattern.startswith("!") or pattern in inner]


def _compare_question(before: Question, old: Rules, new: Rules) -> Iterator[str]:
    after = new.questions.get(before.id)
    if after is None:
        yield f"{before.id} was deleted"
        return
    yield from (
        f"{before.id}: {weakening}" for weakening in _compare_rule(old.get_rule(before), new.get_rule(after))
    )
    yield from _compare_meaning(before, old, new)


def _compare_meaning(before: Question, old: Rules, new: Rules) -> Iterator[str]:
    """Yield changes to the meaning or scope of `before`, and of the questions that it depends on."""
    after = new.questions.get(before.id)
    if after is None:
        return
    fingerprint = new.compute_fingerprint(after)
    if before.source_hash and before.source_hash != after.source_hash:
        yield f"the formula of {before.id} was edited ({fingerprint[:8]})"
    elif fingerprint != old.compute_fingerprint(before):
        yield f"{before.id} was reworded, or what it expects or weighs changed ({fingerprint[:8]})"
    if before.bank != after.bank or any(
        after.sources.get(name) != path for name, path in before.sources.items()
    ):
        files = [after.bank, *(f"{path} as {name}" for name, path in after.sources.items())]
        yield f"{before.id} reads other files: {', '.join(filter(None, files)) or 'none'}"
    if after.paths and not (before.paths and _is_subset(before.paths, after.paths)):
        yield f"{before.id} was narrowed to paths [{', '.join(after.paths)}]"
    if any(
        name not in before.when or not set(before.when[name]) <= set(after.when[name]) for name in after.when
    ):
        conditions = (f"{name} is {' or '.join(values)}" for name, values in after.when.items())
        yield f"{before.id} was narrowed to when {' and '.join(conditions)}"
    if after.only_if and after.only_if != before.only_if:
        yield f"{before.id} was narrowed to only_if {after.only_if}"
    elif after.only_if:
        threshold = new.get_rule(new.questions[after.only_if]).fail_threshold
        if threshold > old.get_rule(old.questions[before.only_if]).fail_threshold:
            yield f"{before.id} is skipped more often: the fail line of {after.only_if} rose to {threshold:g}"
        yield from _compare_meaning(old.questions[before.only_if], old, new)
    for member in before.weights:
        yield from _compare_meaning(old.questions[member], old, new)
        if after.call and member in after.weights:  # a formula may read the verdicts of advisory members
            rules = (replace(each.get_rule(each.questions[member]), gate=True, run="") for each in (old, new))
            yield from (f"{member}: {weakening}" for weakening in _compare_rule(*rules))


def _compare_rule(before: Rule, after: Rule) -> Iterator[str]:
    if not after.gate:
        yield "the gate was turned off"
        return
    if after.pass_threshold < before.pass_threshold:
        yield f"the pass line was lowered from {before.pass_threshold:g} to {after.pass_threshold:g}"
    if after.fail_threshold < before.fail_threshold:
        yield f"the fail line was lowered from {before.fail_threshold:g} to {after.fail_threshold:g}"
    if after.min_confidence > before.min_confidence:
        yield f"min_confidence was raised from {before.min_confidence:g} to {after.min_confidence:g}"
    if (before.on_hold, after.on_hold) == ("block", "xfail"):
        yield "a hold no longer blocks"
    if RISKS[after.consequence] > RISKS[before.consequence]:
        yield f"the consequence was lowered from {before.consequence} to {after.consequence}"
    elif after.risk > before.risk:
        yield f"the risk was raised from {before.risk:g} to {after.risk:g}"
    if after.injected_risk > max(before.injected_risk, after.risk):
        yield f"injected_risk was raised to {after.injected_risk:g}"
    if before.run and not after.run:
        yield "its lines no longer name a run"


def _compare_known_bad(old: Sequence[KnownBad], new: Sequence[KnownBad]) -> Iterator[str]:
    """Cases are matched by content, so that moving a file is no weakening."""

    def hash_expectations(case: KnownBad) -> set[str]:
        subjects = {"bad": case.subject, "fixed": case.fixed}
        evidence_by_role = {
            role: each.select_evidence(each.evidence) for role, each in subjects.items() if each
        }
        return {
            compute_hash([role, id, evidence])
            for role, evidence in evidence_by_role.items()
            for id in case.must_fail
        }

    new_hashes = {case.subject.id: hash_expectations(case) for case in new}
    all_new_hashes = set().union(*new_hashes.values())
    for case in old:
        if not hash_expectations(case) <= all_new_hashes:
            id = case.subject.id
            action = (
                f"changed ({compute_hash(sorted(new_hashes[id]))[:8]})" if id in new_hashes else "removed"
            )
            yield f"the known-bad case {id} was {action}"
