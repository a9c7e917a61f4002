"""Measures masking: secrets that leak, false masks on real commits, and speed.

    python benchmarks/masking.py leaks
    python benchmarks/masking.py commits PATH/TO/REPOSITORY [--commits 300] [--skip 0]
    python benchmarks/masking.py speed

`leaks` commits each invented secret to a scratch repository and runs the gate against a loopback server.
`commits` prints every changed line that masking alters, for classification as a secret or a false mask.
"""

import argparse
import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from pytest_jev.core.subjects import Subject
from pytest_jev.judging.masking import mask_subject

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

QUESTIONS = 'questions:\n  sound: {type: noul, instructions: "Does `diff` match `description`?"}\n'
CORPUS = Path(__file__).with_name("secret_corpus.txt")
# The gate leaves these out of a diff, so counting their lines would flatter the rate.
EXCLUDED = ("*.lock", "*-lock.json", "*-lock.yaml", "*go.sum", "*.min.js", "*.min.css", "*.map", "*.po")


def run_git(*args):
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", *args]
    return subprocess.run(command, capture_output=True, env=environment, check=True).stdout.decode(
        errors="replace"
    )


def mask_diff(diff):
    return mask_subject(Subject("", {"diff": diff})).evidence["diff"]


def collect_outputs(server, path, content):
    """Return every request, stored file and report of a run on a commit that adds `content`."""
    run_git("checkout", "-q", "--detach", "main")
    file = Path(path or "note.txt")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text((content if path else "changed") + "\n", "utf-8")
    run_git("add", "--force", file)
    run_git("commit", "-q", "--allow-empty", "-m", "Configure the service", "-m", "" if path else content)
    server.requests.clear()
    with tempfile.TemporaryDirectory() as store, contextlib.redirect_stdout(io.StringIO()) as terminal:
        options = ["--jev-base=main", f"--junitxml={store}/junit.xml", "-o", f"jev_store={store}"]
        pytest.main(["-m", "jev", "-vv", "-p", "no:cacheprovider", *options])
        files = [file.read_text("utf-8") for file in Path(store).rglob("*") if file.is_file()]
    sent = json.dumps(server.requests)
    if (path or content[:10]) not in sent:
        raise RuntimeError(f"{path} was not judged:\n{terminal.getvalue()}")
    return "\n".join([sent, terminal.getvalue(), *files])


def measure_leaks(options):
    from support.secrets import has_leaked, read_corpus
    from support.server import Server

    corpus, server, leak_count = read_corpus(CORPUS), Server(), 0
    os.environ.pop("GITHUB_ACTIONS", None)
    os.environ |= {"TYPESAFE_BASE_URL": server.url, "TYPESAFE_API_KEY": "unused-key", "NO_PROXY": "127.0.0.1"}
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"], os.environ["PYTEST_PLUGINS"] = "1", "pytest_jev.plugin"
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        Path("pytest.ini").write_text("[pytest]\ntestpaths = questions\n", "utf-8")
        Path("questions").mkdir()
        Path("questions/change.yaml").write_text(QUESTIONS, "utf-8")
        run_git("init", "-q", "-b", "main")
        run_git("add", ".")
        run_git("commit", "-q", "-m", "Start")
        for path, content, secret in corpus:
            if has_leaked(secret, collect_outputs(server, path, content)):
                leak_count += 1
                print(f"leaked in {path or 'the commit message'}: {content!r}")
    server.stop()
    print(f"{len(corpus) - leak_count} of {len(corpus)} masked ({1 - leak_count / len(corpus):.1%})")


def measure_commits(options):
    git = ("-C", options.repository)
    window = (f"--skip={options.skip}", f"--max-count={options.commits}")
    commits = run_git(*git, "rev-list", "--first-parent", "--min-parents=1", *window, "HEAD").split()
    line_count = masked_count = 0
    for commit in commits:
        diff = run_git(*git, "diff", "-M", f"{commit}^", commit, "--", *(f":!{glob}" for glob in EXCLUDED))
        for line, sent in zip(diff.split("\n"), mask_diff(diff).split("\n"), strict=True):
            if line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- ")):
                line_count += 1
                if line != sent:
                    masked_count += 1
                    start = max(sent.find("[SECRET:") - 60, 0)
                    print(f"{commit[:10]} {line[start : start + 130]!a} -> {sent[start : start + 90]!a}")
    print(f"{len(commits)} commits up to {commits[0][:10]}: {masked_count} of {line_count:,} lines masked")


def measure_speed(options):
    source = "".join(
        path.read_text("utf-8") for path in sorted(Path(pytest.__file__).parents[1].glob("_pytest/*.py"))
    )
    units = {
        "source code": source,
        "names": "password token_key ",
        "assignments": 'password = "',
        "one word": "eyJaB3",
        "URLs": "://a:b@",
        "paths": "abc/",
        "commands": "mysql curl login(",
    }
    for name, unit in units.items():
        timings = []
        for size in (100_000, 1_000_000):
            text = (unit * (size // len(unit) + 1))[:size]
            start = time.process_time()
            mask_diff(text)
            timings.append(f"{time.process_time() - start:.2f} s for {size:,} characters")
        print(f"{name}: {', '.join(timings)}")
    start = time.process_time()
    for index in range(5000):
        # Distinct texts, since a repeated one is not scanned again.
        stem, options = f"{index}. Which gas do plants absorb?", ["Oxygen", f"Carbon dioxide {index}"]
        mask_subject(Subject(f"record-{index}", {"stem": stem, "options": options}))
    print(f"5,000 records: {time.process_time() - start:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    commands = parser.add_subparsers(required=True)
    leaks, commits, speed = map(commands.add_parser, ("leaks", "commits", "speed"))
    leaks.set_defaults(run=measure_leaks)
    commits.add_argument("repository")
    commits.add_argument("--commits", type=int, default=300)
    commits.add_argument("--skip", type=int, default=0)
    commits.set_defaults(run=measure_commits)
    speed.set_defaults(run=measure_speed)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
