"""Detects thresholds that were calibrated for another model or another wording."""

from pytest_jev.core.errors import InputError
from pytest_jev.core.questions import Question
from pytest_jev.core.thresholds import is_alias
from pytest_jev.core.verdicts import Result, Verdict
from pytest_jev.engines.protocol import Engine
from pytest_jev.parsers.project import Project

_FIX = "run `pytest --jev-calibrate` and adopt its proposal"


class StalenessChecker:
    def __init__(self, project: Project, engine: Engine) -> None:
        self._project, self._engine = project, engine
        self._reasons: dict[str, str] = {}

    def check_result(self, result: Result) -> Result:
        """Return `result`, or a no grade if the thresholds of its question are stale."""
        if result.p is None or not (reason := self.get_stale_reason(result.question)):
            return result
        return Result(result.query, result.rule, Verdict.NO_GRADE, reason)

    def get_stale_reason(self, question: Question) -> str:
        """Return the reason that the thresholds of `question` are stale, or the empty string."""
        if question.id not in self._reasons:
            self._reasons[question.id] = self._find_stale_reason(question)
        return self._reasons[question.id]

    def _find_stale_reason(self, question: Question) -> str:
        rules, engine = self._project.rules, self._engine
        rule = rules.get_rule(question)
        if rule.gate and question.type != "code" and is_alias(engine.model):
            return f"{engine.model} is an alias, so it cannot gate; pin a version such as jev-1.13.0"
        if not rule.run:
            return ""
        try:
            run = self._project.runs.load_header(rule.run)
        except InputError as error:
            return f"stale thresholds: {error}"
        if question.type != "code" and (run.engine, run.model) != (engine.name, engine.model):
            return f"stale thresholds: run {rule.run} calibrated {run.model}, not {engine.model}; {_FIX}"
        if run.get_fingerprint(question.id) != rules.compute_fingerprint(question):
            return f"stale thresholds: the question has changed since run {rule.run}; {_FIX}"
        return ""
