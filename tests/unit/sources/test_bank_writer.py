"""Setting a field changes no other value, in any style of YAML or JSON."""

import json

import yaml
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.sources.bank_formats import read_entries
from pytest_jev.sources.bank_writer import set_field

TEXT = st.text(" \n#:-,'\"{}é😀a", max_size=6)
FIELDS = st.dictionaries(TEXT, TEXT | st.lists(TEXT, max_size=2), max_size=3)


@given(st.lists(FIELDS, min_size=1, max_size=3), st.sampled_from([None, "|", ">", '"']), st.booleans(), TEXT)
def test_mapping_is_inserted_and_replaced_in_any_style(bank, style, flow, option):
    value = {"version": 1, "rubric": "1", "run": "r", "answers": {"q": {"answer": option}}, "flags": []}
    as_yaml = yaml.safe_dump(bank, default_style=style, default_flow_style=flow, allow_unicode=True)
    as_json = json.dumps(bank, indent=None if flow else 2)
    for name, text, load in [("b.yaml", as_yaml, yaml.safe_load), ("b.json", as_json, json.loads)]:
        for _ in range(2):
            entries, values = read_entries(text, name, {"stem"}), dict.fromkeys(range(len(bank)), value)
            text, _ = set_field(text, entries, "evaluation", values, name, {"stem"})
            assert load(text) == [record | {"evaluation": value} for record in bank]
