"""The projects that the benchmarks run on: generated diffs of about 2.2 kB, and yes-or-no questions."""

import json
import random
import subprocess
from itertools import batched

WORDS = "cart order total price user token cache page item count limit result value index name path".split()  # noqa: SIM905
RECORDS_PER_FILE = 10_000  # a bank's file may have 64 MB
FLAW = "skip_permission_check"
PYTEST_INI = {"pytest.ini": "[pytest]\n"}
ADVISORY_THRESHOLDS = {"calibration/thresholds.yaml": "defaults: {gate: false}\n"}


def generate_source(seed, line_count=40):
    generator, template = random.Random(seed), "    {}_{} = {}.get_{}({}_{}, {index})\n"
    lines = (template.format(*generator.sample(WORDS, 6), index=index) for index in range(line_count))
    return f"def step_{seed}():\n" + "".join(lines)


def format_diff(path, source):
    lines = [f"+{line}\n" for line in source.splitlines()]
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n{''.join(lines)}"


def generate_diff(seed):
    return format_diff(f"step_{seed}.py", generate_source(seed))


def generate_claims(count, evidence_name="diff"):
    return {
        f"q{index}": f"Does `{evidence_name}` handle the {WORDS[index % len(WORDS)]} in case {index}?"
        for index in range(count)
    }


def generate_question_file(count, question_keys=None, **file_keys):
    questions = {
        id: {"type": "noul", "instructions": text, **(question_keys or {})}
        for id, text in generate_claims(count).items()
    }
    return {"questions/checks.yaml": {**file_keys, "questions": questions}}


def generate_sources(count):
    return {f"step_{index}.py": generate_source(index) for index in range(count)}


def generate_empty_tests(count, per_file=100):
    text = "".join(f"def test_{index}(): pass\n" for index in range(min(count, per_file)))
    return {f"tests/test_{index}.py": text for index in range(-(-count // per_file))}


def write_files(directory, files):
    """Write `files` by path: a list as JSON Lines, and a dict as JSON, which is also YAML."""
    for name, content in files.items():
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return directory


def run_git(directory, *arguments):
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=directory, text=True).strip()


def commit_files(directory, files, message="Add a step"):
    write_files(directory, files)
    run_git(directory, "add", "-A")
    run_git(directory, "commit", "-q", "--allow-empty", "-m", message)


def create_repository(directory, base_files, changed_files):
    """Commit `base_files` on main, and `changed_files` on a branch."""
    run_git(directory, "init", "-q", "-b", "main")
    commit_files(directory, PYTEST_INI | base_files)
    run_git(directory, "checkout", "-q", "-b", "work")
    commit_files(directory, changed_files)
    return directory


def create_change(directory, question_count, file_count=1, question_keys=None, base_files=None):
    base_files = generate_question_file(question_count, question_keys) | (base_files or {})
    return create_repository(directory, base_files, generate_sources(file_count))


def create_bank(directory, record_count, question_count=10, question_keys=None):
    records = [{"id": f"r{index}", "diff": generate_diff(index)} for index in range(record_count)]
    questions = generate_question_file(question_count, question_keys, subjects="bank/*.jsonl")
    batches = batched(records, RECORDS_PER_FILE, strict=False)
    files = {f"bank/{index}.jsonl": list(batch) for index, batch in enumerate(batches)}
    return create_repository(directory, questions | files, {})


def create_cases(directory, case_count, question_count=10):
    cases = [
        {
            "id": f"c{index}",
            "subject": {"diff": generate_diff(index)},
            "labels": [
                {"question": id, "verdict": "pass" if index % 4 else "fail"}
                for id in generate_claims(question_count)
            ],
        }
        for index in range(case_count)
    ]
    files = ADVISORY_THRESHOLDS | {"calibration/cases/all.jsonl": cases}
    return create_change(directory, question_count, base_files=files)


def create_history(directory, commit_count, question_count=10):
    """Commit `commit_count` changes on main, after 24 flaws to inject for the first question."""
    flaws = [
        {
            "id": f"flaw{index}",
            "inject": True,
            "subject": {"diff": format_diff(f"flaw_{index}.py", f"{FLAW}({index})\n")},
            "labels": [{"question": "q0", "verdict": "fail"}],
        }
        for index in range(24)
    ]
    files = generate_question_file(question_count, {"expect": False, "parts": "worst"}) | ADVISORY_THRESHOLDS
    run_git(directory, "init", "-q", "-b", "main")
    commit_files(directory, PYTEST_INI | files | {"calibration/cases/flaws.jsonl": flaws})
    for index in range(commit_count):
        commit_files(directory, {f"step_{index % 50}.py": generate_source(index, 20)}, f"Edit step {index}")
    return directory


def create_test_module(directory, source, subject_count, claims):
    """Write the test module `source`, and the data.json from which it reads its diffs and `claims`."""
    data = json.dumps([list(map(generate_diff, range(subject_count))), claims])
    header = (
        'import json, pathlib, pytest\nTEXTS, CLAIMS = json.loads(pathlib.Path("data.json").read_text())\n'
    )
    return write_files(directory, PYTEST_INI | {"test_claims.py": header + source, "data.json": data})
