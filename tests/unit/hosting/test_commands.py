from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.hosting_server import Response

from pytest_jev.hosting.commands import Action, Command, IgnoreReason, Verifier, parse_commands
from pytest_jev.hosting.comments import MARKER
from pytest_jev.hosting.errors import OutageError
from pytest_jev.hosting.protocol import Comment, User

HASH = "0123456789abcdef01234567"
LINE = f"/jev pass has_tests {HASH} covered elsewhere"
EVIDENCE = {("has_tests", HASH)}


def parse_body(body):
    author, time = User(1, "reviewer"), datetime(2027, 1, 1, tzinfo=UTC)
    return parse_commands(
        Comment(
            id=1, pull_request_number=1, author=author, body=body, url="", created_at=time, is_edited=False
        )
    )


def verify_comments(client, evidence=EVIDENCE):
    return Verifier(client).verify_commands(client.get_pull_request(1), client.list_comments(1), evidence)


@pytest.mark.parametrize(
    "template",
    [
        "{}",
        "  {}  \r\n",
        "Checked it.\r\n{}\r\nThanks",
        "> quote\n\n{}",
        "```\ncode\n```\n{}",
        ">>>\nquote\n>>>\n\n{}",
        "<blockquote>quote</blockquote>\n\n{}",
        "See `code`\n{}\nand `more`",
        "{}\n---",
    ],
)
def test_command_in_plain_text_is_parsed(template):
    [command] = parse_body(template.format(LINE))
    assert (command.action, command.question_id) == (Action.PASS, "has_tests")
    assert (command.evidence_hash, command.reason) == (HASH, "covered elsewhere")


def test_fields_keep_markdown_characters_and_tolerate_case():
    body = f"/JEV Waive\N{NO-BREAK SPACE}_a_b_\t{HASH.upper()} see `x` *now*\n/jev fail b {HASH} fehlt für x"
    assert [
        (item.action, item.question_id, item.evidence_hash, item.reason) for item in parse_body(body)
    ] == [
        (Action.WAIVE, "_a_b_", HASH, "see `x` *now*"),
        (Action.FAIL, "b", HASH, "fehlt für x"),
    ]


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("> {}", "QUOTED"),
        ("> lazy continuation\n{}", "QUOTED"),
        (">>>\n\n{}\n\n>>>", "QUOTED"),
        (">>>>\n>>>\n\n{}\n\n>>>\n>>>>", "QUOTED"),
        ("```\n{}\n```", "IN_CODE"),
        ("````\n```\n{}", "IN_CODE"),
        ("~~~text\n\n{}\n~~~", "IN_CODE"),
        ("    {}", "IN_CODE"),
        ("`{}`", "IN_CODE"),
        ("`start\n{}\nend`", "IN_CODE"),
        ("<!--\n\n{}\n\n-->", "IN_HTML"),
        ("text <!--\n{}\n-->", "IN_HTML"),
        ("<pre>\n\n{}\n</pre>", "IN_HTML"),
        ("<blockquote>\n\n{}\n\n</blockquote>", "IN_HTML"),
        ("text <code>\n{}\n</code>", "IN_HTML"),
        ("Please post {}", "NOT_AT_LINE_START"),
        ("- {}", "NOT_AT_LINE_START"),
        ("# {}", "NOT_AT_LINE_START"),
        ("~~retracted\n{}~~", "NOT_AT_LINE_START"),
        ("[link](x '\n{}\n')", "NOT_AT_LINE_START"),
        ("![image\n{}](x)", "NOT_AT_LINE_START"),
        ("/jev", "MALFORMED"),
        (f"/jev approve has_tests {HASH} reason", "MALFORMED"),
        (f"/jev pass has_tests {HASH[:-1]} reason", "MALFORMED"),
        (f"/jev pass has_tests {HASH}0 reason", "MALFORMED"),
        (f"/jev pass has_tests {HASH}", "MISSING_REASON"),
        (f"/jev pass has_tests {HASH} REASON", "MISSING_REASON"),
        pytest.param("{}\n" + "x" * 65_536, "TOO_LONG", id="too-long"),
    ],
)
def test_command_is_ignored_with_reason(template, reason):
    assert [item.reason for item in parse_body(template.format(LINE))] == [IgnoreReason[reason]]


