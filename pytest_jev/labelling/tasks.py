"""One query for a person to label, presented without the model's answer."""

from collections.abc import Iterable, Iterator, Sequence
from copy import replace

from msgspec import Struct

from pytest_jev.core.cases import Label, Origin
from pytest_jev.core.queries import Query, QueryBuilder
from pytest_jev.core.questions import Question
from pytest_jev.core.serialization import format_json, format_line, format_value
from pytest_jev.core.subjects import Subject
from pytest_jev.judging.label_index import build_label_queries, prepare_subject
from pytest_jev.parsers.project import Project


class Choice(Struct, frozen=True):
    text: str
    verdict: str
    answer: str = ""


VERDICT_CHOICES = (Choice("pass", "pass"), Choice("fail", "fail"))


class Task(Struct, frozen=True):
    subject: Subject
    query: Query
    log_id: str = ""
    repeat: bool = False
    suggestion: Label | None = None
    origin: str = ""  # of the queue
    repeated_origin: str = ""  # of the label that this task repeats
    locations: Sequence[str] = ()  # `path:line` of the changes to read first

    @property
    def key(self) -> tuple[str, str]:
        return self.query.question.id, self.query.evidence_hash

    @property
    def wording(self) -> str:
        """The question's text. Under `for_each`, it includes the element and its note."""
        query = self.query
        return format_line(query.payload["instructions"]) if query.item else query.question.text

    @property
    def evidence(self) -> dict[str, str]:
        return {
            name: format_json(value) if isinstance(value, dict | list) else format_value(value)
            for name, value in self.query.evidence.items()
        }

    @property
    def choices(self) -> list[Choice]:
        """The question's own options, so that the labeller need not map "yes" to a verdict."""
        query = self.query
        if query.question.type in ("composite", "review"):
            return list(VERDICT_CHOICES)
        return [
            Choice(self._describe_option(option), "pass" if option in query.acceptable else "fail", option)
            for option in query.options
        ]

    def get_default_reason(self, verdict: str) -> str:
        """Return the reason that saves `verdict` with one key, or "" if the labeller must type one."""
        if self.origin == Origin.BACKTEST:
            suffix = f" at {', '.join(self.locations)}" if self.locations else ""
            return f"Backtest review: {'sound' if verdict == 'pass' else 'flawed'}{suffix}."
        return "Random audit: sound." if self.origin == Origin.AUDIT and verdict == "pass" else ""

    def create_label(self, choice: Choice, reason: str, by: str) -> Label:
        query = self.query
        origin = self.repeated_origin if self.repeat else self.origin
        label = Label(query.question.id, choice.verdict, choice.answer, reason, by, item=query.item)
        return replace(
            label, evidence_hash=query.evidence_hash, log_id=self.log_id, repeat=self.repeat, origin=origin
        )

    def _describe_option(self, option: str) -> str:
        question, criteria = self.query.question, self.query.payload.get("criteria")
        if question.type == "score" and isinstance(criteria, Sequence):
            return format_line(criteria[int(option)])
        name, meaning = question.format_option(option), isinstance(criteria, dict) and criteria.get(option)
        return format_line(f"{name}: {format_value(meaning)}" if meaning else name)


def build_tasks(
    project: Project, subject: Subject, questions: Iterable[Question], log_id: str = "", origin: str = ""
) -> Iterator[Task]:
    """Yield a task for each query that applies to `subject` and has an expected answer."""
    builders: dict[str, QueryBuilder] = {}
    for question in questions:
        if question.expect is None:
            continue
        if question.bank not in builders:
            builders[question.bank] = QueryBuilder(prepare_subject(subject, project, question.bank))
        builder = builders[question.bank]
        for query in build_label_queries(builder, question, project.rules):
            if query.evidence_hash and not (query.is_proposal or query.is_supplied):
                yield Task(builder.subject, query, log_id, origin=origin)
