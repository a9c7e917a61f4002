"""Applies a pull request's review to results: `/jev` commands, and approval of the change's own labels."""

import os
import threading
from collections.abc import Callable, Mapping
from copy import replace
from functools import cached_property, lru_cache

from pytest_jev.core.cases import Label, Waiver
from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_line
from pytest_jev.core.verdicts import Result, Verdict, apply_labels, apply_waivers
from pytest_jev.engines.factory import list_api_keys
from pytest_jev.hosting.commands import Action, Command, Verifier
from pytest_jev.hosting.errors import HostingError
from pytest_jev.hosting.factory import create_client
from pytest_jev.hosting.protocol import Comment, HostingClient, PullRequest
from pytest_jev.judging.label_index import LabelIndex
from pytest_jev.judging.label_key import KEY_FILE
from pytest_jev.judging.masking import Masker
from pytest_jev.parsers.project import Project
from pytest_jev.sources.base_cases import BaseCases, read_base_cases
from pytest_jev.sources.events import Event, get_event_name, read_event

type Results = dict[str, list[Result]]  # by question id

MAX_NOTES = 20
_FINDINGS = (Verdict.FAIL, Verdict.NO_GRADE, Verdict.HELD)  # from strictest


@lru_cache(maxsize=4)
def get_review(project: Project) -> Review | None:
    """Return the review of this CI run's pull request, or None if it has none. Sends no request."""
    env = os.environ
    try:
        event = read_event(env)
    except InputError:
        event = Event(get_event_name(env))
    is_review = event.is_pull_request or event.name in ("pull_request", "merge_group")
    return Review(project, event, env) if is_review else None


