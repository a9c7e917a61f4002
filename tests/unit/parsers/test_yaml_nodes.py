"""Aliases and merge keys expand as in any YAML reader, within a limit."""

import pytest
import yaml

from pytest_jev.core.errors import InputError
from pytest_jev.parsers import yaml_nodes
from pytest_jev.parsers.questions import read_questions


def parse_yaml(text):
    return yaml_nodes.parse_yaml(text.encode(), "q.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "a: &p [src/**, lib/**]\nb: *p",
        "a: &p text\nb: [*p, *p]",
        "a: &p\n  x: 1\n  z: 2\nb:\n  z: 3\n  <<: *p",
        "a: &p {x: 1}\nb: &q {x: 2, z: 2}\nc: {<<: [*p, *q]}",
        "a: &p {x: 1}\nb: &q {<<: *p, z: 2}\nc: *q",
    ],
)
def test_aliases_expand_as_in_pyyaml(text):
    assert parse_yaml(text).read_data() == yaml.safe_load(text)


def test_questions_share_keys_and_keep_their_own_line_numbers():
    text = """questions:
      a: &base {type: noul, instructions: "Is `diff` safe?", paths: &paths ["src/**"]}
      b: {type: noul, instructions: "Is `diff` small?", paths: *paths}
      c: {<<: *base, expect: false}
      d: *base
    """
    found = [(question.paths, question.location.line) for question in read_questions(parse_yaml(text))]
    assert found == [(("src/**",), line) for line in (2, 3, 4, 5)]


def build_chain(count, width):
    rows = [f"k{index}: &k{index} [{', '.join([f'*k{index - 1}'] * width)}]" for index in range(1, count)]
    return "\n".join(["k0: &k0 [x]", *rows])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (build_chain(30, 9), "expand to over"),
        (f"a: &a {'x' * 2**20}\nb: [{'*a, ' * 65}]", "expand to over"),
        (build_chain(60, 1), "nests more than"),
        ("a: &a [*a]", "no complete anchor"),
        ("a: *missing", "no complete anchor"),
        ("a: &nbsp is an entity", "no alias uses"),
        ("a: !include b", "tags"),
    ],
    ids=lambda text: text[:16],
)
def test_invalid_or_oversized_expansion_is_refused(text, cause, monkeypatch):
    monkeypatch.setattr(yaml_nodes, "MAX_ALIAS_NODES", 10_000)
    with pytest.raises(InputError, match=cause):
        parse_yaml(text)
