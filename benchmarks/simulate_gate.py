"""Simulates teams that calibrate a gate on 170 sound changes and 19 flaws per question.

    python benchmarks/simulate_gate.py [TEAM_COUNT]

Each team's true rates are computed from the score distributions, not sampled.
"""

import random
import sys
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.simulation import MODERATE, STRONG, WEAK, compute_miss_rate, compute_stop_rates, simulate_team


def simulate_teams(judge, question_count, team_count):
    generator, rates, miss_rates, ready_count, over_single, over_stated = random.Random(0), [], [], 0, 0, 0
    for _ in range(team_count):
        ready, _ = simulate_team(generator, [judge] * question_count)
        if not ready:
            continue
        ready_count += len(ready)
        rates.append(compute_stop_rates(judge, ready))
        misses = [
            (compute_miss_rate(judge, each.fitted.pass_threshold), each.bound) for each in ready.values()
        ]
        miss_rates += (rate for rate, _ in misses)
        over_single += any(rate > (bound.single_upper or bound.upper) for rate, bound in misses)
        over_stated += any(rate > bound.upper for rate, bound in misses)
    over_budget = sum(failed > 0.02 or held > 0.10 for failed, held in rates)
    failed, held = map(fmean, zip(*rates, strict=True))
    shares = (
        failed,
        held,
        fmean(miss_rates),
        *(count / team_count for count in (over_budget, over_single, over_stated)),
    )
    return [f"{ready_count / team_count:.2f}", *(f"{share:.1%}" for share in shares)]


def main():
    team_count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print("judge | questions | ready | failed | held | bad passed | over a budget | bound alone | stated")
    for name, judge in (("strong", STRONG), ("moderate", MODERATE), ("weak", WEAK)):
        for question_count in (1, 10):
            print(
                name,
                question_count,
                *simulate_teams(judge, question_count, team_count),
                sep=" | ",
                flush=True,
            )


if __name__ == "__main__":
    main()
