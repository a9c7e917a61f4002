"""Fetches the logs of earlier CI runs, and stores the accepted `/jev` commands as labels and waivers."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct, field

from pytest_jev.core.cases import Label
from pytest_jev.core.change_identity import get_request_id
from pytest_jev.core.errors import InputError
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.core.records import JUDGING_MODES
from pytest_jev.core.thresholds import WEAKENED
from pytest_jev.hosting.commands import Action, Command, Verifier, parse_commands
from pytest_jev.hosting.errors import ArtifactError, ArtifactExpiredError
from pytest_jev.hosting.protocol import Artifact, HostingClient, PullRequest
from pytest_jev.judging.label_index import build_label_queries, prepare_subject
from pytest_jev.judging.wordings import Wordings
from pytest_jev.labelling.case_writer import save_label, save_waiver
from pytest_jev.labelling.downloads import download_logs, is_log_artifact
from pytest_jev.labelling.logs import LoggedResult, iterate_logged_results
from pytest_jev.labelling.lookup import Target, find_question, find_target
from pytest_jev.parsers.project import Project
from pytest_jev.storage.filesystem import create_ignored_directory, write_file


class Synchronizer(Struct):
    """Each step stores its results as it goes, so a run that an API error stops can be repeated."""

    project: Project
    client: HostingClient
    since: datetime
    log_count: int = 0  # new files
    expired_count: int = 0
    fork_count: int = 0  # skipped artifacts
    warnings: list[str] = field(default_factory=list)

    def fetch_commands(self) -> list[tuple[PullRequest, Command]]:
        """Return the accepted commands of each pull request that has had a command since `since`."""
        verifier, commands = Verifier(self.client), []
        recent = self.client.iter_repository_comments(self.since)
        for number in sorted({comment.pull_request_number for comment in recent if parse_commands(comment)}):
            pull_request = self.client.get_pull_request(number)
            verified = verifier.verify_commands(pull_request, self.client.list_comments(number))
            commands += [(pull_request, command) for command in verified.accepted]
        return commands

    def fetch_logs(self, patterns: tuple[str, ...], reviewed: Sequence[PullRequest]) -> None:
        """Download the new log artifacts. A fork's is used only if it is of a merged one of `reviewed`."""
        store = self.project.layout.store
        create_ignored_directory(store)
        index_path = store / "synced-artifacts"
        known_ids = set(index_path.read_text("utf-8").split()) if index_path.exists() else set()
        merged_forks = {each.number for each in reviewed if each.is_fork and each.merged_at}
        trusted_shas = {commit.sha for number in merged_forks for commit in self.client.list_commits(number)}
        artifacts = [
            each for each in self.client.iter_artifacts("", self.since) if is_log_artifact(each, patterns)
        ]
        for artifact in sorted(artifacts, key=lambda artifact: artifact.created_at, reverse=True):
            if str(artifact.id) in known_ids:
                continue
            if artifact.is_fork and artifact.head_sha not in trusted_shas:
                self.fork_count += 1
            elif self._store_logs(artifact):
                with index_path.open("a", encoding="utf-8") as file:
                    file.write(f"{artifact.id}\n")

    def save_commands(self, commands: Sequence[tuple[PullRequest, Command]]) -> Iterator[Path]:
        """Store each command whose evidence is known, and yield the files that it creates or extends."""
        keys = {(command.question_id, command.evidence_hash) for _, command in commands}
        matches: dict[tuple[str, str], list[LoggedResult]] = {key: [] for key in keys}
        for logged in iterate_logged_results(self.project.layout, ()) if keys else ():
            key = logged.row.question_id, logged.row.evidence_hash
            if key in keys and logged.record.mode in JUDGING_MODES:
                matches[key].append(logged)
        sizes = {path: path.stat().st_size for path in self.project.layout.cases.rglob("*.yaml")}
        for pull_request, command in commands:
            try:
                if command.comment.is_edited:
                    raise InputError("the comment was edited, so its writer is uncertain; post it again")
                target = self._find_target(
                    pull_request, command, matches[command.question_id, command.evidence_hash]
                )
                path = self._save_command(command, target)
            except InputError as error:
                self.warnings.append(f"skipped {command.comment.url}: {error}")
                continue
            if sizes.get(path) != (size := path.stat().st_size):
                sizes[path] = size
                yield path

    def _store_logs(self, artifact: Artifact) -> bool:
        try:
            logs = download_logs(self.client, artifact)
        except ArtifactExpiredError:
            self.expired_count += 1
            return False
        except ArtifactError as error:
            self.warnings.append(str(error))
            return False
        for log in logs:
            if not (path := self.project.layout.store / "log" / log.name).exists():
                write_file(path, log.content, durable=False)
                self.log_count += 1
        return True

    def _find_target(
        self, pull_request: PullRequest, command: Command, matches: list[LoggedResult]
    ) -> Target:
        question = find_question(self.project, command.question_id)
        for logged in sorted(matches, key=lambda logged: (not logged.record.evidence, logged.record.time)):
            record = logged.record
            is_own = record.bank or get_request_id(record.subject_id).endswith(f"-{pull_request.number}")
            if is_own and self._has_consistent_evidence(logged):
                return Target.from_log(logged)
        if question and question.bank:  # the record may still be in the working tree
            target = find_target(self.project, (), question.id, command.evidence_hash, "")
            if target.subject.evidence and not matches:
                return target
        raise InputError(
            f"no fetched log of pull request {pull_request.number} has that evidence; "
            "its artifact has expired, is older than --days, or is from a fork that is not merged"
        )

    def _has_consistent_evidence(self, logged: LoggedResult) -> bool:
        """The hash is all that the reviewer vouched for, so an artifact must not attach other evidence."""
        row, rules = logged.row, self.project.rules
        question = find_question(self.project, row.question_id)
        if not logged.record.evidence or question is None:
            return True  # the label will store only the hash, or is for no question here
        is_worded = question.id != WEAKENED and row.fingerprint  # a label without one is for any wording
        if is_worded and not Wordings(self.project).is_equivalent(row.fingerprint, question):
            return True  # the label is for another wording, so it is not used
        subject = (
            logged.subject
            if question.id == WEAKENED
            else prepare_subject(logged.subject, self.project, question.bank)
        )
        queries = build_label_queries(QueryBuilder(subject), question, rules)
        return any(query.evidence_hash == row.evidence_hash for query in queries)

    def _save_command(self, command: Command, target: Target) -> Path:
        by, date = command.comment.author.login, command.comment.created_at.date().isoformat()
        if command.action is Action.WAIVE:
            waiver = target.create_waiver(command.question_id, command.reason, by, date)
            return save_waiver(self.project, target.subject, waiver)
        label = Label(command.question_id, command.action.value, reason=command.reason, by=by, date=date)
        return save_label(self.project, target.subject, target.bind_label(label))
