import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_jev.core.locations import FlawLocation
from pytest_jev.core.records import LogRecord, ResultRecord
from pytest_jev.reports.comment import CommentContext, render_comment

BLOB_URL = "https://git.example/acme/shop/blob/abc"
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
FRAGMENTS = [
    *("@octocat", "#12", "!3", "~bug", "\n", "\r", "\u2028", " ", "/close", "`", "```", "|", "\\", "`a`"),
    *("<img src=x>", "<!--", "[a](b)", "https://a.example", "www.a.example", "*", "&#64;x", "../"),
    f"/jev pass other {'b' * 24} ok",
]


def create_record(row_count=1, mode="gate", **fields):
    location = FlawLocation("src/views.py", 41, ("-    require_admin(request)",), 0.02)
    defaults = {"question_id": "drops_check", "item": "", "verdict": "fail", "reason": "", "p": 0.02}
    defaults |= {"gate": True, "blocks": True, "locations": (location,)}
    rows = [
        ResultRecord(**defaults | {"evidence_hash": f"{index:024x}"} | fields) for index in range(row_count)
    ]
    return LogRecord(mode=mode, subject_id="pr-1", results=rows)


def render(*records, max_length=65_000):
    context = CommentContext(head_sha="abc", blob_url=BLOB_URL, diff_url=BLOB_URL, max_length=max_length)
    return render_comment(records, context)


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join))
@example("".join(FRAGMENTS))
def test_logged_text_cannot_become_markup_mention_or_command(text):
    location = FlawLocation(text, 1, (text, f"+{text}"), 0.1)
    fields = {"item": text, "reason": text, "help": text, "locations": (location,)}
    released = create_record(verdict="pass", labelled_by="x", **fields)
    body = render(create_record(21, **fields), create_record(question_id=text), released)
    commands = [line for line in body.splitlines() if line.lstrip().startswith("/")]
    assert all(re.fullmatch(r"/jev \w+ drops_check 0{22}[0-9a-f]{2} REASON", line) for line in commands)
    blocks = PARSER.parse(body)
    assert {block.info for block in blocks if block.type == "fence"} == {"diff", "text"}
    for token in (child for block in blocks for child in block.children or [block]):
        assert token.type not in ("image", "em_open", "s_open", "code_block")
        if token.type == "link_open":
            assert token.attrs["href"].startswith(BLOB_URL) and "/../" not in token.attrs["href"]
        elif token.type.startswith("html"):
            assert re.match(r"</?(details|sub)>", token.content)
        elif token.type == "text":
            assert not re.search(r"[@#!~]\w|/jev", token.content)


@pytest.mark.parametrize(("row_count", "max_length"), [(200, 65_000), (2000, 65_000), (200, 3000)])
def test_comment_fits_the_limit_and_accounts_for_every_finding(row_count, max_length):
    body = render(create_record(row_count), max_length=max_length)
    omitted = re.search(r"The job's log has ([\d,]+) more", body)
    omitted_count = int(omitted[1].replace(",", "")) if omitted else 0
    assert len(body) <= max_length
    assert body.count("/jev pass") + omitted_count == row_count
    assert bool(omitted) == ((row_count, max_length) != (200, 65_000))


def test_blocking_findings_come_first():
    advisory = create_record(question_id="advice", gate=False, blocks=False)
    body = render(advisory, create_record(verdict="held"))
    assert body.startswith("### Judged checks: 1 blocking finding, 1 non-blocking finding")
    assert body.index("**HELD**") < body.index("FAIL (advisory)")
    assert "FAIL (shadow)" in render(create_record(mode="shadow"))


def test_no_grade_is_a_finding_without_commands():
    body = render(create_record(verdict="no grade", p=None, reason="the engine timed out", locations=()))
    assert "**NO GRADE**" in body and "the engine timed out" in body and "/jev" not in body
