import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.labelling.edits import measure_edits


@pytest.mark.parametrize(
    ("draft", "published", "style", "facts"),
    [
        ("We utilise a cache.", "We use a cache.", 1, []),
        ("We use a cache.", "we use\na *cache*!", 0, []),
        ("It took 40 days.", "It took 14 days.", 0, ["40 -> 14"]),
        ("It cost 1,000 for five.", "It cost 1000 for 5.", 0, []),
        ("We met Acme there.", "We met Apex there.", 0, ["Acme -> Apex"]),
        ("It does scale.", "It doesn’t scale.", 0, ["(nothing) -> not"]),
        ("It can't scale.", "It cannot scale.", 0, []),
        ("All users agree.", "Some users agree.", 0, ["All -> Some"]),
        (
            "See https://a.example/x.",
            "See https://a.example/y.",
            0,
            ["https://a.example/x -> https://a.example/y"],
        ),
        ("It rose from 5 to 10.", "It rose from 10 to 5.", 2, ["(nothing) -> 10 to", "to 10 -> (nothing)"]),
        ("We sold 40. The rest is still in stock.", "The rest is still in stock. We sold 40.", 6, []),
        ("", "", 0, []),
    ],
)
def test_edits_are_split_into_style_and_fact(draft, published, style, facts):
    edits = measure_edits(draft, published)
    assert (edits.style_count, list(edits.facts)) == (style, facts)


@given(st.text(), st.text())
def test_rate_is_in_unit_interval_and_zero_without_edits(draft, published):
    assert 0 <= measure_edits(draft, published).rate <= 1
    assert measure_edits(draft, draft).rate == 0
