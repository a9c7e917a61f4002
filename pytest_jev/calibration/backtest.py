"""Lists the merged changes that the proposed gate would have stopped."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from pytest_jev.calibration.metrics import get_verdict
from pytest_jev.calibration.observations import Observations
from pytest_jev.core.verdicts import Verdict
from pytest_jev.storage.run_records import BacktestFinding, QuestionReport, Readiness, StoppedChange

type Locator = Callable[[str, str], list[str]]  # from a commit and a question id to "path:line" strings


def build_backtest(
    titles: Mapping[str, str],
    reports: Mapping[str, QuestionReport],
    observations: Mapping[str, Observations],
    find_locations: Locator,
) -> list[StoppedChange]:
    """Return the stopped changes, worst verdict first and then in the order of `titles`, keyed by commit."""
    findings: dict[str, list[BacktestFinding]] = defaultdict(list)
    for question_id, report in reports.items():
        if report.readiness is not Readiness.READY:
            continue
        for row in observations[question_id].history:
            if (verdict := get_verdict(row.mean_p, report.thresholds)) is not Verdict.PASS:
                finding = BacktestFinding(
                    question=question_id,
                    verdict=verdict.value,
                    p=row.mean_p,
                    label=("pass" if row.good else "fail") if row.is_reviewed else "",
                    locations=find_locations(row.case, question_id),
                )
                findings[row.case].append(finding)
        for case in report.unanswered:
            findings[case.case].append(
                BacktestFinding(question=question_id, verdict=Verdict.NO_GRADE.value, p=None)
            )
    order = [verdict.value for verdict in Verdict]
    changes = [
        StoppedChange(
            commit, title, min((each.verdict for each in findings[commit]), key=order.index), findings[commit]
        )
        for commit, title in titles.items()
        if commit in findings
    ]
    return sorted(changes, key=lambda change: order.index(change.verdict))
