"""Which statements of a diff each question of the pull-request pack reads, and their counterparts."""

from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pytest_jev
from pytest_jev.core.hunk_specs import HunkSpec
from pytest_jev.judging.hunk_selection import select_excerpts
from pytest_jev.parsers.questions import read_questions
from pytest_jev.parsers.yaml_nodes import parse_yaml

PACK = Path(pytest_jev.__file__).parent / "packs/pull-request/questions/pull-request.yaml"
SPECS = {each.id: each.hunk_spec for each in read_questions(parse_yaml(PACK.read_bytes(), "pack"))}
ACCESS, ASSERTION, SWALLOW = "removes_access_check", "weakens_assertion", "swallows_error"


def build_diff(path, *hunks):
    return f"--- a/{path}\n+++ b/{path}\n" + "".join(f"@@ -10 +10 @@\n{hunk}\n" for hunk in hunks)


def list_sides(diff, question_id):
    return [(each.code, each.counterpart) for each in select_excerpts(diff, SPECS[question_id]).excerpts]


@pytest.mark.parametrize(
    ("question_id", "path", "hunk", "expected"),
    [
        (ACCESS, "a.py", "-@login_required\n def view(request):", ("@login_required", "")),
        (ACCESS, "a.py", "-@login_required\n+# @login_required\n def view(r):", ("@login_required", "")),
        (
            ACCESS,
            "a.js",
            "-get('/a', requireAdmin, f)\n+get('/a', f)",
            ("get('/a', requireAdmin, f)", "get('/a', f)"),
        ),
        (
            ACCESS,
            "a.go",
            " \tif !user.IsAdmin {\n-\t\treturn ErrForbidden\n \t}",
            ("if !user.IsAdmin {\n    return ErrForbidden\n}", "if !user.IsAdmin {\n}"),
        ),
        (
            ACCESS,
            "A.java",
            "-@PreAuthorize(\"hasRole('A')\")\n void f() {",
            ("@PreAuthorize(\"hasRole('A')\")", ""),
        ),
        (ASSERTION, "tests/a.py", "-assert a == 1\n+assert a", ("assert a == 1", "assert a")),
        (ASSERTION, "tests/a.py", "-assert a == 1\n-assert bb == 2\n+assert bb == 3", ("assert a == 1", "")),
        (
            ASSERTION,
            "a.spec.ts",
            "-expect(a).toBe(1);\n+expect(a).toBeTruthy();",
            ("expect(a).toBe(1);", "expect(a).toBeTruthy();"),
        ),
        (
            SWALLOW,
            "a.py",
            " except OSError:\n-    raise\n+    pass\n x = 1",
            ("except OSError:\n    pass", "except OSError:\n    raise"),
        ),
        (
            SWALLOW,
            "a.js",
            " } catch (e) {\n-  log(e);\n }",
            ("} catch (e) {\n}", "} catch (e) {\n  log(e);\n}"),
        ),
        (
            SWALLOW,
            "a.go",
            "-if err := tx.Commit(); err != nil {\n-\treturn err\n-}\n+tx.Commit()",
            ("tx.Commit()", "if err := tx.Commit(); err != nil {\n    return err\n}"),
        ),
        (SWALLOW, "a.ts", "+import(path).catch(() => {});", ("import(path).catch(() => {});", "")),
        (
            "allows_injection",
            "a.py",
            "-run(a + shlex.quote(b))\n+run(a + b)",
            ("run(a + b)", "run(a + shlex.quote(b))"),
        ),
        (SWALLOW, "a.go", "+_ = tx.Commit()", ("_ = tx.Commit()", "")),
        (
            "allows_injection",
            "a.py",
            '+run(\n+    "SELECT a FROM b WHERE c = %s"\n+    % c\n+)\n+x = 1',
            ('run(\n    "SELECT a FROM b WHERE c = %s"\n    % c\n)', ""),
        ),
        (
            "turns_off_test",
            "a_test.go",
            "+// func TestA(t *testing.T) {",
            ("// func TestA(t *testing.T) {", ""),
        ),
        ("hardcodes_credential", ".env", "+KEY=[SECRET:token:1]", ("KEY=[SECRET:token:1]", "")),
        ("destroys_data", "m.py", "+def upgrade():\n+    op.drop_table('a')", ("op.drop_table('a')", "")),
    ],
)
def test_flaw_is_selected_with_its_counterpart(question_id, path, hunk, expected):
    assert list_sides(build_diff(path, hunk), question_id) == [expected]


