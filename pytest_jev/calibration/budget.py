"""Fits the questions of a gate together, within one budget for false blocks and one for holds."""

from collections.abc import Collection, Iterable, Mapping
from copy import replace
from math import floor, inf
from typing import Self

from msgspec import Struct

from pytest_jev.calibration.fitting import Limits, select_thresholds
from pytest_jev.calibration.intervals import ALPHA, compute_binomial_cdf
from pytest_jev.core.answers import round_probability
from pytest_jev.core.thresholds import Thresholds
from pytest_jev.storage.run_records import ThresholdPair

CODE_THRESHOLDS = ThresholdPair(0.9, 0.5)  # a code question answers 0 or 1


class GateBudget(Struct, frozen=True):
    """The largest shares of sound changes that the whole gate may fail, and hold."""

    max_false_block: float
    max_total_hold: float

    @classmethod
    def from_thresholds(cls, thresholds: Thresholds) -> Self:
        return cls(thresholds.max_false_block, thresholds.max_total_hold)

    def count_allowed_fails(self, case_count: int) -> int:
        return max(0, count_certified_errors(case_count, self.max_false_block))

    def count_allowed_holds(self, case_count: int) -> int:
        """Apply the 95% rule if `case_count` can certify both budgets; otherwise bound the expected rate."""
        if count_certified_errors(case_count, min(self.max_false_block, self.max_total_hold)) >= 0:
            return count_certified_errors(case_count, self.max_total_hold)
        return max(0, floor(round_probability(self.max_total_hold * (case_count + 1))) - 1)


class Candidate(Struct, frozen=True):
    """A question that may gate."""

    sound: Mapping[str, float]  # the mean p of each sound change that the question applies to
    case_count: int  # includes the sound changes that it does not apply to
    limits: Limits | None  # None for a code question


class GateFit(Struct, frozen=True):
    """Thresholds for a set of questions, and their effect on the sound changes.

    Questions may have different cases. The counts are then scaled to `case_count`, the smallest sample,
    and rates measured on different changes are added, which is an upper bound on the rate of their union.
    """

    thresholds: Mapping[str, ThresholdPair]
    case_count: int
    fail_count: float
    hold_count: float


def count_certified_errors(case_count: int, rate: float) -> int:
    """Return the largest error count that shows a true rate under `rate` at 95% confidence, or -1."""
    errors = -1
    while errors < case_count and compute_binomial_cdf(errors + 1, case_count, rate) <= ALPHA:
        errors += 1
    return case_count if rate >= 1 else errors


def fit_gate(candidates: Mapping[str, Candidate], budget: GateBudget) -> GateFit:
    """Return thresholds for all of `candidates`, whose fail thresholds share `budget.max_false_block`."""
    # A code question needs no sample, so a small one does not reduce the sample size of the others.
    fitted_counts = [each.case_count for each in candidates.values() if each.limits]
    case_count = (
        min(fitted_counts)
        if fitted_counts
        else max((each.case_count for each in candidates.values()), default=0)
    )
    remaining = float(budget.count_allowed_fails(case_count))
    min_score = inf  # of a change that is not failed
    for score, _, question_id in rank_changes(candidates):
        remaining -= case_count / candidates[question_id].case_count
        if round_probability(remaining) < 0 and score > -inf:
            min_score = score
            break
    thresholds = {
        question_id: select_thresholds(each.limits, each.limits.unscale(min_score), each.sound.values())
        if each.limits
        else CODE_THRESHOLDS
        for question_id, each in candidates.items()
    }
    failed = _weigh_changes(candidates, {key: pair.fail_threshold for key, pair in thresholds.items()})
    stopped = _weigh_changes(candidates, {key: pair.pass_threshold for key, pair in thresholds.items()})
    held = (weight for change, weight in stopped.items() if change not in failed)
    return GateFit(
        thresholds,
        case_count,
        round_probability(case_count * sum(failed.values())),
        round_probability(case_count * sum(held)),
    )


