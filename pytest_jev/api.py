"""The Python API: several claims about one text or object, in one request."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast
from weakref import WeakKeyDictionary

from pytest_jev.banks.answers import describe_result, format_distribution
from pytest_jev.core.errors import InputError, SourceLocation, suggest_name
from pytest_jev.core.findings import Finding, build_finding
from pytest_jev.core.questions import Question
from pytest_jev.core.serialization import JsonObject, JsonValue, compute_hash, format_line, format_value
from pytest_jev.core.subjects import Subject
from pytest_jev.core.thresholds import FakeAnswer
from pytest_jev.core.verdicts import Verdict, select_worst_result
from pytest_jev.engines.fake import AnswerFunction, FakeEngine
from pytest_jev.judging.masking import normalize_subject
from pytest_jev.judging.pipeline import Job, Judge, JudgeOptions
from pytest_jev.judging.records import JudgedSubject, build_entry
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project
from pytest_jev.parsers.rules import check_question_set, read_claim
from pytest_jev.parsers.yaml_nodes import create_node
from pytest_jev.reports.outcomes import explain_result
from pytest_jev.settings import EVIDENCE_LISTENERS, FAKE_ENGINE
from pytest_jev.sources.banks import complete_subject
from pytest_jev.storage.budget import Budget

if TYPE_CHECKING:
    from anyio import CapacityLimiter

__all__ = ["AsyncJev", "BlockedError", "Finding", "InputError", "Jev", "Judgement", "Verdict"]

# A yes-or-no question that should be answered yes, or a question's keys as in YAML.
type Claim = str | JsonObject
type _Path = str | os.PathLike[str]
type _Answers = JsonObject | AnswerFunction

THREADS_PER_CONNECTION = 2  # of `AsyncJev`, so that a request is queued whenever a connection becomes free
MAX_SHOWN_LINES = 20  # of each piece of evidence in a failure message
MAX_SHOWN_LINE_LENGTH = 400


class BlockedError(AssertionError):
    """A gating question failed, got no grade, or is held and blocks."""


class Judgement(Mapping[str, Finding]):
    """The findings by question. True only if something passed, and all that applies passed."""

    def __init__(self, judged: JudgedSubject) -> None:
        self._findings = {id: build_finding(results) for id, results in judged.results.items()}
        self.verdict = select_worst_result(map(select_worst_result, judged.results.values())).verdict

    def __getitem__(self, id: str) -> Finding:
        return self._findings[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PASS

    def __repr__(self) -> str:
        return f"Judgement({self._findings})"


class Jev:
    """The judge of the project at or above `root`, with its thresholds, labels, cache and log.

    `answers` selects the fake engine, and scripts it: a mapping from question id to answer, or a function of
    the question id and the evidence.
    """

    def __init__(
        self,
        root: _Path = ".",
        *,
        thresholds: _Path | None = None,
        answers: _Answers | None = None,
        locate: bool = True,
    ) -> None:
        layout, path = Layout.find_nearest(Path(root).resolve()), Path(thresholds) if thresholds else None
        project = Project(layout, path, "" if answers is None else FAKE_ENGINE)
        # Reports and label queues ignore the mode "script".
        options = JudgeOptions(
            "api" if answers is None else "script", locates=locate, locating_budget=Budget()
        )
        self._judge, self._name = Judge(project, options), "python"
        if isinstance(engine := self._judge.engine, FakeEngine) and answers is not None:
            if callable(answers):
                engine.answer_function = answers
            else:
                engine.script = [FakeAnswer(answer, id) for id, answer in answers.items()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def close(self) -> None:
        self._judge.close()

    def ask(self, subject: object, /, *ids: str, **claims: Claim) -> Judgement:
        """Judge a subject by the questions `ids` from the project's files, and by `claims`.

        A mapping's or a dataclass's fields are the evidence. Anything else is the evidence `text`.
        """
        return self.ask_many([subject], *ids, **claims)[0]

    def ask_many(self, subjects: Iterable[object], /, *ids: str, **claims: Claim) -> list[Judgement]:
        """As `ask` for each of `subjects`, concurrently. The judgements are in the order of `subjects`."""
        if isinstance(subjects, str | bytes | Mapping) or not isinstance(subjects, Iterable):
            raise InputError(
                f"subjects must be a list, not {type(subjects).__name__}; use `ask` for one subject"
            )
        return list(map(Judgement, self._judge_jobs(self._build_jobs(subjects, ids, claims))))

    def check(self, subject: object, /, *ids: str, **claims: Claim) -> Judgement:
        """As `ask`, but raises `BlockedError` where the gate would block."""
        __tracebackhide__ = True
        [job] = self._build_jobs([subject], ids, claims)
        [judged] = self._judge_jobs([replace(job, is_assertion=True)])
        if message := self._format_blocking_message(judged):
            raise BlockedError(message)
        return Judgement(judged)

    def _judge_jobs(self, jobs: Iterable[Job]) -> Iterable[JudgedSubject]:
        return self._judge.judge_jobs(jobs)

    def _format_blocking_message(self, judged: JudgedSubject) -> str:
        """Return each blocking result with its distribution, then the masked evidence that they read."""
        lines: list[str] = []
        evidence: dict[str, JsonValue] = {}
        for result in (result for results in judged.results.values() for result in results if result.blocks):
            lines.append(explain_result(build_entry(judged, result)))
            if distribution := format_distribution(describe_result(result)):
                lines.append(f"  distribution: {distribution}")
            if result.verdict is not Verdict.NO_GRADE:
                evidence |= result.query.evidence
        return "\n".join([*lines, *_format_evidence(evidence)])

    def _build_jobs(
        self, subjects: Iterable[object], ids: Sequence[str], claims: Mapping[str, Claim]
    ) -> Iterator[Job]:
        stored, inline = self._collect_questions(ids), [self._parse_claim(*each) for each in claims.items()]
        if not stored and not inline:
            raise InputError('there is nothing to ask; add a claim, as in polite="Is `text` polite?"')
        banks = sorted({question.bank for question in stored})
        for value in subjects:
            subject = normalize_subject(Subject(self._name, {"text": cast(JsonValue, value)}))
            if isinstance(fields := subject.evidence.get("text"), dict):
                subject = replace(subject, evidence=fields)
            if EVIDENCE_LISTENERS:
                EVIDENCE_LISTENERS[-1](subject.evidence)
            questions = [*(_bind_evidence(claim, subject) for claim in inline), *stored]
            check_question_set(questions)
            for bank in banks:
                subject = complete_subject(subject, self._judge.project, bank)
            yield Job(subject, questions)

    def _collect_questions(self, ids: Sequence[str]) -> list[Question]:
        """Return the project's questions `ids`, with their conditions and the members of composites."""
        known, pending_ids, questions = self._judge.rules.questions, list(ids), {}
        while pending_ids:
            if (id := pending_ids.pop()) not in known:
                fix = f'give a claim a name, as in name="...", or {suggest_name(id, known)}'
                raise InputError(f'there is no question "{id[:60]}"; {fix}')
            question = questions[id] = known[id]
            pending_ids += filter(None, [question.only_if, *question.weights])
        return list(questions.values())

    def _parse_claim(self, id: str, claim: Claim) -> Question:
        rules = self._judge.rules
        if id in rules.questions:
            raise InputError(
                f'"{id}" is also at {rules.questions[id].location}; pass it as "{id}", or rename it'
            )
        keys = {"type": "noul", **({"instructions": claim} if isinstance(claim, str) else claim)}
        return read_claim(id, create_node(keys, SourceLocation(f"<claim {id}>")), rules.thresholds.defaults)


