"""Times each feature through each interface, at its usual size and at ten times that.

Each `iterate_*` function yields named commands for a `scale` of 1 or 10. A command runs before the next one
is built, so it can read what earlier ones wrote.
"""

import json
from contextlib import contextmanager
from dataclasses import replace

import workloads
from measure import STORE, Command, print_table
from support.github_server import GitHubServer

_FLAW_QUESTION = {"expect": False, "parts": "worst"}
_FIXTURE_TEST = """
@pytest.mark.parametrize("index", range(len(TEXTS)))
def test_claims(jev, index):
    jev.check({"diff": TEXTS[index]}, **CLAIMS)
"""
_API_SCRIPT = """
import asyncio, json, pathlib
from pytest_jev import AsyncJev, Jev
texts, claims = json.loads(pathlib.Path("data.json").read_text())
subjects = [{"diff": text} for text in texts]

def ask_many():
    with Jev() as jev:
        return jev.ask_many(subjects, **claims)

async def gather():
    async with AsyncJev() as jev:
        return await asyncio.gather(*(jev.ask(subject, **claims) for subject in subjects))

assert all(%s)
"""


@contextmanager
def override_answers(server, compute_probability):
    """Answer with `compute_probability(question_id, diff)`, the probability of a yes."""
    original = server.answer
    server.answer = lambda id, question, evidence: compute_probability(id, evidence["diff"])
    try:
        yield
    finally:
        server.answer = original


def detect_flaw(question_id, diff):
    return 0.98 if question_id == "q0" and workloads.FLAW in diff else 0.02


def iterate_change_commands(benchmark, scale):
    pytest, cli = benchmark.pytest, benchmark.cli
    large = workloads.create_change(benchmark.create_directory(), 10, 50 * scale, {"parts": "worst"})
    yield "`-m jev`: a 100 kB diff of 50 files", Command(large, [*pytest, "-m", "jev"], None, STORE)
    yield "`check`: that diff", Command(large, [cli, "check"], None, STORE)
    workloads.run_git(large, "reset", "-q", "--soft", "main")
    yield (
        "`check --staged --json`: that diff",
        Command(large, [cli, "check", "--staged", "--json"], None, STORE),
    )
    many = workloads.create_change(benchmark.create_directory(), 100 * scale)
    yield "`-m jev`: 100 questions", Command(many, [*pytest, "-m", "jev"], 1, STORE)
    yield "`check`: 100 questions", Command(many, [cli, "check"], 1, STORE)
    yield "`lint`: 100 questions", Command(many, [cli, "lint"], exit_codes=(1,))
    yield "`doctor`: 100 questions", Command(many, [cli, "doctor"], 1)
    created = ("questions", "known_bad", "calibration", ".github")
    yield "`init`, which has no size", Command(benchmark.create_directory(), [cli, "init"], 1, created)
    cases = {
        f"known_bad/{index}.yaml": {"subject": {"diff": workloads.generate_diff(index)}, "must_fail": ["q0"]}
        for index in range(20 * scale)
    }
    suite = workloads.create_change(benchmark.create_directory(), 10, 1, {"expect": False}, cases)
    yield "`-m known_bad`: 20 cases", Command(suite, [*pytest, "-m", "known_bad"], 20 * scale)