def select_gate(
    candidates: Mapping[str, Candidate], budget: GateBudget
) -> tuple[GateFit, dict[str, GateFit]]:
    """Remove the questions that stop most sound changes until the rest are within `budget`.

    Return the fit of the rest and, for each removed question, the fit that would result from adding it.
    """
    selected = dict(candidates)
    while not is_within_budget(fit := fit_gate(selected, budget), budget):
        # Only a code question can exceed the budget for fails, since its thresholds are not fitted.
        has_excess_fails = fit.fail_count > budget.count_allowed_fails(fit.case_count)
        eligible = [key for key, each in selected.items() if (each.limits is None) == has_excess_fails]
        eligible = eligible or list(selected)
        del selected[
            max(eligible, key=lambda key: (_compute_stop_rate(selected[key], fit.thresholds[key]), key))
        ]
    rejected = {}
    for question_id in sorted(candidates.keys() - selected.keys()):
        extended = fit_gate(selected | {question_id: candidates[question_id]}, budget)
        if is_within_budget(extended, budget):
            selected[question_id], fit = candidates[question_id], extended
        else:
            rejected[question_id] = extended
    return fit, rejected


def is_within_budget(fit: GateFit, budget: GateBudget) -> bool:
    return count_excess_stops(fit, budget) == 0


def count_excess_stops(fit: GateFit, budget: GateBudget) -> float:
    """Return the number of failed and held sound changes by which `fit` exceeds `budget`."""
    excess_fails = fit.fail_count - budget.count_allowed_fails(fit.case_count)
    excess_holds = fit.hold_count - budget.count_allowed_holds(fit.case_count)
    return max(0, excess_fails) + max(0, excess_holds)


def rank_changes(candidates: Mapping[str, Candidate]) -> list[tuple[float, str, str]]:
    """Return (score, change, question id) in ascending order; a change has its lowest scaled answer."""
    lowest: dict[str, tuple[float, str, str]] = {}
    for question_id, candidate in candidates.items():
        for change, p in candidate.sound.items():
            score = candidate.limits.scale(p) if candidate.limits else inf if p else -inf
            entry = score, change, question_id
            lowest[change] = min(lowest.get(change, entry), entry)
    return sorted(lowest.values())


def select_reviews(
    candidates: Mapping[str, Candidate],
    budget: GateBudget,
    unreviewed: Collection[tuple[str, str]],
    max_excess: int,
) -> list[tuple[str, str]]:
    """Return (change, question id) for those of `unreviewed` whose review could alter the gate.

    First come stopped changes that could set the fail thresholds: those that score below the last
    reviewed change that the budget may not fail. Then come those that keep a question out of the gate,
    if it exceeds `budget` by at most `max_excess` changes.
    """
    fit, rejected = select_gate(candidates, budget)
    selected = {key: candidates[key] for key in fit.thresholds}
    reviews = []
    remaining = budget.count_allowed_fails(fit.case_count)
    for key in _list_stopped(selected, fit):
        if key in unreviewed:
            reviews.append(key)
        elif (remaining := remaining - 1) < 0:
            break
    for rejected_id, extended in sorted(
        rejected.items(), key=lambda pair: count_excess_stops(pair[1], budget)
    ):
        stopped = _list_stopped({rejected_id: candidates[rejected_id]}, extended)
        pending = [key for key in stopped if key in unreviewed]
        if count_excess_stops(extended, budget) <= min(max_excess, len(pending)):
            reviews += pending
    return reviews


def _list_stopped(candidates: Mapping[str, Candidate], fit: GateFit) -> Iterable[tuple[str, str]]:
    stopping = {
        key: replace(
            each,
            sound={change: p for change, p in each.sound.items() if p < fit.thresholds[key].pass_threshold},
        )
        for key, each in candidates.items()
    }
    return ((change, question_id) for _, change, question_id in rank_changes(stopping))


def _weigh_changes(candidates: Mapping[str, Candidate], thresholds: Mapping[str, float]) -> dict[str, float]:
    """Return the changes with p under a threshold, each with its share of that question's sample."""
    weights: dict[str, float] = {}
    for question_id, candidate in candidates.items():
        for change, p in candidate.sound.items():
            if p < thresholds[question_id]:
                weights[change] = max(weights.get(change, 0), 1 / candidate.case_count)
    return weights


def _compute_stop_rate(candidate: Candidate, thresholds: ThresholdPair) -> float:
    return sum(p < thresholds.pass_threshold for p in candidate.sound.values()) / max(1, candidate.case_count)
