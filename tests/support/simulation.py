"""Simulates teams that calibrate a whole gate. The logit of p is normal in each class."""

from math import exp, inf, log, prod, sqrt
from statistics import NormalDist, fmean

from pytest_jev.calibration.budget import GateBudget
from pytest_jev.calibration.gate import assess_gate
from pytest_jev.calibration.observations import Observations
from pytest_jev.calibration.readiness import QuestionInput
from pytest_jev.core.errors import SourceLocation
from pytest_jev.core.questions import Question
from pytest_jev.core.thresholds import Rule
from pytest_jev.storage.run_records import CaseRow, Readiness

BUDGET = GateBudget(0.02, 0.10)
# The distributions of the sound and the bad class.
STRONG = NormalDist(3, 1), NormalDist(-3, 1)
MODERATE = NormalDist(3, 1.2), NormalDist(-1.5, 2)
WEAK = NormalDist(2, 1.2), NormalDist(-1.5, 2)
CORRELATION = 0.3  # between the answers to different questions about one change


def to_probability(logit):
    return round(1 / (1 + exp(-logit)), 2)


def draw_bad(generator, judge):
    return to_probability(generator.gauss(judge[1].mean, judge[1].stdev))


def draw_sound_change(generator, judges):
    shared = sqrt(CORRELATION) * generator.gauss()
    return [
        to_probability(sound.mean + sound.stdev * (shared + sqrt(1 - CORRELATION) * generator.gauss()))
        for sound, _ in judges
    ]


def to_logit_boundary(threshold):
    """Return the logit from which a rounded p is at least `threshold`."""
    return log((threshold - 0.005) / (1.005 - threshold)) if threshold else -inf


def compute_miss_rate(judge, threshold):
    """Return the exact share of bad changes whose rounded p is at least `threshold`."""
    return 1 - judge[1].cdf(to_logit_boundary(threshold))


def create_row(name, p, *, good=True, **fields):
    return CaseRow(case=name, good=good, evidence_hash=name, samples=[p], selected_option="", **fields)


def create_input(good, bad, *, question_type="noul", prefix="c", rule=None, extra_rows=(), **fields):
    merged = [create_row(f"{prefix}{index}", p, origin="merged") for index, p in enumerate(good)]
    rows = [*merged, *(create_row(f"flaw{index}", p, good=False) for index, p in enumerate(bad)), *extra_rows]
    return QuestionInput(
        question=Question("q", question_type, "Is `diff` sound?", SourceLocation("q.yaml")),
        fingerprint="",
        rule=rule or Rule(gate=False),
        observations=Observations(rows=rows, history=merged),
        **fields,
    )


def simulate_team(generator, judges, sound_count=170):
    history = [draw_sound_change(generator, judges) for _ in range(sound_count)]
    inputs = {
        index: create_input(
            [change[index] for change in history], [draw_bad(generator, judge) for _ in range(19)]
        )
        for index, judge in enumerate(judges)
    }
    reports, gate = assess_gate(inputs, BUDGET)
    return {index: each for index, each in reports.items() if each.readiness is Readiness.READY}, gate


def compute_stop_rates(judge, ready):
    """Return the shares of all sound changes that `ready` fails and holds, by numerical integration."""
    deviation, rates = judge[0].stdev * sqrt(1 - CORRELATION), []
    shifts = [judge[0].stdev * sqrt(CORRELATION) * NormalDist().inv_cdf((n + 0.5) / 200) for n in range(200)]
    for name in ("fail_threshold", "pass_threshold"):
        logits = [to_logit_boundary(getattr(each.fitted, name)) for each in ready.values()]
        distributions = (NormalDist(judge[0].mean + shift, deviation) for shift in shifts)
        rates.append(1 - fmean(prod(1 - each.cdf(logit) for logit in logits) for each in distributions))
    return rates[0], rates[1] - rates[0]
