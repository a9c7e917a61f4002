"""Plans one request per excerpt, for an engine that reads hunks, and matches the answers to the excerpts."""

from collections import defaultdict
from collections.abc import Sequence
from copy import replace

from pytest_jev.core.answers import Answer
from pytest_jev.core.locations import HunkReading, create_location
from pytest_jev.core.queries import Query
from pytest_jev.core.serialization import JsonObject
from pytest_jev.core.thresholds import Rules
from pytest_jev.engines.protocol import Limits
from pytest_jev.judging.batching import Plan, Request, plan_requests
from pytest_jev.judging.dispatcher import Exchange
from pytest_jev.judging.hunk_selection import Selection, select_excerpts


def select_hunks(queries: Sequence[Query], limits: Limits) -> dict[str, Selection]:
    """Return the selection of each query that the engine answers excerpt by excerpt, by query key."""
    selections = {}
    for query in queries if limits.excerpt_count else ():
        spec, diff = query.question.hunk_spec, query.evidence.get("diff")
        if spec and isinstance(diff, str) and len(query.evidence) == 1:
            selection = select_excerpts(diff, spec)
            if selection.is_diff:  # other text is read whole, or it would pass unread
                selections[query.key] = selection
    return selections


def plan_with_excerpts(
    queries: Sequence[Query],
    selections: dict[str, Selection],
    paths: Sequence[str],
    limits: Limits,
    rules: Rules,
) -> Plan:
    """Plan `queries`. Those with a selection get a request per excerpt, so that each is cached."""
    plan = plan_requests([query for query in queries if query.key not in selections], paths, limits)
    queries_by_sides: dict[tuple[str, str], list[Query]] = defaultdict(list)
    for query in queries:
        if not (selection := selections.get(query.key)) or not (spec := query.question.hunk_spec):
            continue
        all_sides = dict.fromkeys((excerpt.code, excerpt.counterpart) for excerpt in selection.excerpts)
        if len(all_sides) > limits.excerpt_count:
            plan.refused[query.key] = (
                f"too large: the diff has {len(all_sides):,} excerpts to read, and this engine's limit is "
                f"{limits.excerpt_count}; split the change, `exclude` generated files, "
                "or have a person label it"
            )
            continue
        head = rules.get_rule(query.question).head
        payload: JsonObject = {
            "type": "contrast",
            "instructions": spec.ask,
            **({"head": head} if head else {}),
        }
        for sides in all_sides:
            queries_by_sides[sides].append(replace(query, payload=payload))
    for number, ((code, counterpart), group) in enumerate(queries_by_sides.items(), 1):
        part = f"excerpt {number}/{len(queries_by_sides)}"
        plan.requests.append(Request({"code": code, "counterpart": counterpart}, group, paths, part))
    return plan


def build_reading(query: Query, selection: Selection, exchanges: Sequence[Exchange]) -> HunkReading:
    """Return the p of each excerpt of `query` that `exchanges` answer."""
    p_by_sides = {
        tuple(exchange.request.evidence.values()): answer.compute_p(query.acceptable)
        for exchange in exchanges
        if isinstance(answer := exchange.answers.get(query.key), Answer)
    }
    locations = [
        create_location(each.path, each.line, each.changed_lines, p, is_deleted=each.is_deleted)
        for each in selection.excerpts
        if (p := p_by_sides.get((each.code, each.counterpart))) is not None
    ]
    read_count = len({excerpt.hunk_index for excerpt in selection.excerpts})
    return HunkReading(selection.hunk_count, read_count, tuple(sorted(locations, key=lambda each: each.p)))