def iterate_finding_commands(benchmark, scale):
    pytest, cli = benchmark.pytest, benchmark.cli
    files = workloads.generate_sources(20 * scale)
    files["step_7.py"] += f"    {workloads.FLAW}()\n"
    questions = workloads.generate_question_file(10, _FLAW_QUESTION)
    directory = workloads.create_repository(benchmark.create_directory(), questions, files)
    gate = Command(directory, [*pytest, "-m", "jev"], None, STORE, (1,), "step_7.py:")
    reports = ["--jev-sarif=.jev/out.sarif", "--jev-codequality=.jev/out.json"]
    github = GitHubServer()
    head_sha, base_sha = (workloads.run_git(directory, "rev-parse", name) for name in ("work", "main"))
    pull_request = github.open_pull_request("Add steps", "Why", head_sha=head_sha)
    event_path = benchmark.create_directory() / "event.json"
    env = github.write_event(event_path, "pull_request", pull_request, base_sha) | github.get_environment()
    env["GITHUB_ACTIONS"] = "true"
    for index in range(20 * scale):
        github.add_comment(pull_request, github.reviewer, f"Comment {index}")
    with override_answers(benchmark.server, detect_flaw):
        yield "`-m jev`: locating a flaw in 20 files", gate
        yield "`check`: the same", replace(gate, arguments=[cli, "check"])
        yield "`-m jev`: with SARIF and Code Quality", replace(gate, arguments=[*gate.arguments, *reports])
        yield "`-m jev`: on a pull request with 20 comments", replace(gate, env=env)
    yield "`comment`: on it", Command(directory, [cli, "comment"], expected_output="is current", env=env)
    github.stop()
    waive = [cli, "waive", "q0", "--reason=Accepted.", "--by=benchmark"]
    yield "`waive`: that fail", Command(directory, waive, stale_paths=("calibration",))


def iterate_calibration_commands(benchmark, scale):
    pytest, cli = benchmark.pytest, benchmark.cli
    directory = workloads.create_cases(benchmark.create_directory(), 200 * scale)
    yield "`-m jev`: beside 200 labelled cases", Command(directory, [*pytest, "-m", "jev"], 1, STORE)
    yield "`check`: beside them", Command(directory, [cli, "check"], 1, STORE)
    yield "`label`: beside them", Command(directory, [cli, "label", "q0", "pass", "--reason=Sound."])
    calibrate = [*pytest, "--jev-calibrate", "--jev-repeats=1"]
    yield "`--jev-calibrate`: 200 cases", Command(directory, calibrate, None, STORE)
    yield "`--jev-calibrate --jev-offline`", Command(directory, [*calibrate, "--jev-offline"])
    runs = sorted((directory / "calibration/runs").iterdir())[:2]
    yield "`compare`: two such runs", Command(directory, [cli, "compare", *runs])
    holdout = [cli, "holdout", "--include-used"]
    yield "`holdout`: 200 cases", Command(directory, holdout, run_count=1)
    history = workloads.create_history(benchmark.create_directory(), 170 * scale)
    arguments, stale_paths = [*pytest, f"--jev-history={170 * scale}"], (*STORE, "calibration/runs")
    with override_answers(benchmark.server, detect_flaw):
        yield "`--jev-history 170`, with 24 flaws", Command(history, arguments, None, stale_paths)


