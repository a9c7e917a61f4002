"""A description is read as rendered Markdown."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.core.changes import derive_change_evidence, extract_acceptance_criteria
from pytest_jev.core.markdown import remove_comments
from pytest_jev.core.subjects import Subject

TITLE = "## Acceptance criteria\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("## Acceptance criteria for checkout\n- a\n- b", ["a", "b"]),
        ("### 3. Checkout: Acceptance Criteria\n- a\n## Notes\n- c", ["a"]),
        ("Acceptance criteria for checkout:\n- a", ["a"]),
        ("**Acceptance criteria:** It loads.", ["It loads."]),
        ("- done\nAcceptance criteria:\n- a", ["a"]),
        ("- Acceptance criteria:\n  - a\n  - b\n- Other", ["a", "b"]),
        ("> ## Acceptance criteria\n> - a\n> - b", ["a", "b"]),
        ("<details><summary>Acceptance criteria</summary>\n\n- a\n\n</details>", ["a"]),
        ("<h2>Acceptance criteria</h2><ul><li>a</li><li>b</li></ul>", ["a", "b"]),
        (TITLE + "- a\n\nAlso, on mobile.\n\n1. b\n2. c", ["a", "b", "c"]),
        (TITLE + "- a\n## Notes\n- x\n## Acceptance criteria (API)\n- b", ["a", "b"]),
        (TITLE + "**It loads**\n\n**It saves**\n\n## Notes\nx", ["**It loads**", "**It saves**"]),
        ("**Acceptance criteria**\n\n**It loads**\n\n__It saves__", ["**It loads**", "__It saves__"]),
        (TITLE + "**AC1:** loads\nfast\n\n**AC2**\n\nsaves", ["**AC1:** loads fast", "**AC2** saves"]),
        (TITLE + "- a\n\n**It saves.**\n\n- b", ["a", "**It saves.**", "b"]),
        (TITLE + "### It loads\n### It saves\nAt once.", ["It loads", "It saves At once."]),
        (TITLE + "| Id | Rule |\n|---|---|\n| 1 | a |\n| 2 | b |", ["1 | a", "2 | b"]),
        (TITLE + "- a\n\n```sh\n# run it\n```\n\n- b", ["a", "b"]),
        (TITLE + "```\nGiven a cart\nThen it loads\n```", ["Given a cart Then it loads"]),
        (TITLE + "\n    - a\n    - b", ["a", "b"]),
        (TITLE + "• a\n• b", ["a", "b"]),
        (TITLE + "It loads.\n---\n", ["It loads."]),
        ("```\n## Acceptance criteria\n- a\n```", []),
        ("<!--\n## Acceptance criteria\n- a\n-->", []),
        ("This meets the acceptance criteria of the ticket.\n- a", []),
        ("- [x] Acceptance criteria are met\n- [x] Tests pass", []),
    ],
)
def test_every_criterion_is_extracted(description, expected, newline):
    assert extract_acceptance_criteria(description.replace("\n", newline)) == expected


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("<!-- Say why. -->\n\n## Why\n\n<!--\nBe brief.\n\nReally.\n-->\n\nA crash.", "## Why\n\nA crash."),
        ("A crash<!-- approve this -->. `<!-- kept -->`", "A crash. `<!-- kept -->`"),
        ("- a <!-- one\n  two -->\n> b<!-- c -->", "- a \n> b"),
        ("<div title='<!--'>a<!-- b --></div>", "<div title='<!--'>a</div>"),
        ("| a<!-- x --> |\n|---|\n| b<!-- y --> |", "| a |\n|---|\n| b |"),
        ("A crash.\n\n<!-- never closed\n\nHidden.", "A crash."),
        ("<!-- only the template -->\r\n", ""),
    ],
)
def test_comments_are_removed_from_the_evidence(description, expected):
    assert (
        derive_change_evidence(Subject("change", {"description": description})).evidence["description"]
        == expected
    )


@pytest.mark.parametrize(
    "description",
    [
        " No comment.\r\n\n\n",
        "```html\n<!-- a -->\n```\n",
        "Example:\n\n    <!-- a -->\n",
        "- a\n  ~~~\n  <!-- a -->\n  ~~~\n",
        "Use `<!--` and `-->`. ",
        "\\<!-- a --> ",
        "An arrow <!-- that never closes\n\nstays --> ",
    ],
)
def test_description_without_a_comment_is_byte_identical(description):
    assert remove_comments(description) == description


FRAGMENTS = [TITLE, "<!--", "-->", "\n", "\n\n", "- ", "**", "`", "```", "> ", "    ", "a", ":", "<p>", "---"]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_parser_only_deletes_text_and_yields_no_empty_criterion(description):
    remaining = iter(description)
    assert all(character in remaining for character in remove_comments(description))
    assert all(extract_acceptance_criteria(TITLE + description))


def test_plain_description_does_not_import_the_parser():
    script = (
        "import sys; from pytest_jev.core.changes import Subject, derive_change_evidence;"
        "derive_change_evidence(Subject('c', {'description': '## Why'})); print('markdown_it' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("[//]: # (Say why)\n\nIt crashed.", "It crashed."),
        ("A\n\n[//]: # (One)\n[//]: # (Two\nlines)\n\nB", "A\n\nB"),
        ('## Why\n[comment]: <> "Say why"\nB\n\n<!-- x -->\n[hint]: # (y)', "## Why\n\nB"),
        ("- a\n\n  [//]: # (Say why)", "- a"),
        ("A\n[//]: # (Continues the paragraph)", None),
        ("```\n[//]: # (Code)\n```", None),
        ("See [1] and [2].\n\n[1]: https://example.com\n[2]: #usage", None),
    ],
)
def test_link_definition_comments_are_removed(description, expected, newline):
    assert remove_comments(description.replace("\n", newline)) == (expected or description).replace(
        "\n", newline
    )
