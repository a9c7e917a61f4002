import pytest

from pytest_jev.labelling.agreement import compute_kappa


@pytest.mark.parametrize(
    ("table", "expected"),
    [((20, 5, 10, 15), 0.4), ((5, 0, 0, 5), 1), ((0, 5, 5, 0), -1), ((9, 1, 0, 0), 0), ((7, 0, 0, 0), None)],
)
def test_kappa_matches_reference_values(table, expected):
    cells = [(True, True), (True, False), (False, True), (False, False)]
    pairs = [pair for pair, times in zip(cells, table, strict=True) for _ in range(times)]
    assert compute_kappa(pairs) == pytest.approx(expected)
