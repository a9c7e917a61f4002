"""Builds each peer's command for the same workload, with its default settings unless options are given."""

import workloads
from measure import Command

_PYTEST_JEV_TEST = """
@pytest.mark.parametrize("index", range(len(TEXTS)))
def test_claims(jev, index):
    jev.expect(TEXTS[index], holds=CLAIMS)
"""
_DEEPEVAL_TEST = """
from deepeval import assert_test
from deepeval.metrics.jev_eval import JevEval, Noul
from deepeval.test_case import LLMTestCase, SingleTurnParams

@pytest.mark.parametrize("index", range(len(TEXTS)))
def test_claims(index):
    metric = JevEval("checks", [SingleTurnParams.ACTUAL_OUTPUT], [Noul(claim) for claim in CLAIMS])
    assert_test(LLMTestCase(input="Review this.", actual_output=TEXTS[index]), [metric])
"""
_TYPED_JUDGE_RECIPE = """
import os
import typed_judge.engines.typesafe as engine
from typed_judge.questions import Noul

engine.API = os.environ["TYPESAFE_BASE_URL"] + "/v1/systemone"
QUESTIONS = {id: Noul(text) for id, text in %r.items()}

def combine(answers):
    return min(answer.probability for answer in answers.values()), "ready"
"""


def _create_test_module(benchmark, source, subject_count, question_count):
    claims = list(workloads.generate_claims(question_count, "text").values())
    return workloads.create_test_module(benchmark.create_directory(), source, subject_count, claims)


def _generate_documents(count):
    return {f"docs/d{index}.md": workloads.generate_diff(index) for index in range(count)}


def build_pytest_jev_command(benchmark, subject_count, question_count, *options):
    bin_directory = benchmark.install_environment("pytest-jev", "pytest-jev==0.1.0", "pytest-xdist")
    directory = _create_test_module(benchmark, _PYTEST_JEV_TEST, subject_count, question_count)
    return Command(directory, [bin_directory / "pytest", "-q", *options], subject_count, (".pytest_cache",))


def build_jevassert_command(benchmark, subject_count, question_count, *options):
    """Only `record`, which sends the requests. Its `check` step, which gives the verdicts, is not timed."""
    bin_directory = benchmark.install_environment("jevassert", "jevassert==0.2.1")
    claims = workloads.generate_claims(question_count)
    pack = {
        "spec": 0,
        "id": "pack",
        "version": "0.1.0",
        "license": "MIT",
        "tested": "jev-1.13.0",
        "description": "Checks",
        "state": {"description": "A change", "fields": ["diff"]},
        "questions": {id: {"type": "noul", "instructions": text} for id, text in claims.items()},
    }
    expected = dict.fromkeys(claims, True)
    cases = [
        {"id": f"c{index}", "state": {"diff": workloads.generate_diff(index)}, "expect": expected}
        for index in range(subject_count)
    ]
    files = {"pack/pack.yaml": pack, "pack/cases.jsonl": cases}
    directory = workloads.write_files(benchmark.create_directory(), files)
    arguments = [bin_directory / "jevassert", "record", "pack", "-o", "out.jsonl", *options]
    return Command(directory, arguments, subject_count, ("out.jsonl",))


def build_jev_gate_command(benchmark, subject_count, question_count, *options):
    bin_directory = benchmark.install_environment("jev-gate", "jev-gate==0.0.4")
    gates = [
        {"id": id, "scope": "file", "state": ["text"], "ask": text, "fail_above": 0.99}
        for id, text in workloads.generate_claims(question_count, "text").items()
    ]
    directory = workloads.create_repository(
        benchmark.create_directory(),
        {"gates.yml": {"model": "jev-1.13.0", "gates": gates}},
        workloads.generate_sources(subject_count),
    )
    arguments = [bin_directory / "jev-gate", "--config=gates.yml", "--mode=diff", "--base=main", *options]
    return Command(directory, arguments, subject_count)


def build_typesafe_eval_command(benchmark, subject_count, question_count):
    bin_directory = benchmark.install_environment("typesafe-eval", "typesafe-eval==1.4.0")
    questions = {
        id: {"type": "noul", "label": id, "instructions": text, "min_threshold": 0.5}
        for id, text in workloads.generate_claims(question_count).items()
    }
    documents = _generate_documents(subject_count)
    files = documents | {"checks.yaml": {"name": "checks", "questions": questions}}
    directory = workloads.write_files(benchmark.create_directory(), files)
    options = ["--provider=typesafe", "-c", "checks.yaml", "--cache-dir=cache"]
    arguments = [bin_directory / "typesafe-eval", "eval", *options, *documents]
    return Command(directory, arguments, subject_count, ("cache",))


def build_typed_judge_command(benchmark, subject_count, question_count):
    bin_directory = benchmark.install_environment("typed-judge", "typed-judge==0.2.1")
    documents = _generate_documents(subject_count)
    files = documents | {"recipe.py": _TYPED_JUDGE_RECIPE % workloads.generate_claims(question_count)}
    directory = workloads.write_files(benchmark.create_directory(), files)
    options = ["--recipe=recipe.py", "--engine=typesafe:jev-1.13.0", "--cache=cache.jsonl"]
    arguments = [bin_directory / "tj", "run", *options, *documents]
    return Command(directory, arguments, subject_count, ("cache.jsonl",))


def build_deepeval_command(benchmark, subject_count, question_count):
    bin_directory = benchmark.install_environment("deepeval", "deepeval==4.3.1", "typesafe-sdk")
    directory = _create_test_module(benchmark, _DEEPEVAL_TEST, subject_count, question_count)
    return Command(directory, [bin_directory / "pytest", "-q"], subject_count, (".deepeval",))


def build_commands(benchmark, subject_count, question_count):
    """Return each peer's command by the peer's name."""
    builders = {
        "typed-judge": build_typed_judge_command,
        "jevassert": build_jevassert_command,
        "typesafe-eval": build_typesafe_eval_command,
        "pytest-jev": build_pytest_jev_command,
        "jev-gate": build_jev_gate_command,
        **({"DeepEval": build_deepeval_command} if benchmark.includes_slow_peers else {}),
    }
    return {name: build(benchmark, subject_count, question_count) for name, build in builders.items()}
