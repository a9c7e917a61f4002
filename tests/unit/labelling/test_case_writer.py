import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from pytest_jev.core.cases import Label
from pytest_jev.core.subjects import Subject
from pytest_jev.labelling.case_writer import save_label
from pytest_jev.layout import Layout
from pytest_jev.parsers.cases import read_cases
from pytest_jev.parsers.project import Project

SUBJECT = Subject("a", {"text": "Hello"})


@pytest.fixture
def project(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    return Project(Layout.find_nearest(tmp_path))


@pytest.mark.parametrize("ending", ["# checked twice", "holdout: true\n"])
def test_manual_edits_are_preserved(project, ending):
    path = save_label(project, SUBJECT, Label("one", "pass", reason="Fine"))
    edited = path.read_bytes().replace(b"\n", b"\r\n") + ending.encode()
    path.write_bytes(edited)
    save_label(project, SUBJECT, Label("two", "fail", reason="Rude"))
    assert path.read_bytes().startswith(edited)
    assert sorted(label.question for case in project.cases for label in case.labels) == ["one", "two"]


def test_concurrent_labels_are_all_saved(project):
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda n: save_label(project, SUBJECT, Label(f"q{n}", "pass", reason="Fine")), range(8))
        )
    assert [len(case.labels) for case in project.cases] == [8]


texts = (
    st.text()
    | st.text(" \n\t\r-:#'\"|.0e1+")
    | st.sampled_from(["yes", "null", "~", "1e-07", "1e+22", "<<", "="])
)
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(10**12), 10**12)
    | st.floats(allow_nan=False, allow_infinity=False)
)
values = st.recursive(
    scalars | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=6
)


@given(values)
@example(["a\n\n", 1e-07, 1e22, "1e5", "a\x85b\n", " indented\nline\n\n"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_stored_evidence_round_trips(project, value):
    path = save_label(project, Subject("a", {"value": value}), Label("q", "pass", reason="x"))
    [case] = read_cases(path.read_bytes(), path.name)
    assert json.dumps(case.subject.evidence) == json.dumps({"value": value})
