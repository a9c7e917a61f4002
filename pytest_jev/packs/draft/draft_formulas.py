"""The formula of the composite `draft_quality`. Editing it makes its calibrated thresholds stale."""

from collections.abc import Mapping
from statistics import fmean

from pytest_jev import Finding

# Any one of these makes a draft unpublishable, however well the rest is written.
CRITICAL_QUESTIONS = {"overclaims", "assistant_residue", "leaves_placeholder"}


def score_draft(findings: Mapping[str, Finding]) -> float:
    """Return the mean p of the style questions, capped by the lowest p of the critical ones."""
    scores = {id: finding.p for id, finding in findings.items() if finding.p is not None}
    style = [p for id, p in scores.items() if id not in CRITICAL_QUESTIONS]
    return min([fmean(style or [1]), *(p for id, p in scores.items() if id in CRITICAL_QUESTIONS)])
