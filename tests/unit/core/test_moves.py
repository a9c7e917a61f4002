"""A definition that moves between parts of a split diff is a move; anything less is still a deletion."""

import textwrap

import pytest

from pytest_jev.core.diffs import split_diff

FUNCTION = "@login_required\ndef delete(user):\n    require_admin(user)\n\n    return purge()\n"
PADDING = "".join(f"value_{number} = {number}\n" for number in range(60))


def format_file(path, sign, text):
    lines = "".join(sign + line for line in text.splitlines(keepends=True))
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n{lines}"


def split_move(removed, added, target="z.py", extra=""):
    diff = format_file("a.py", "-", removed) + extra + format_file("m.py", "+", PADDING)
    parts = split_diff(diff + format_file(target, "+", added), 150)
    assert len(parts) > 2
    return "".join(parts)


def list_removed_checks(text):
    return [line for line in text.split("\n") if line.startswith("-") and "require" in line]


@pytest.mark.parametrize(
    "definition",
    [
        FUNCTION,
        "@permission(\n    require='admin',\n)\nasync def delete(\n    user,\n):\n    purge()\n",
        "class View:\n    def get(self):\n        require_admin(self)\n",
        "export const remove = async (user) => {\n  requireAdmin(user);\n};\n",
        "func (s *Server) Delete(u User) error {\n\treturn requireAdmin(u)\n}\n",
        "[Authorize]\npublic void Delete(User user)\n{\n    requireAdmin(user);\n}\n",
        "int remove_all(user_t *user) {\n    require_admin(user);\n}\n",
    ],
)
@pytest.mark.parametrize("indent", ["", "    "])
def test_moved_definition_is_not_shown_as_removed(definition, indent):
    text = split_move(definition, "import os\n" + textwrap.indent(definition, indent))
    assert list_removed_checks(text) == []
    assert text.count("moved unchanged to z.py") == text.count("moved unchanged from a.py") == 1
    assert all(f"+{indent}{line}\n" in text for line in definition.splitlines() if line)


@pytest.mark.parametrize(
    ("removed", "added", "target"),
    [
        (FUNCTION, FUNCTION.replace("    require_admin(user)\n", ""), "z.py"),
        (FUNCTION, FUNCTION.replace("@login_required\n", ""), "z.py"),
        (FUNCTION, FUNCTION.replace("    return", "        return"), "z.py"),
        (FUNCTION, FUNCTION, "notes.md"),
        ("if user.is_guest:\n    require_admin(user)\n",) * 2 + ("z.py",),
        ("if (user.isGuest) {\n    requireAdmin(user);\n}\n",) * 2 + ("z.py",),
    ],
)
def test_real_deletion_is_still_shown(removed, added, target):
    text = split_move(removed, added, target)
    assert list_removed_checks(text)
    assert "moved unchanged" not in text


def test_one_addition_accounts_for_one_removal():
    text = split_move(FUNCTION, FUNCTION, extra=format_file("b.py", "-", FUNCTION))
    assert list_removed_checks(text) == ["-@login_required", "-    require_admin(user)"]


def test_diff_that_fits_one_part_is_unchanged():
    diff = format_file("a.py", "-", FUNCTION) + format_file("z.py", "+", FUNCTION)
    assert split_diff(diff, 1000) == [diff]
