import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev import checks


def build_diff(*lines, path="app.py"):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n" + "".join(f"{line}\n" for line in lines)


@pytest.mark.parametrize(
    ("options", "counts", "expected"),
    [
        (["a", "b", "c", "d"], 4, True),
        ({"A": 0, "B": 1, "C": 2, "D": 3, "E": 4}, [4, 5], True),
        (["a", "b", "c"], [4, 5], False),
        ({"A": "a", "B": "b", "C": " ", "D": None}, 4, False),
        (list(range(30)), 26, False),
    ],
)
def test_option_count_ignores_blank_options(options, counts, expected):
    assert checks.has_option_count({"options": options}, counts=counts) is expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["New  York", " New York"], True),
        ([12, "12"], True),
        (["Co", "CO"], False),
        (["-1", "1"], False),
        (["a", "", ""], False),
    ],
)
def test_options_differing_only_in_spacing_are_repeats(options, expected):
    assert checks.repeats_option({"options": options}) is expected


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("B", True),
        (" b", True),
        (["A", "B"], True),
        ("C", False),
        (["A", "D"], False),
        ([], False),
        (None, False),
    ],
)
def test_key_must_name_non_blank_option(key, expected):
    assert checks.key_is_option({"options": ["yes", "no", ""], "answer": key}) is expected


def test_field_names_are_configurable():
    assert checks.key_is_option({"choices": {"x": 1, "y": 2}, "right": "y"}, key="right", field="choices")


@pytest.mark.parametrize(
    ("evidence", "words", "expected"),
    [
        ({"options": {"D": "All of\nthe above."}}, ["all of the above"], True),
        ({"body": "It is obviously so"}, "obviously", True),
        ({"body": "Written in C++."}, ["c++"], True),
        ({"body": "A classic"}, ["class"], False),
        ({"body": None}, ["null", "none"], False),
        ({"body": "text"}, ["body"], False),
    ],
)
def test_words_match_whole_and_case_insensitively(evidence, words, expected):
    assert checks.contains_words(evidence, words=words) is expected


def test_pattern_is_searched_in_all_evidence():
    evidence = {"title": "fix: a crash", "files": ["src/app.py"]}
    assert checks.contains_pattern(evidence, pattern=r"^src/")
    assert not checks.contains_pattern(evidence, pattern=r"^feat: ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_diff("+breakpoint()"), True),
        (build_diff("+breakpoint()").replace("\n", "\r\n"), True),
        (build_diff("-breakpoint()", " breakpoint()"), False),
        (build_diff("+pass", path="breakpoint()"), False),
        ("", False),
    ],
)
def test_only_added_lines_are_searched(text, expected):
    assert checks.adds_line({"diff": text}, pattern=r"breakpoint\(\)$") is expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("1450 came, paying 2.50.", False),
        ("1. People came\n2. They paid", False),
        ("1,540 came.", True),
        ("450 came.", True),
        ("They paid 25.", True),
        ("Ticket 12345678901234567891.", True),
    ],
)
def test_every_number_must_be_in_the_source(body, expected):
    source = "1,450 visitors paid 2.5 each. The last ticket was 12345678901234567890."
    assert checks.has_unsourced_number({"body": body, "source": source}) is expected


@pytest.mark.parametrize(
    ("lines", "description", "expected"),
    [
        (["-assert len(rows) == 12", "+assert len(rows) == 11"], "Faster.", True),
        (["-assert len(rows) == 12", "+assert len(rows) == 11"], "There are now 11.", False),
        (["-assert len(rows) == 12", "+assert len(rows) == 11"], "See 110.", True),
        (["-MAX_RETRIES = 3", "+    MAX_RETRIES = 30"], "", True),
        (["-expect(pageCount).toBe(2);", "+expect(pageCount).toBe(3);"], "", True),
        (["-limit = 1_000", "+limit = 2_000"], "Allows 2,000.", False),
        (["-limit = 1000", "+limit = 1_000"], "", False),
        (["-size(1)", "-size(2)", "+size(2)", "+size(1)"], "", False),
        (["+MAX_RETRIES = 30"], "", False),
        (["-account = 3", "+account = 4"], "", False),
        (["-min_version = 1.2.3", "+min_version = 1.2.4"], "", False),
        (["-max_date = 2026-01-01", "+max_date = 2027-02-02"], "", False),
    ],
)
def test_changed_count_must_be_stated_by_author(lines, description, expected):
    assert checks.moves_count({"description": description, "diff": build_diff(*lines)}) is expected


def test_counts_are_matched_per_file():
    assert not checks.moves_count(
        {"diff": build_diff("-size = 1") + build_diff("+size = 2", path="other.py")}
    )


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (['+if a.strftime("%d/%m/%Y") < b.strftime("%d/%m/%Y"):  # due'], True),
        (['+    return now.strftime("%Y-%d-%m") >= text'], True),
        (['+late = now.strftime("%Y %b %d") > text'], True),
        (['+late = now.strftime("%I:%M") > text'], True),
        (['+late = now.strftime("%Y-%-m-%-d") > text'], True),
        ([' self.day = now.strftime("%m/%d/%y")', "+while self.day <= end:"], True),
        (['+if a.strftime("%Y-%m-%d %H:%M") < b.strftime("%F %T"):'], False),
        (['+if a.strftime("%d/%m/%Y") == text:'], False),
        (['+day = now.strftime("%d/%m/%Y")', "+day = now.date()", "+if day < end:"], False),
        (['-if a.strftime("%d/%m/%Y") < text:', "+if a < b:"], False),
        ([' if a.strftime("%d/%m/%Y") < text:', "+    pass"], False),
        (['+# a.strftime("%d/%m/%Y") < text'], False),
        (['+if a < b: print(a.strftime("%d/%m/%Y"))'], False),
    ],
)
def test_text_date_comparison_requires_sortable_format(lines, expected):
    assert checks.misorders_dates({"diff": build_diff(*lines)}) is expected


@given(st.lists(st.text("+- 019.,_-()<=:\\\"'\0é٣", max_size=20)))
def test_no_op_diff_triggers_no_check(texts):
    evidence = {"diff": build_diff(*(f"{sign}len strftime {text}" for sign in "-+" for text in texts))}
    assert not checks.moves_count(evidence)
    assert not checks.misorders_dates(evidence)


@pytest.mark.parametrize(
    ("call", "args", "cause"),
    [
        ("repeats_option", {}, "`options` is a single value"),
        ("contains_words", {"words": []}, "`words` is empty"),
        ("key_is_option", {"field": "choices"}, "name `choices` in the question"),
    ],
)
def test_invalid_input_gives_no_grade(project, call, args, cause):
    question = {
        "type": "code",
        "instructions": "`options`?",
        "call": f"pytest_jev.checks:{call}",
        "args": args,
    }
    project.write("questions/items.yaml", {"subjects": "item.yaml", "questions": {"check": question}})
    project.write("item.yaml", {"options": "a, b, c"})
    result = project.pytest("-m", "jev")
    assert result.ret == 11
    assert cause in result.stdout.str()
