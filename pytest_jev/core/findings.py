"""The public view of one question's result, for the Python API and for composite formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pytest_jev.core.locations import FlawLocation
from pytest_jev.core.verdicts import Result, Verdict, select_worst_result


@dataclass(frozen=True)
class Finding:
    """One question's verdict. Under `for_each`, that of its worst element."""

    verdict: Verdict
    p: float | None  # the probability that the subject is acceptable; None without an answer
    landed: str
    reason: str
    blocks: bool
    locations: tuple[FlawLocation, ...] = ()  # of a fail or a hold about a flaw in `diff`, worst first
    help: str = ""  # the question's, for a fail or a hold
    # By option: "true" and "false", a choice's option names, or a score's levels from "0".
    probabilities: Mapping[str, float] = field(default_factory=dict, hash=False)
    confidence: float | None = None  # None without an answer, and for code and chat models

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PASS


def build_finding(results: Sequence[Result]) -> Finding:
    """Return the finding for the `results` of one question."""
    worst = select_worst_result(results)
    return Finding(
        worst.verdict,
        worst.p,
        worst.selected_option,
        worst.reason,
        any(result.blocks for result in results),
        worst.locations,
        worst.help,
        dict(worst.answer.probabilities) if worst.answer else {},
        worst.answer.confidence if worst.answer else None,
    )