class Review:
    """The state of one run. It reads the API at most once, and only if a result is a finding."""

    def __init__(self, project: Project, event: Event, env: Mapping[str, str]) -> None:
        self._project, self._event, self._env = project, event, dict(env)
        self._token_variable = "JEV_GITLAB_TOKEN" if event.name == "merge_request" else "GITHUB_TOKEN"
        self.has_token = bool(env.get(self._token_variable))
        self._client: HostingClient | None = None
        self._comments: list[Comment] = []
        self._evidence: set[tuple[str, str]] = set()
        self._notes: dict[str, None] = {}
        self._api_error = ""
        self._lock = threading.Lock()  # `AsyncJev` finishes jobs in several threads

    def settle_results(self, results: Results, decide: Callable[[LabelIndex], Results]) -> Results:
        """Return one subject's final results.

        `results` are decided with the head's labels. `decide` computes them with other labels.
        """
        with self._lock:
            ordered = iter(self._settle_subject(results, decide))
        return {id: [next(ordered) for _ in group] for id, group in results.items()}

    def _settle_subject(self, results: Results, decide: Callable[[LabelIndex], Results]) -> list[Result]:
        flat = [result for group in results.values() for result in group]
        self._evidence.update((result.question.id, result.query.evidence_hash) for result in flat)
        if self._base:
            base_results = [result for group in decide(self._base_labels).values() for result in group]
            settled = [
                self._check_approval(*pair, self._base) for pair in zip(flat, base_results, strict=True)
            ]
        else:
            base_results = settled = flat
        if any(each.verdict in _FINDINGS and each.query.evidence_hash for each in (*settled, *base_results)):
            settled = list(map(self._apply_command, settled))
        return settled

    def list_notes(self) -> list[str]:
        """Return the API errors, and the reason for each ignored command."""
        notes = list(self._notes)
        if self._comments and self._connection and not self._api_error:
            pull_request, verifier = self._connection  # it has looked every commenter up already
            for command in verifier.verify_commands(pull_request, self._comments, self._evidence).ignored:
                notes.append(_describe_ignored(command.text, command.comment, command.reason.value))
        return notes[-MAX_NOTES:]

    def close(self) -> None:
        if self._client:
            self._client.close()

    @cached_property
    def _base(self) -> BaseCases | None:
        return read_base_cases(self._project, self._env, KEY_FILE)

    @cached_property
    def _base_labels(self) -> LabelIndex:
        assert self._base
        return LabelIndex(self._base.project)

    @cached_property
    def _connection(self) -> tuple[PullRequest, Verifier] | None:
        """None without a token, or after an error."""
        try:
            self._client = client = create_client(self._env)
            if client is None:
                self._notes[f"{self._token_variable} is not set, so /jev commands were not read"] = None
                return None
            number = self._event.number
            pull_request = client.get_pull_request(number) if number else client.find_current_pull_request()
            if pull_request is None:
                raise HostingError("no open pull request has this run's commit as its head; start a new run")
        except HostingError as error:
            self._record_error(error)
            return None
        return pull_request, Verifier(client)

    @cached_property
    def _commands(self) -> dict[tuple[str, str], Command]:
        if not (self._connection and self._client):
            return {}
        pull_request, verifier = self._connection
        try:
            self._comments = self._client.list_comments(pull_request.number)
            accepted = verifier.verify_commands(pull_request, self._comments).accepted
        except HostingError as error:
            self._record_error(error)
            return {}
        return {(command.question_id, command.evidence_hash): command for command in accepted}

    @cached_property
    def _approver(self) -> str:
        """The login of a person who approved the judged commit, or ""."""
        if not (self._connection and self._base):
            return ""
        pull_request, verifier = self._connection
        head_sha = self._event.head_sha or next(iter(self._base.head_shas), "")
        # A queued pull request leaves the queue when its head moves.
        is_merged_head = not self._event.head_sha and pull_request.head_sha in self._base.head_shas
        if self._event.name == "merge_group" or is_merged_head:
            head_sha = pull_request.head_sha
        try:
            approver = verifier.find_approver(pull_request, head_sha)
        except HostingError as error:
            self._record_error(error)
            return ""
        return approver.login if approver else ""

    def _record_error(self, error: HostingError) -> None:
        self._api_error = format_line(str(error))
        self._notes[f"the pull request cannot be read, so it releases nothing: {self._api_error}"] = None

    def _check_approval(self, head: Result, base: Result, cases: BaseCases) -> Result:
        """Return `head` if it is as strict as `base`, or if the change is approved. Else return `base`."""
        kind = "label" if head.label else "waiver" if head.waiver else "edit to the cases"
        if cases.has_other_key and not base.blocks and _may_hide_fail_label(base, cases.project):
            rule, kind = replace(base.rule, on_hold="block"), "label key"
            base = Result(base.query, rule, Verdict.HELD, p=base.p, answer=base.answer)
        if _rank_strictness(head) <= _rank_strictness(base):
            return head
        _ = self._commands  # first, so that an error here also withholds the approval
        if not self._api_error and self._approver:
            return _append_reason(head, f"approved by {self._approver}")
        fix = "have another person with write access approve the head commit"
        if cases.error:
            fix = f"the base cannot be read to tell its labels from the change's: {cases.error}"
        elif self._api_error:
            fix = "the approvals cannot be read"
        elif not self._connection:
            fix = f"pass {self._token_variable} to pytest, and {fix}"
        solo = "or, if you work alone, set `self_release: true` in the base branch's thresholds"
        return _append_reason(base, f"this change's own {kind} does not count yet: {fix}; {solo}")

    def _apply_command(self, result: Result) -> Result:
        command = self._commands.get((result.question.id, result.query.evidence_hash))
        if self._api_error and result.verdict is Verdict.HELD and result.rule.gate and not result.blocks:
            reason = f"held, and a reviewer's `/jev fail` cannot be ruled out: {self._api_error}"
            return Result(result.query, result.rule, Verdict.NO_GRADE, reason)
        if command is None or self._api_error:
            return result
        by, reason = command.comment.author.login, _mask_text(command.reason)
        if command.action is Action.WAIVE:
            settled = apply_waivers(result, [Waiver(command.question_id, reason, command.evidence_hash, by)])
            error = "an item with no grade cannot be waived" if settled.verdict is Verdict.NO_GRADE else ""
        elif command.action is Action.PASS and result.label and result.verdict is Verdict.FAIL:
            settled, error = result, "a committed label fails this evidence; post `/jev waive` instead"
        else:
            label = Label(command.question_id, command.action.value, reason=reason, by=by)
            settled, error = apply_labels(replace(result, waiver=None), [label]), ""
        if error:
            self._notes[_describe_ignored(command.text, command.comment, error)] = None
        return settled


def _rank_strictness(result: Result) -> int:
    if result.label and result.verdict is Verdict.FAIL:  # unlike the judge's fail, `/jev pass` cannot lift it
        return -1
    return _FINDINGS.index(result.verdict) if result.verdict in _FINDINGS else len(_FINDINGS)


def _may_hide_fail_label(result: Result, base: Project) -> bool:
    """Another label key changes the hash of evidence with a masked secret, so a label on it would lapse."""
    subject = result.query.subject
    if not (subject and subject.secret_hashes and result.query.evidence_hash):
        return False
    labels = (label for case in base.cases if case.subject.secret_hashes for label in case.labels)
    return any(label.question == result.question.id and label.verdict != "pass" for label in labels)


def _append_reason(result: Result, text: str) -> Result:
    reason = result.reason or (result.answer.reason if result.answer else "")
    return replace(result, reason=format_line(f"{reason}; {text}" if reason else text))


def _mask_text(text: str) -> str:
    return Masker(list_api_keys()).mask_output(text)


def _describe_ignored(text: str, comment: Comment, reason: str) -> str:
    return format_line(f'ignored "{format_line(_mask_text(text), 100)}" by {comment.author.login}: {reason}')
