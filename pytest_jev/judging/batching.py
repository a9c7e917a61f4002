"""Groups a subject's queries into requests: one, unless isolation or the engine's limits require more."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import replace
from functools import cached_property

from msgspec import Struct, field

from pytest_jev.core.diffs import split_diff
from pytest_jev.core.queries import Query
from pytest_jev.core.serialization import JsonObject, JsonValue, encode_json, format_count
from pytest_jev.core.subjects import Subject, match_paths
from pytest_jev.core.tokens import TOKENS_PER_QUESTION, TOKENS_PER_REQUEST, estimate_tokens
from pytest_jev.engines.protocol import Limits

MIN_PART_TOKENS = 60


class Request(Struct, frozen=True, dict=True):
    evidence: JsonObject
    queries: Sequence[Query]
    paths: Sequence[str]
    part: str = ""  # such as "2/5", or "2/5 1/2" after a second split

    @cached_property
    def questions(self) -> dict[str, JsonValue]:
        return {query.key: query.payload for query in self.queries}

    @property
    def tokens(self) -> int:
        return TOKENS_PER_REQUEST + estimate_tokens(self.evidence) + sum(map(_estimate_size, self.queries))


class Plan(Struct):
    requests: list[Request] = []
    refused: dict[str, str] = {}  # the reason that a query is too large for any request, by query key


def plan_requests(queries: Sequence[Query], paths: Sequence[str], limits: Limits) -> Plan:
    groups = defaultdict(list)
    for query in queries:
        groups[query.question.id if query.question.is_isolated else ""].append(query)
    planner = _Planner(paths, limits, f"and the model reads {limits.context_tokens:,}")
    for group in groups.values():
        planner.add_queries(group)
    return planner.plan


def plan_smaller_requests(request: Request, limits: Limits) -> Plan:
    """Return the plan that replaces `request`, which the engine refused although its estimate fitted."""
    queries, evidence_size = request.queries, estimate_tokens(request.evidence)
    if len(queries) > 1 and sum(map(_estimate_size, queries)) > evidence_size:
        half = len(queries) // 2
        return Plan([replace(request, queries=queries[:half]), replace(request, queries=queries[half:])])
    context_tokens = (TOKENS_PER_REQUEST + evidence_size + max(map(_estimate_size, queries))) * 2 // 3
    limits = replace(limits, context_tokens=context_tokens)
    planner = _Planner(request.paths, limits, "which the model refused", request.part)
    part_names = ["files"] if request.part else []
    planner.add_queries(
        [
            replace(query, evidence={name: request.evidence[name] for name in (*part_names, *query.evidence)})
            for query in queries
        ]
    )
    return planner.plan


class _Planner(Struct):
    paths: Sequence[str]
    limits: Limits
    limit_description: str  # follows the size of a refused request in the message
    parent_part: str = ""  # the part that is being split again
    plan: Plan = field(default_factory=Plan)

    def add_queries(self, queries: Sequence[Query]) -> None:
        """Plan one request, else one per part of the diff, else one per group; refuse the remainder."""
        limits = self.limits
        evidence = _sort_evidence({name: value for each in queries for name, value in each.evidence.items()})
        request = Request(evidence, queries, self.paths, self.parent_part)
        # A token is at least one byte, so most requests need no estimate.
        byte_count = len(encode_json([evidence, request.questions]).encode())
        overhead = TOKENS_PER_REQUEST + TOKENS_PER_QUESTION * len(queries)
        if overhead + byte_count <= min(limits.part_tokens, limits.context_tokens):
            self.plan.requests.append(request)
            return
        evidence_size, query_size = estimate_tokens(evidence), max(map(_estimate_size, queries))
        fits = TOKENS_PER_REQUEST + evidence_size + query_size <= limits.context_tokens
        diff = evidence.get("diff")
        splittable = [query for query in queries if _can_split_diff(query)]
        if isinstance(diff, str) and splittable and (not fits or estimate_tokens(diff) > limits.part_tokens):
            if len(splittable) < len(queries):
                self.add_queries([query for query in queries if not _can_split_diff(query)])
                self.add_queries(splittable)
                return
            if self._add_parts(queries, evidence, diff):
                return
        if fits:
            self._add_request(request)
        elif len(groups := _partition_queries(queries, evidence, limits)) > 1:
            for group in groups:
                self.add_queries(group)
        else:
            if not isinstance(diff, str):
                fix = "send less"
            elif splittable:
                files = format_count(len(self.paths), "file")
                fix = f"each part needs the other evidence and the names of {files}, so split the change"
            else:
                fix = 'give the question "parts: worst" or "parts: best"'
            size = f"about {evidence_size:,} tokens of evidence and {query_size:,} of question"
            self._refuse_queries(queries, f"{size}, {self.limit_description}", fix)

    def _add_parts(self, queries: Sequence[Query], evidence: JsonObject, diff: str) -> bool:
        """Plan a request per part of `diff`. Return False if the other evidence leaves no space for one."""
        limits, question = self.limits, queries[0].question
        paths = match_paths(question.paths, self.paths) if question.isolate and question.paths else self.paths
        template = _sort_evidence({"files": list(paths), **evidence, "diff": ""})
        overhead = TOKENS_PER_REQUEST + estimate_tokens(template) + max(map(_estimate_size, queries))
        available = limits.context_tokens - overhead
        part_tokens = min(limits.part_tokens, available * 9 // 10)  # JSON escapes lengthen a diff
        if part_tokens < MIN_PART_TOKENS:
            return False
        may_fit = estimate_tokens(diff) <= part_tokens * limits.part_count
        parts = list(_split_encoded_diff(diff, part_tokens, available)) if may_fit else []
        if not may_fit or len(parts) > limits.part_count:
            cause = f"the diff needs more than this engine's limit of {limits.part_count} parts"
            self._refuse_queries(queries, cause, "split the change, `exclude` generated files")
            return True
        for number, part in enumerate(parts, 1):
            name = f"{self.parent_part} {number}/{len(parts)}".lstrip()
            self._add_request(Request({**template, "diff": part}, queries, self.paths, name))
        return True

    def _add_request(self, request: Request) -> None:
        """Plan `request`, with its evidence repeated as often as its queries need to fit `total_tokens`."""
        available = self.limits.total_tokens - TOKENS_PER_REQUEST - estimate_tokens(request.evidence)
        batches: list[list[Query]] = [[]]
        used = 0
        for query in request.queries:
            size = _estimate_size(query)
            if batches[-1] and used + size > available:
                batches.append([])
                used = 0
            batches[-1].append(query)
            used += size
        self.plan.requests += [replace(request, queries=batch) for batch in batches]

    def _refuse_queries(self, queries: Sequence[Query], cause: str, fix: str) -> None:
        reason = f"too large: {cause}; {fix}, or have a person label it"
        self.plan.refused |= {query.key: reason for query in queries}


def _estimate_size(query: Query) -> int:
    return TOKENS_PER_QUESTION + estimate_tokens(query.payload)


def _sort_evidence(evidence: JsonObject) -> JsonObject:
    return Subject("", evidence).select_evidence(evidence)


def _can_split_diff(query: Query) -> bool:
    return bool(query.question.parts) and "diff" in query.evidence


def _split_encoded_diff(diff: str, part_tokens: int, max_encoded_tokens: int) -> Iterator[str]:
    """Yield the parts of `diff`. One whose JSON escapes take it past `max_encoded_tokens` is split again."""
    for part in split_diff(diff, part_tokens):
        if estimate_tokens([part]) <= max_encoded_tokens or part_tokens < 2 * MIN_PART_TOKENS:
            yield part
        else:
            yield from _split_encoded_diff(part, part_tokens // 2, max_encoded_tokens)


def _partition_queries(queries: Sequence[Query], evidence: JsonObject, limits: Limits) -> list[list[Query]]:
    """Return groups in which an oversized question or piece of evidence is apart from the other queries."""
    oversized_keys = {query.key for query in queries if _estimate_size(query) > limits.context_tokens // 2}
    largest_name = max(evidence, key=lambda name: estimate_tokens(evidence[name]), default="")
    groups: dict[object, list[Query]] = defaultdict(list)
    for query in queries:
        if oversized_keys:
            groups[query.key if query.key in oversized_keys else ""].append(query)
        else:
            groups[tuple(query.evidence) if largest_name in query.evidence else ()].append(query)
    return list(groups.values())
