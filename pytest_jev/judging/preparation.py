"""The steps of the pipeline that precede any request, and need neither an engine nor a project."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from msgspec import Struct

from pytest_jev.core.answers import Answer
from pytest_jev.core.queries import Query, QueryBuilder
from pytest_jev.core.questions import Question
from pytest_jev.core.subjects import Subject
from pytest_jev.core.thresholds import Rules
from pytest_jev.engines.protocol import Limits
from pytest_jev.judging.batching import Plan
from pytest_jev.judging.dispatcher import Exchange
from pytest_jev.judging.excerpt_requests import plan_with_excerpts, select_hunks
from pytest_jev.judging.hunk_selection import Selection
from pytest_jev.judging.masking import Masker, normalize_subject


class Job(Struct, frozen=True):
    subject: Subject
    questions: Sequence[Question]
    is_assertion: bool = False  # from `Jev.check`, which raises on a blocking result


class PreparedJob(Struct, frozen=True):
    job: Job  # with its subject masked
    queries: dict[str, list[Query]]  # by question id
    plan: Plan
    masker: Masker
    unmasked_queries: dict[str, Query]  # of code questions, by the key of the masked query
    selections: dict[str, Selection]  # of the queries that are answered excerpt by excerpt, by key
    pending: Pending = []  # one per repeat and request, once they are submitted
    code_answers: dict[str, Answer] = {}  # those that a worker has computed, by query key

    def __repr__(self) -> str:
        return f"PreparedJob({self.job!r})"  # a traceback must not show the unmasked evidence


type Pending = list[Future[list[Exchange]] | Exchange]


def prepare_job(
    job: Job, rules: Rules, limits: Limits, masker: Masker, hash_secret: Callable[[str], str] | None
) -> PreparedJob:
    """Mask the subject with the unused `masker`, build its queries and plan the requests."""
    subject = masker.mask_subject(job.subject, hash_secret)
    builder = QueryBuilder(subject)
    queries = {each.id: builder.build_queries(each) for each in job.questions if not each.weights}
    engine_queries = [
        query
        for id in sorted(queries)
        for query in queries[id]
        if query.question.needs_engine and query.payload
    ]
    selections = select_hunks(engine_queries, limits)
    plan = plan_with_excerpts(engine_queries, selections, subject.paths, limits, rules)
    unmasked_queries = _build_unmasked_queries(job, queries) if masker.found_secrets else {}
    return PreparedJob(
        Job(subject, job.questions, job.is_assertion), queries, plan, masker, unmasked_queries, selections
    )


def _build_unmasked_queries(job: Job, masked_queries: dict[str, list[Query]]) -> dict[str, Query]:
    """Return the queries of the code questions, which run locally and so may read secrets."""
    questions = [question for question in job.questions if question.type == "code"]
    if not questions:
        return {}
    builder = QueryBuilder(normalize_subject(job.subject))
    return {
        masked.key: unmasked
        for question in questions
        for masked, unmasked in zip(
            masked_queries[question.id], builder.build_queries(question), strict=False
        )
        if unmasked.evidence_hash
    }