@pytest.mark.parametrize("body", ["Looks good", "see docs/jev and\n/jevons", f"{MARKER}\n\n{LINE}"])
def test_other_text_is_no_command(body):
    assert parse_body(body) == []


@given(st.lists(st.sampled_from([LINE, "", "```", "`", "> a", "- a", "<pre>", "-->", ">>>", "a|b", "-|-"])))
def test_quote_reply_never_contains_command(lines):
    assert len(parse_body("\n".join(lines))) == lines.count(LINE)
    quoted = parse_body("\n".join(f"> {line}" for line in lines))
    assert not any(isinstance(item, Command) for item in quoted)


def test_only_another_person_with_write_access_is_accepted(hosting_server, hosting_client):
    server = hosting_server
    state = server.open_pull_request()
    server.add_comment(state, server.reviewer, LINE)
    for account in (server.author, server.bot, server.reader, server.outsider, None):
        server.add_comment(state, account, LINE.replace("pass", "fail"))
    server.edit_comment(server.add_comment(state, server.maintainer, "Looks good"), LINE)
    server.add_comment(
        state, server.maintainer, f"{LINE.replace('has_tests', 'x')}\n{LINE.replace('0', 'f')}"
    )
    result = verify_comments(hosting_client)
    assert [(item.action, item.comment.author.login) for item in result.accepted] == [
        (Action.PASS, "reviewer")
    ]
    assert [item.reason.name for item in result.ignored] == [
        *("AUTHOR", "BOT", "NO_WRITE_ACCESS", "NO_WRITE_ACCESS", "NO_WRITE_ACCESS"),
        *("EDITED", "UNKNOWN_QUESTION", "STALE_EVIDENCE"),
    ]


def test_latest_command_wins_and_access_is_looked_up_once(hosting_server, hosting_client):
    state = hosting_server.open_pull_request()
    for action in ("pass", "waive", "fail"):
        hosting_server.add_comment(state, hosting_server.reviewer, LINE.replace("pass", action))
    result = verify_comments(hosting_client, evidence=None)
    assert [item.action for item in result.accepted] == [Action.FAIL]
    assert [item.reason for item in result.ignored] == [IgnoreReason.SUPERSEDED] * 2
    paths = [request.path for request in hosting_server.requests]
    assert len(paths) == len(set(paths))


def test_edited_fail_still_replaces_earlier_pass(hosting_server, hosting_client):
    server = hosting_server
    state = server.open_pull_request()
    server.add_comment(state, server.reviewer, LINE)
    comment = server.add_comment(state, server.maintainer, LINE.replace("pass", "fail"))
    server.edit_comment(comment, comment.body)
    result = verify_comments(hosting_client)
    assert [item.action for item in result.accepted] == [Action.FAIL]
    assert [item.reason for item in result.ignored] == [IgnoreReason.SUPERSEDED]


def test_outage_during_verification_accepts_nothing(hosting_server, hosting_client):
    hosting_server.add_comment(hosting_server.open_pull_request(), hosting_server.reviewer, LINE)
    hosting_server.queued_responses = [None, None, *[Response(503)] * 3]
    with pytest.raises(OutageError):
        verify_comments(hosting_client)


def test_approver_is_another_person_with_write_access(hosting_server, hosting_client):
    server = hosting_server
    state = server.open_pull_request()
    pull_request = hosting_client.get_pull_request(1)
    for account in (server.author, server.bot, server.reader, server.outsider):
        server.add_review(state, account)
    assert Verifier(hosting_client).find_approver(pull_request, state.head_sha) is None
    server.add_review(state, server.reviewer)
    assert Verifier(hosting_client).find_approver(pull_request, state.head_sha).login == "reviewer"
