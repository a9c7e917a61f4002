"""Holds, instead of failing, a change that is far larger than any on which its thresholds were fitted."""

from copy import replace

from pytest_jev.core.verdicts import Result, Verdict
from pytest_jev.storage.runs import RunStore

SIZE_FACTOR = 4
MIN_SIZE_LIMIT = 200  # changed lines


def apply_size_limit(result: Result, runs: RunStore) -> Result:
    """The lowest p of many parts is lower by chance, so the fail threshold does not apply to such a change.

    Only a hold that blocks replaces a fail; otherwise padding a diff would release it.
    """
    rule, query = result.rule, result.query
    if result.verdict is not Verdict.FAIL or not rule.run or rule.on_hold != "block":
        return result
    if not (query.question.needs_engine and query.subject and "diff" in query.evidence):
        return result
    size, fitted_size = (
        query.subject.diff_size,
        runs.load_header(rule.run).get_question(query.question.id).max_diff_size,
    )
    if not fitted_size or size <= max(SIZE_FACTOR * fitted_size, MIN_SIZE_LIMIT):
        return result
    reason = (
        f"a fail, but the diff has {size:,} changed lines, and no calibration case had over {fitted_size:,}"
    )
    return replace(result, verdict=Verdict.HELD, reason=reason)
