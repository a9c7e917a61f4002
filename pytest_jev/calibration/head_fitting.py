"""Fits a question's head on the project's labelled cases, with cross-fitting.

A head fits its training cases almost perfectly, so a threshold set on them would be too confident. Each
training case therefore keeps the p of a head that was fitted without it, and calibration uses only that p.
"""

from collections.abc import Mapping, Sequence
from copy import replace

from msgspec import Struct

from pytest_jev.calibration.metrics import compute_auroc
from pytest_jev.calibration.observations import JobResults
from pytest_jev.core.answers import Answer
from pytest_jev.core.change_identity import get_request_id
from pytest_jev.core.hunk_specs import HunkSpec
from pytest_jev.core.questions import NO, YES
from pytest_jev.core.verdicts import Result, decide_verdict
from pytest_jev.engines.local.answers import DECIMALS
from pytest_jev.engines.local.engine import LocalEngine
from pytest_jev.engines.local.heads import Head
from pytest_jev.judging.hunk_selection import Excerpt, select_excerpts
from pytest_jev.storage.run_records import CaseRow

MIN_CASES = 10  # of each class, with at least one excerpt
FOLD_COUNT = 5
MIN_AUROC_GAIN = 0.01
MAX_GOOD_EXCERPTS = 5  # of one case, so that a large change cannot outweigh the others
MAX_EXAMPLES = 1000  # of each class: the fit's time grows with the cube of their number


class _TrainingCase(Struct, frozen=True):
    row: CaseRow
    excerpts: Sequence[Excerpt]  # worst first, by the current answers

    @property
    def training_excerpts(self) -> Sequence[Excerpt]:
        """A label does not say which excerpt of a bad case has the flaw, so the worst is taken."""
        return self.excerpts[: MAX_GOOD_EXCERPTS if self.row.good else 1]


def fit_project_head(
    engine: LocalEngine, spec: HunkSpec, rows: Sequence[CaseRow], results: Sequence[Result]
) -> Head | None:
    """Return a head fitted on `rows`, or None if they are too few or it does not rank them better."""
    results_by_hash = {result.query.evidence_hash: result for result in results}
    cases = [
        _TrainingCase(row, excerpts)
        for row in sorted(rows, key=lambda row: row.evidence_hash)
        if not row.holdout and (excerpts := _rank_excerpts(results_by_hash[row.evidence_hash], spec))
    ]
    if min(sum(case.row.good is good for case in cases) for good in (True, False)) < MIN_CASES:
        return None
    from pytest_jev.engines.local.regression import StatePair, compute_probability, fit_head

    def read_pair(excerpt: Excerpt) -> StatePair:
        return engine.reader.read_pairs(excerpt.code, excerpt.counterpart, [spec.ask])[0]

    def fit_cases(training: Sequence[_TrainingCase]) -> Head:
        sound, flawed = (
            [each for case in training if case.row.good is good for each in case.training_excerpts][
                :MAX_EXAMPLES
            ]
            for good in (True, False)
        )
        pairs, labels = list(map(read_pair, sound + flawed)), [False] * len(sound) + [True] * len(flawed)
        return fit_head(engine.model, spec.ask, pairs, labels, engine.find_head(spec.ask))

    folds, out_of_fold_p = _assign_folds(cases), {}
    for fold in set(folds):
        training = [case for case, each in zip(cases, folds, strict=True) if each != fold]
        if len({case.row.good for case in training}) < 2:
            return None
        head = fit_cases(training)
        for case in (case for case, each in zip(cases, folds, strict=True) if each == fold):
            worst = max(compute_probability(head, read_pair(excerpt)) for excerpt in case.excerpts)
            out_of_fold_p[case.row.evidence_hash] = round(1 - worst, DECIMALS)
    current_p = {case.row.evidence_hash: case.row.samples[0] for case in cases}
    if _measure_ranking(cases, out_of_fold_p) < _measure_ranking(cases, current_p) + MIN_AUROC_GAIN:
        return None
    return replace(fit_cases(cases), out_of_fold_p=dict(sorted(out_of_fold_p.items())))


def apply_out_of_fold_p(results: JobResults, heads: Mapping[str, Head]) -> JobResults:
    """Return `results` with the out-of-fold p on each case that trained one of `heads`, by question id."""

    def replace_p(result: Result) -> Result:
        head = heads.get(result.question.id)
        p = head.out_of_fold_p.get(result.query.evidence_hash) if head and result.p is not None else None
        if p is None:
            return result
        answer = Answer({YES: round(1 - p, DECIMALS), NO: p}, YES if p < 0.5 else NO, None)
        return replace(decide_verdict(result.query, result.rule, [[answer]]), reading=result.reading)

    return {
        key: {id: list(map(replace_p, group)) for id, group in job.items()} for key, job in results.items()
    }


def _rank_excerpts(result: Result, spec: HunkSpec) -> list[Excerpt]:
    if not result.reading:
        return []
    p_by_position = {(each.path, each.line): each.p for each in reversed(result.reading.excerpts)}
    excerpts = select_excerpts(str(result.query.evidence["diff"]), spec).excerpts
    return sorted(excerpts, key=lambda excerpt: p_by_position[excerpt.path, excerpt.line])


def _assign_folds(cases: Sequence[_TrainingCase]) -> list[int]:
    """Deal the cases to the folds class by class. The cases of one pull request share a fold."""
    groups = [get_request_id(case.row.case) or case.row.evidence_hash for case in cases]
    ordered = dict.fromkeys(
        group
        for good in (False, True)
        for group, case in zip(groups, cases, strict=True)
        if case.row.good is good
    )
    fold_by_group = {group: index % FOLD_COUNT for index, group in enumerate(ordered)}
    return [fold_by_group[group] for group in groups]


def _measure_ranking(cases: Sequence[_TrainingCase], p_by_hash: Mapping[str, float]) -> float:
    good, bad = (
        [p_by_hash[c.row.evidence_hash] for c in cases if c.row.good is good] for good in (True, False)
    )
    return compute_auroc(good, bad) or 0.0
