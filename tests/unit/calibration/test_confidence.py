from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from pytest_jev.calibration.confidence import format_floors, tabulate_floors
from pytest_jev.storage.run_records import CaseRow, ThresholdPair


def build_report(cases):
    """Each case is its label, its p at each repeat, and its confidence."""
    rows = [
        CaseRow(
            case="", good=good, evidence_hash="", samples=samples, selected_option="", confidence=confidence
        )
        for good, samples, confidence in cases
    ]
    return SimpleNamespace(rows=rows, thresholds=ThresholdPair(0.9, 0.5))


def test_floor_moves_unconfident_fails_from_revision_to_a_person():
    cases = [(True, [0.99], 0.98), (True, [0.4], 0.2), (False, [0.02], 0.96), (False, [0.2], 0.6)]
    cases += [(True, [0.8], 0.6), (False, [0.45, 0.55], 0.1)]
    assert format_floors(build_report(cases)) == [
        "confidence floor 0: agreement 5/6, 3 to revision (1 good), 2 to a person (1 good)",
        "confidence floor 0.3: agreement 4/4, 2 to revision (0 good), 3 to a person (2 good)",
        "confidence floor 0.7: agreement 2/2, 1 to revision (0 good), 4 to a person (2 good)",
    ]


def test_cases_without_confidence_give_no_table():
    assert tabulate_floors(build_report([(True, [1.0], None)])) == []


PROBABILITY = st.floats(0, 1)


@given(
    st.lists(st.tuples(st.booleans(), st.lists(PROBABILITY, min_size=1, max_size=2), PROBABILITY), min_size=1)
)
def test_every_case_that_does_not_pass_has_one_destination(cases):
    rows = tabulate_floors(build_report(cases))
    assert {row.revision_count + row.person_count for row in rows} == {
        sum(min(case[1]) < 0.9 for case in cases)
    }
    assert [row.person_count for row in rows] == sorted(row.person_count for row in rows)