def iterate_bank_commands(benchmark, scale):
    pytest, cli, record_count = benchmark.pytest, benchmark.cli, 200 * scale
    bank = workloads.create_bank(benchmark.create_directory(), record_count)
    gate = Command(bank, [*pytest, "-m", "jev"], record_count, STORE)
    yield "`-m jev`: a bank of 200 records", gate
    yield "`-m jev -n 2`: that bank", replace(gate, arguments=[*gate.arguments, "-n", "2"])
    yield "`check`: that bank", replace(gate, arguments=[cli, "check"])
    with override_answers(benchmark.server, lambda id, diff: 0.02 if id == "q0" else 0.97):
        failing = replace(gate, exit_codes=(1,), expected_output="review table")
        yield "`-m jev`: a fail in each record, with the review table", failing
    yield (
        "`-m jev --junitxml`: that bank",
        replace(gate, arguments=[*gate.arguments, "--junitxml=.jev/out.xml"]),
    )
    yield "`inventory`: 2,000 checks", Command(bank, [cli, "inventory", ".jev/out.xml"])
    export = [cli, "label", f"--sample={50 * scale}", "--export=.jev/sample.csv"]
    yield "`label --sample 50 --export`", Command(bank, export, stale_paths=(".jev/sample.csv",))
    lines = next((bank / ".jev/log").glob("*.jsonl")).read_text().splitlines()
    copies = [
        record | {"id": f"{record['id']}-{index}", "subject": f"{record['subject']}-{index}"}
        for index in range(5)
        for record in map(json.loads, lines)
    ]
    logs = workloads.write_files(benchmark.create_directory(), {"all.jsonl": copies})
    yield "`report --html`: 1,000 log records", Command(logs, [cli, "report", ".", "--html=out.html"])
    yield "`revise`: 200 records, dry run", Command(bank, [cli, "revise", "--with=true"])
    probe = [cli, "probe", "q0", "--drop=diff", f"--limit={30 * scale}"]
    yield "`probe`: 30 pairs", Command(bank, probe, None, STORE, (1,))
    annotate = ["sh", "-c", 'git checkout -q . && "$@"', "sh", cli, "annotate", "--write"]
    yield "`annotate --write`: 200 records", Command(bank, annotate, record_count, STORE)
    expect = {"expect": {"field": "answer", "min_confidence": 0.5}}
    gaps = workloads.create_bank(benchmark.create_directory(), record_count, 1, expect)
    yield "`annotate --backfill --write`: 200 values", Command(gaps, [*annotate, "--backfill"], None, STORE)
    drafts = {
        f"{side}/{index}.md": workloads.generate_source(index + offset)
        for index in range(20 * scale)
        for offset, side in enumerate("ab")
    }
    directory = workloads.write_files(benchmark.create_directory(), drafts)
    yield "`edits`: 20 drafts", Command(directory, [cli, "edits", "a", "b"])


def iterate_python_commands(benchmark, scale):
    claims = workloads.generate_claims(10)
    tests = workloads.create_test_module(benchmark.create_directory(), _FIXTURE_TEST, 20 * scale, claims)
    yield "Fixture: 20 tests of 10 claims", Command(tests, benchmark.pytest, 20 * scale, STORE)
    yield "Fixture: the same, `-n 2`", Command(tests, [*benchmark.pytest, "-n", "2"], 20 * scale, STORE)
    data = workloads.create_test_module(benchmark.create_directory(), "", 200 * scale, claims)
    for name, call in (("`ask_many`", "ask_many()"), ("`AsyncJev`", "asyncio.run(gather())")):
        arguments = [benchmark.python, "-c", _API_SCRIPT % call]
        yield f"{name}: 200 subjects of 10 claims", Command(data, arguments, 200 * scale, STORE)


GROUPS = (
    iterate_change_commands,
    iterate_finding_commands,
    iterate_calibration_commands,
    iterate_bank_commands,
    iterate_python_commands,
)


def measure_features(benchmark, scales=(1, 10)):
    def iterate_rows():
        for iterate_commands in GROUPS:
            cells_by_name = {}
            for scale in scales:
                for name, command in iterate_commands(benchmark, scale):
                    benchmark.time_commands(
                        command, run_count=min(benchmark.run_count, 3 if scale == 1 else 1)
                    )
                    cells = cells_by_name.setdefault(name, [name])
                    cells += [f"{command.seconds:.2f}", f"{command.megabytes:.0f}"]
            yield from cells_by_name.values()

    print_table("Features, no latency", ("Work", "Seconds", "MB", "Ten times: seconds", "MB"), iterate_rows())


def measure_memory(benchmark):
    def iterate_rows():
        for record_count in (5000, 50_000):
            directory = workloads.create_bank(benchmark.create_directory(), record_count)
            command = Command(directory, [*benchmark.pytest, "-m", "jev"], record_count, STORE)
            benchmark.time_commands(command, run_count=1)
            per_item = command.megabytes * 1024 / (record_count * 10)
            yield f"{record_count:,}", f"{command.seconds:.0f}", f"{command.megabytes:.0f}", f"{per_item:.1f}"

    header = ("Records", "Seconds", "Peak MB", "kB per item")
    print_table("A bank with 10 questions, no latency", header, iterate_rows())
