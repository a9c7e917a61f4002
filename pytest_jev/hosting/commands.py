"""Parses `/jev` commands in pull request comments, and verifies who wrote them."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from enum import Enum, StrEnum
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from pytest_jev.hosting.comments import MARKER
from pytest_jev.hosting.protocol import DELETED_USER, Comment, HostingClient, PullRequest, User

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_COMMENT_LENGTH = 65_536

_CANDIDATE = re.compile(r"\A\s*/jev(?!\S)|/jev\s+(?:pass|fail|waive)\b", re.IGNORECASE)
_COMMAND = re.compile(
    r"/jev\s+(?P<action>pass|fail|waive)\s+(?P<question>\S+)\s+(?P<hash>[0-9a-f]{24})(?:\s+(?P<reason>.+))?",
    re.IGNORECASE | re.ASCII,
)
_PREFIX = re.compile(r"\s*/jev(?!\S)", re.IGNORECASE)
_HTML_QUOTE_TAG = re.compile(
    r"<(/?)(?:blockquote|q|pre|code|samp|kbd|tt|del|s|strike)(?![\w-])", re.IGNORECASE
)


class Action(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    WAIVE = "waive"


class IgnoreReason(Enum):
    """Why a command has no effect. The value is the text to show, with the fix."""

    QUOTED = "it is in a quote; post it as plain text"
    IN_CODE = "it is in code; post it without backticks or indentation"
    IN_HTML = "it is in an HTML block; post it as plain text"
    NOT_AT_LINE_START = "it does not start a line; post it on a line of its own"
    MALFORMED = "expected `/jev pass|fail|waive QUESTION HASH REASON`, with the 24-digit evidence hash"
    MISSING_REASON = "it has no reason; post it again with a reason after the hash"
    TOO_LONG = f"the comment exceeds {MAX_COMMENT_LENGTH:,} characters; post the command in a shorter one"
    EDITED = "the comment was edited (on GitLab, also by a reaction or by resolving it); post a new comment"
    AUTHOR = "the pull request's author wrote it; another person with write access must post it"
    BOT = "a bot wrote it; a person with write access must post it"
    NO_WRITE_ACCESS = "the commenter has no write access to the repository; a person who has must post it"
    UNKNOWN_QUESTION = "the run has no question with that id; copy the command from the latest run"
    STALE_EVIDENCE = "the hash is not that of the current evidence; copy the command from the latest run"
    SUPERSEDED = "a later command for the same question and evidence replaces it"


class Command(Struct, frozen=True):
    action: Action
    question_id: str
    evidence_hash: str
    reason: str  # untrusted text
    text: str  # the line as written; untrusted text
    comment: Comment


class IgnoredCommand(Struct, frozen=True):
    text: str  # the line as written; untrusted text
    reason: IgnoreReason
    comment: Comment


class VerifiedCommands(Struct, frozen=True):
    accepted: tuple[Command, ...]  # at most one for each question and evidence hash
    ignored: tuple[IgnoredCommand, ...]


class Verifier:
    """Decides whose commands and approvals count. It looks each user up once, so create one for each run.

    A `HostingError` propagates: if the API fails, the caller gets no result and releases nothing.
    """

    def __init__(self, client: HostingClient) -> None:
        self._client = client
        self._account_errors: dict[int, IgnoreReason | None] = {DELETED_USER.id: IgnoreReason.NO_WRITE_ACCESS}

    def verify_commands(
        self,
        pull_request: PullRequest,
        comments: Iterable[Comment],
        evidence: Collection[tuple[str, str]] | None = None,
    ) -> VerifiedCommands:
        """Split the commands in `comments`, which belong to `pull_request`, into accepted and ignored.

        `evidence` holds the run's (question id, evidence hash) pairs. None accepts every pair.
        """
        accepted: dict[tuple[str, str], Command] = {}
        ignored = []
        for comment in sorted(comments, key=lambda comment: (comment.created_at, comment.id)):
            for command in parse_commands(comment):
                if isinstance(command, IgnoredCommand):
                    ignored.append(command)
                    continue
                key = (command.question_id, command.evidence_hash)
                reason = self._get_ignore_reason(command, pull_request, evidence)
                if reason is None and (earlier := accepted.pop(key, None)):
                    ignored.append(IgnoredCommand(earlier.text, IgnoreReason.SUPERSEDED, earlier.comment))
                if reason:
                    ignored.append(IgnoredCommand(command.text, reason, comment))
                else:
                    accepted[key] = command
        return VerifiedCommands(tuple(accepted.values()), tuple(ignored))

    def find_approver(self, pull_request: PullRequest, head_sha: str) -> User | None:
        """Return a person with write access, other than the author, who approved the judged `head_sha`."""
        approvers = self._client.list_approvers(pull_request.number, head_sha)
        return next((user for user in approvers if not self._get_user_error(user, pull_request)), None)

    def _get_ignore_reason(
        self, command: Command, pull_request: PullRequest, evidence: Collection[tuple[str, str]] | None
    ) -> IgnoreReason | None:
        # Anyone with write access can edit another person's comment, so an edited one releases nothing.
        # A fail still blocks: on GitLab, the author's reaction is enough to mark it as edited.
        if command.comment.is_edited and command.action is not Action.FAIL:
            return IgnoreReason.EDITED
        if evidence is not None and (command.question_id, command.evidence_hash) not in evidence:
            is_known = any(question_id == command.question_id for question_id, _ in evidence)
            return IgnoreReason.STALE_EVIDENCE if is_known else IgnoreReason.UNKNOWN_QUESTION
        return self._get_user_error(command.comment.author, pull_request)

    def _get_user_error(self, user: User, pull_request: PullRequest) -> IgnoreReason | None:
        if user.id == pull_request.author.id:
            return IgnoreReason.AUTHOR
        if user.id not in self._account_errors:
            self._account_errors[user.id] = self._look_up_account_error(user)
        return self._account_errors[user.id]

    def _look_up_account_error(self, user: User) -> IgnoreReason | None:
        if self._client.is_bot(user):
            return IgnoreReason.BOT
        return None if self._client.has_write_access(user) else IgnoreReason.NO_WRITE_ACCESS


def parse_commands(comment: Comment) -> list[Command | IgnoredCommand]:
    """Return the commands in `comment`, in order, checking only their syntax and Markdown context."""
    # The plugin's own comment lists commands for reviewers to copy.
    if comment.body.startswith(MARKER) or "/jev" not in comment.body.lower():
        return []
    if len(comment.body) > MAX_COMMENT_LENGTH:
        return [IgnoredCommand("/jev", IgnoreReason.TOO_LONG, comment)]
    commands: list[Command | IgnoredCommand] = []
    for line, context in _classify_lines(comment.body):
        text = line.strip()
        match = _COMMAND.fullmatch(text)
        if context:
            commands.append(IgnoredCommand(text, context, comment))
        elif match is None:
            commands.append(IgnoredCommand(text, IgnoreReason.MALFORMED, comment))
        elif match["reason"] in (None, "REASON"):  # the placeholder, copied and not replaced
            commands.append(IgnoredCommand(text, IgnoreReason.MISSING_REASON, comment))
        else:
            action, evidence_hash = Action(match["action"].lower()), match["hash"].lower()
            commands.append(Command(action, match["question"], evidence_hash, match["reason"], text, comment))
    return commands


@cache
def _create_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _classify_lines(body: str) -> Iterator[tuple[str, IgnoreReason | None]]:
    """Yield each line that looks like a command, with the context that invalidates it or None."""
    lines = re.split(r"\r\n?|\n", body.replace("\N{NO-BREAK SPACE}", " "))
    candidates = {index for index, line in enumerate(lines) if _CANDIDATE.search(line)}
    # Inline tokens have no line numbers, so a tag after each candidate's `/jev` carries its line's index
    # through the parser. The tag contains the body's hash, so the body cannot imitate it.
    tag = hashlib.sha256(body.encode(errors="replace")).hexdigest()
    tagged_lines = [
        re.sub(r"(?i)/jev", f"/jev{tag}{index}x", line, count=1) if index in candidates else line
        for index, line in enumerate(lines)
    ]
    contexts = _find_contexts(_create_parser().parse("\n".join(tagged_lines)), tag)
    quoted = _find_fenced_quote_lines(lines)
    for index in sorted(candidates):
        context = (
            IgnoreReason.QUOTED if index in quoted else contexts.get(index, IgnoreReason.NOT_AT_LINE_START)
        )
        if context is None and not _PREFIX.match(lines[index]):
            context = IgnoreReason.NOT_AT_LINE_START
        yield lines[index], context


def _find_contexts(tokens: Iterable[Token], tag: str) -> dict[int, IgnoreReason | None]:
    """Map the index of each tagged line to its context. Only text in a top-level paragraph has None."""
    contexts: dict[int, IgnoreReason | None] = {}
    open_blocks: list[str] = []
    html_depth = 0
    for block in tokens:
        if block.nesting == 1:
            open_blocks.append(block.tag)
        elif block.nesting == -1:
            open_blocks.pop()
        for token in block.children or [block]:
            is_html = token.type in ("html_block", "html_inline")
            context: IgnoreReason | None
            if "blockquote" in open_blocks:
                context = IgnoreReason.QUOTED
            elif token.type in ("fence", "code_block", "code_inline"):
                context = IgnoreReason.IN_CODE
            elif is_html or html_depth:
                context = IgnoreReason.IN_HTML
            elif token.type == "text" and token.level == 0 and open_blocks in (["p"], ["h1"], ["h2"]):
                context = None  # a paragraph above `---` is a heading
            else:
                context = IgnoreReason.NOT_AT_LINE_START
            contexts |= {int(index): context for index in re.findall(rf"{tag}(\d+)x", token.content)}
            if is_html:
                for slash in _HTML_QUOTE_TAG.findall(token.content):
                    html_depth = max(0, html_depth + (-1 if slash else 1))
    return contexts


def _find_fenced_quote_lines(lines: Iterable[str]) -> set[int]:
    """Return the indexes of the lines in GitLab's `>>>` multiline quotes, which CommonMark does not have."""
    indexes = set()
    fence_length = 0
    for index, line in enumerate(lines):
        fence = re.match(r" {0,3}(>{3,})\s*(\[!.*)?$", line)
        if fence and not fence_length:
            fence_length = len(fence[1])
        elif fence and not fence[2] and len(fence[1]) >= fence_length:
            fence_length = 0
        elif fence_length:
            indexes.add(index)
    return indexes