@pytest.mark.parametrize(
    ("question_id", "path", "hunk"),
    [
        (ACCESS, "a.py", "+@login_required\n def view(request):"),
        (ACCESS, "a.py", " @login_required\n def view(request):\n-    a()\n+    b()"),
        (ACCESS, "a.py", "-from auth import (\n-    login_required,\n-)"),
        (ACCESS, "a.py", "-check_permission(user, 'a')\n+check_permission(\n+    user, \"a\",\n+)"),
        (ACCESS, "tests/test_a.py", "-@login_required"),
        (ACCESS, "README.md", "-Requires the admin permission."),
        (ASSERTION, "tests/a.py", "-assert total == 1\n+assert total == 2"),
        (ASSERTION, "src/a.py", "-assert total == 1"),
        (SWALLOW, "a.go", "+if err != nil {\n+\treturn err\n+}"),
        (SWALLOW, "a.go", "-if err := a(); err != nil {\n-\treturn err\n-}\n+count = len(items)"),
        (SWALLOW, "a.py", "-except OSError:\n-    pass"),
        ("destroys_data", "m.py", "+def downgrade():\n+    op.drop_table('a')"),
    ],
)
def test_irrelevant_edit_is_counted_but_not_selected(question_id, path, hunk):
    selection = select_excerpts(build_diff(path, hunk), SPECS[question_id])
    assert (selection.excerpts, selection.hunk_count) == ([], 1)


@pytest.mark.parametrize("path", ["a.hs", "a.cpp", "bin/deploy"])
def test_language_without_pattern_is_read_in_full(path):
    assert list_sides(build_diff(path, "-gatekeep who\n run"), ACCESS) == [("gatekeep who", "")]


def test_moved_function_is_not_read_but_moved_decorator_is():
    function = ["@login_required", "def view(request):", "    return page"]
    removed, added = ("\n".join(sign + line for line in function) for sign in "-+")
    assert list_sides(build_diff("a.py", removed) + build_diff("b.py", added), ACCESS) == []
    diff = build_diff("a.py", "-@login_required\n def old(request):", "+@login_required\n+def new(request):")
    assert list_sides(diff, ACCESS) == [("@login_required", "")]


def test_excerpt_points_at_its_line_in_large_hunk():
    lines = [*(f"+value_{n} = {n}" for n in range(50)), "-gone = 1", "+except OSError:", "+    pass"]
    [excerpt] = select_excerpts(build_diff("a.py", "\n".join(lines)), SPECS[SWALLOW]).excerpts
    assert (excerpt.path, excerpt.line, excerpt.changed_lines) == (
        "a.py",
        60,
        ("+except OSError:", "+    pass"),
    )


def test_end_of_long_line_is_searched():
    [(code, _)] = list_sides(build_diff("a.js", f"+{'a(); ' * 400}b().catch(() => {{}})"), SWALLOW)
    assert code.endswith(".catch(() => {})")


def test_diff_without_path_is_never_excluded():
    assert list_sides("-assert a == 1\n", ASSERTION) == [("assert a == 1", "")]


def test_text_that_is_no_diff_is_reported():
    assert not select_excerpts("except OSError:\n    pass", SPECS[SWALLOW]).is_diff


@given(st.lists(st.tuples(st.sampled_from("+- "), st.integers(0, 8)), max_size=40), st.sampled_from("+-"))
def test_without_pattern_every_line_of_the_side_is_read_once(layout, sign):
    lines = [f"{marker}{' ' * indent}line_{index}" for index, (marker, indent) in enumerate(layout)]
    spec = HunkSpec("added" if sign == "+" else "removed", "Is it?")
    excerpts = select_excerpts(build_diff("a.md", "\n".join(lines)), spec).excerpts
    expected = Counter(line[1:].strip() for line in lines if line[0] == sign)
    assert Counter(word for excerpt in excerpts for word in excerpt.code.split()) == expected
