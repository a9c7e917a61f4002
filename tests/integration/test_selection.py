"""Which runs judge and which items they select. A change takes one request in every mode."""

import json

import pytest
from support.questions import TWENTY_QUESTIONS


@pytest.fixture
def suite(project, server):
    server.answers = {"drops_check": 0.01}
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\nmarkers = slow\n")
    project.write("tests/test_plain.py", "def test_one(): pass\ndef test_two(): pass\n")
    project.write("known_bad/a.yaml", {"subject": {"diff": "-check()"}, "must_fail": ["drops_check"]})
    return project


@pytest.mark.parametrize(
    "args", [(), (".",), ("-m", "not slow"), ("-m", "not jev"), ("-m", "not (jev or known_bad)")]
)
def test_ordinary_run_sends_no_request(suite, server, args):
    suite.branch().pytest(*args).assert_outcomes(passed=2)
    assert server.requests == []
    assert not (suite.path / ".jev").exists()


def test_plain_run_imports_only_plugin_and_settings(project):
    project.write(
        "conftest.py",
        """
        import sys
        events = []
        watched = ("socket.connect", "subprocess.")
        sys.addaudithook(lambda event, _: event.startswith(watched) and events.append(event))

        def pytest_unconfigure():
            prefixes = ("httpx", "yaml", "msgspec", "pytest_jev.")
            print("loaded:", sorted(name for name in sys.modules if name.startswith(prefixes)), events)
        """,
    )
    project.write("test_plain.py", "def test_one(): pass")
    result = project.pytest_process("-p", "no:cacheprovider", "-p", "no:huggingface_hub")
    assert "loaded: ['pytest_jev.plugin', 'pytest_jev.settings'] []" in result.stdout.str()


def test_python_package_named_questions_is_not_judged(project):
    project.write("questions/test_models.py", "def test_one(): pass")
    project.write("questions/fixtures.yaml", "- model: poll\n")
    project.pytest("questions").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    "args", [("-m", "jev"), ("questions",), ("questions/change.yaml",), ("-m", "jev", ".")]
)
def test_questions_are_collected_outside_testpaths(suite, server, args):
    result = suite.branch().pytest(*args, "-v")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["questions/change.yaml::explains_why PASSED*"])
    assert len(server.requests) == 1


@pytest.mark.parametrize("ini", [True, False])
def test_questions_are_collected_from_subdirectory(suite, monkeypatch, ini):
    if not ini:
        (suite.path / "pytest.ini").unlink()
    suite.branch()
    monkeypatch.chdir(suite.path / "src")
    result = suite.pytest("-m", "jev", "-v")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["*questions/change.yaml::explains_why*PASSED*"])


def test_ini_keys_relocate_files(project, server):
    project.write(
        "pytest.ini",
        "[pytest]\njev_questions = gate/questions\njev_store = build/jev\njev_thresholds = gate/t.yaml",
    )
    project.write("gate/questions/a.yml", TWENTY_QUESTIONS)
    project.write("gate/t.yaml", {"model": "jev-1.14.0"})
    project.branch().pytest("-m", "jev").assert_outcomes(passed=20)
    assert server.requests[0]["model"] == "jev-1.14.0"
    assert (project.path / "build/jev/log").is_dir()


@pytest.mark.parametrize("args", [("-m", "jev", "-k", "drops"), ("questions/change.yaml::drops_check",)])
def test_selecting_one_item_sends_same_request(suite, server, args):
    suite.branch().pytest(*args, "--jev-no-cache").assert_outcomes(passed=1)
    suite.pytest("-m", "jev", "--jev-no-cache")
    assert json.dumps(server.requests[0]) == json.dumps(server.requests[1])


def test_request_contains_only_referenced_evidence(suite, server):
    suite.branch().pytest("-m", "jev")
    assert list(server.requests[0]["state"]) == ["description", "diff"]


def test_collect_only_sends_no_request(suite, server):
    result = suite.branch().pytest("-m", "jev", "--collect-only", "-q")
    result.stdout.fnmatch_lines(["questions/change.yaml::explains_why", "questions/change.yaml::drops_check"])
    assert (result.ret, server.requests) == (0, [])