class AsyncJev:
    """`Jev` for asyncio and Trio. Calls run in worker threads, and share one concurrency limit."""

    def __init__(
        self,
        root: _Path = ".",
        *,
        thresholds: _Path | None = None,
        answers: _Answers | None = None,
        locate: bool = True,
    ) -> None:
        self._jev = Jev(root, thresholds=thresholds, answers=answers, locate=locate)

    @cached_property
    def _limiters(self) -> WeakKeyDictionary[object, CapacityLimiter]:
        return WeakKeyDictionary()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Cancel the requests in flight. It does not wait for them."""
        self._jev.close()

    aclose = close  # for `contextlib.aclosing`

    async def ask(self, subject: object, /, *ids: str, **claims: Claim) -> Judgement:
        return await self._run_in_thread(partial(self._jev.ask, subject, *ids, **claims))

    async def ask_many(self, subjects: Iterable[object], /, *ids: str, **claims: Claim) -> list[Judgement]:
        return await self._run_in_thread(partial(self._jev.ask_many, subjects, *ids, **claims))

    async def check(self, subject: object, /, *ids: str, **claims: Claim) -> Judgement:
        __tracebackhide__ = True
        return await self._run_in_thread(partial(self._jev.check, subject, *ids, **claims))

    async def _run_in_thread[T](self, call: Callable[[], T]) -> T:
        import anyio.to_thread

        __tracebackhide__ = True
        # A limiter belongs to one event loop. anyio's default of 40 threads is below the concurrency limit.
        limiters = self._limiters
        if (token := anyio.lowlevel.current_token().native_token) not in limiters:
            limiters[token] = anyio.CapacityLimiter(
                self._jev._judge.engine.concurrency * THREADS_PER_CONNECTION
            )
        return await anyio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=limiters[token])


def _bind_evidence(claim: Question, subject: Subject) -> Question:
    """Return `claim`, set to read every field of `subject` if it names none."""
    names_path = claim.required_paths and subject.evidence.keys() != {"text"}
    if claim.required_evidence or names_path or claim.evidence_names & subject.evidence.keys():
        return claim
    return replace(claim, evidence=tuple(subject.evidence))


def _format_evidence(evidence: JsonObject) -> Iterator[str]:
    """Yield lines that never start with user text, which CI could take for a command."""
    for name, value in evidence.items():
        lines = format_value(value).splitlines()
        yield f"judged `{format_line(name, 80)}`:"
        yield from (f"  | {format_line(line, MAX_SHOWN_LINE_LENGTH)}" for line in lines[:MAX_SHOWN_LINES])
        if len(lines) > MAX_SHOWN_LINES:
            yield f"  and {len(lines) - MAX_SHOWN_LINES:,} more lines"


def compute_job_key(job: Job) -> str:
    """Return a hash that is equal for jobs with equal evidence and questions."""
    return compute_hash([job.subject.evidence, [repr(question) for question in job.questions]])
