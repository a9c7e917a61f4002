import json

import pytest

OLD = """<?xml version="1.0"?>
<testsuites><testsuite>
  <testcase classname="tests.test_cart" name="test_total" time="0.25"/>
  <testcase classname="tests.test_LLM" name="test_review[a]" time="1,200.5"><failure/></testcase>
  <testcase name="untimed"/>
</testsuite></testsuites>
"""


def test_checks_are_listed_slowest_first_with_totals(project):
    project.write("old.xml", OLD)
    assert project.cli("inventory", "old.xml", "./old.xml", "--judged", "*llm*[a]").output.splitlines() == [
        "  1200.500 s  judged         tests.test_LLM::test_review[a]",
        "     0.250 s  deterministic  tests.test_cart::test_total",
        "     0.000 s  deterministic  untimed",
        "total: 2 deterministic checks in 0.25 s, 1 judged check in 1,200.50 s",
    ]


def test_plugin_items_count_as_judged_before_and_after(project, server):
    project.branch().write("old.xml", OLD)
    fixture = 'def test_claim(jev):\n    jev.check("Hello", polite="Is `text` polite?")\n'
    project.write("test_it.py", f"def test_plain():\n    pass\n{fixture}")
    project.pytest("--jev", "--junitxml=new.xml")
    inventories = json.loads(project.cli("inventory", "old.xml", "--after", "new.xml", "--json").output)
    counts = {
        when: [total["checks"] for total in each["totals"].values()] for when, each in inventories.items()
    }
    assert counts == {"before": [3, 0], "after": [1, 3]}
    assert (
        "\nafter: 1 deterministic check in" in project.cli("inventory", "old.xml", "--after=new.xml").output
    )


@pytest.mark.parametrize(
    "content",
    [
        OLD.replace("\n", "\r\n").encode("utf-8-sig"),
        OLD.encode("utf-16"),
        OLD.replace("<testsuites>", '<testsuites xmlns="urn:example">').encode(),
        OLD.replace("<testsuites>", "").replace("</testsuites>", "").encode(),
    ],
    ids=["a BOM and CRLF", "UTF-16", "a namespace", "a bare suite"],
)
def test_junit_variants_give_same_list(project, content):
    project.write("old.xml", OLD)
    project.write("other.xml", content)
    assert project.cli("inventory", "other.xml").output == project.cli("inventory", "old.xml").output


@pytest.mark.parametrize(
    ("content", "args", "message"),
    [
        (OLD[:120], [], "old.xml:4: this is not an XML report"),
        ('<?xml version="1.0" encoding="nonesuch"?><a/>', [], "old.xml:1: this is not an XML report"),
        ("<coverage/>", [], "this is not a JUnit report"),
        (OLD.replace("0.25", "1,250"), [], 'test_total is "1,250"; write seconds as 1.5'),
        (OLD.replace("0.25", "1.200,5"), [], 'is "1.200,5"'),
        (OLD.replace("0.25", "nan"), [], 'is "nan"'),
        (OLD, ["--judged", "llm"], 'no check matches --judged "llm"'),
    ],
)
def test_invalid_report_is_reported(project, content, args, message):
    project.write("old.xml", content)
    completed = project.cli("inventory", "old.xml", *args)
    assert (completed.exit_code, message in completed.output) == (2, True), completed.output
