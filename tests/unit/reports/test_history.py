import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.reports.history import compute_explained_variance


@given(st.lists(st.lists(st.floats(0, 1), max_size=6), max_size=6))
def test_explained_variance_is_in_unit_interval(groups):
    share = compute_explained_variance(groups)
    assert share is None or 0 <= share <= 1


def test_explained_variance_is_adjusted_for_group_count():
    assert compute_explained_variance([[0.1, 0.3], [0.5, 0.7]]) == pytest.approx(1 - (0.04 / 2) / (0.2 / 3))
    assert compute_explained_variance([[0.1], [0.9]]) is None
