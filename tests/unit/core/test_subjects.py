"""Brackets in a pattern are a character class, and also the literal name of a directory."""

import pytest

from pytest_jev.core.subjects import match_paths


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("app/[order]/**", "app/[order]/page.ts"),
        ("app/[order]/*.[jt]s", "app/[order]/page.ts"),
        ("app/[user-id]/**", "app/[user-id]/page.ts"),
        ("**/[[...slug]]/**", "app/[[...slug]]/page.ts"),
        ("app/(shop)/[a]/[...b].ts", "app/(shop)/[a]/[...b].ts"),
        ("app/" + "[a]/" * 20, "app/" + "[a]/" * 20 + "page.ts"),
        (r"app/\[order\]/**", "app/[order]/page.ts"),
        ("*.[ch]", "src/main.c"),
    ],
)
def test_pattern_matches_its_literal_directory(pattern, path):
    assert match_paths((pattern,), [path, "app/other/page.ts"]) == [path]
    assert match_paths(("**", f"!{pattern}"), [path, "app/other/page.ts"]) == ["app/other/page.ts"]


@pytest.mark.filterwarnings("error")
def test_double_brackets_match_literally_without_regex_warning():
    assert match_paths(("routes/[[lang]]/**",), ["routes/[[lang]]/a.ts"]) == ["routes/[[lang]]/a.ts"]