@pytest.mark.parametrize("workers", [(), ("-n", "1")])
def test_last_failed_reruns_only_failed_question(suite, server, workers):
    server.answers = {"drops_check": 0.99}
    suite.branch().pytest("--jev").assert_outcomes(passed=3, failed=1)
    suite.pytest("--jev", "--lf", *workers).assert_outcomes(failed=1)


def test_judged_items_run_after_ordinary_tests(suite):
    result = suite.branch().pytest("--jev", "-v", "questions", "tests")
    result.stdout.fnmatch_lines(
        ["tests/test_plain.py::test_two PASSED*", "questions/change.yaml::explains_why PASSED*"]
    )
    result.assert_outcomes(passed=4)


@pytest.mark.parametrize("workers", [(), ("-n", "1")])
def test_ordinary_failure_prevents_requests(suite, server, workers):
    suite.write("tests/test_failure.py", "def test_failure(): assert False")
    result = suite.branch().pytest("--jev", *workers)
    result.assert_outcomes(passed=2, failed=1, skipped=2)
    assert (result.ret, server.requests) == (1, [])


def test_files_written_by_tests_are_not_in_change(suite, server):
    suite.write("tests/test_write.py", "def test_write(): open('artifact.txt', 'w').write('artifact')")
    suite.branch().pytest("--jev", "-n", "1").assert_outcomes(passed=5)
    assert "artifact" not in server.requests[0]["state"]["diff"]


@pytest.mark.parametrize(("args", "code"), [(("--jev",), 11), (("-m", "jev"), 5), (("--jev-calibrate",), 4)])
def test_gate_without_questions_does_not_pass(project, args, code):
    project.write("test_plain.py", "def test_one(): pass")
    result = project.pytest(*args)
    assert "run `pytest-jev init`" in result.stdout.str() + result.stderr.str()
    assert result.ret == code


@pytest.mark.parametrize("dist", ["load", "loadgroup", "worksteal", "each"])
def test_xdist_sends_one_request_and_prints_one_summary(suite, server, dist):
    server.answers = {"q07": 0.7}
    suite.branch(TWENTY_QUESTIONS, {"on_hold": "block"})
    result = suite.pytest("--jev", "-n", "2", "--dist", dist)
    result.assert_outcomes(passed=19 + (4 if dist == "each" else 2), xfailed=1)
    result.stdout.fnmatch_lines(["HELD *q07*", "1 request, *"])
    assert (result.ret, len(server.requests), len(suite.log())) == (10, 1, 1)


@pytest.mark.parametrize("args", [("questions/change.yaml::q03",), ("-m", "jev", "-k", "q03")])
def test_xdist_applies_selection(suite, args):
    result = suite.branch(TWENTY_QUESTIONS).pytest(*args, "-n", "1")
    result.assert_outcomes(passed=1)
    assert result.ret == 0


def test_xdist_exitfirst_stops_at_first_judged_failure(suite, server):
    server.answers = {"q03": 0.1}
    result = suite.branch(TWENTY_QUESTIONS).pytest("-m", "jev", "-n", "1", "-x")
    result.assert_outcomes(passed=3, failed=1)
    assert result.ret == 1


@pytest.mark.parametrize("args", [("-m", "jev"), ("questions",), ("--jev", "-n", "1")])
def test_questions_in_norecursedirs_are_collected(project, server, args):
    server.answers = {"drops_check": 0, "q03": 0}
    project.write("questions/build/more.yaml", TWENTY_QUESTIONS)
    project.branch().pytest(*args).assert_outcomes(passed=21, failed=1)
    project.pytest(*args, "--ignore=questions/build").assert_outcomes(passed=2)


@pytest.mark.parametrize("key", ["jev_questions", "jev_thresholds"])
def test_missing_configured_path_is_usage_error(project, key):
    project.write("pytest.ini", f"[pytest]\n{key} = nowhere")
    result = project.branch().pytest("-m", "jev")
    result.stderr.fnmatch_lines([f"*{key}: path 'nowhere' does not exist*"])
    assert result.ret == 4


def test_deselected_gate_exits_with_no_grade(suite):
    result = suite.branch().pytest("--jev", "-m", "not jev")
    result.stdout.fnmatch_lines(["no grade: --jev was given, but no judged item ran*"])
    assert result.ret == 11


def test_plugin_can_be_loaded_by_name(suite):
    suite.branch().pytest("-p", "pytest_jev.plugin", "-m", "jev").assert_outcomes(passed=2)
