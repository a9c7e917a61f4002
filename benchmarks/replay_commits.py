"""Runs the gate on a repository's commits, and checks that every changed line is sent.

    python benchmarks/replay_commits.py PATH/TO/REPOSITORY --commits 300 [--skip 300] [--masks]

Each commit on the first-parent line is one run of `pytest -m jev` against the tests' loopback server, in a
temporary clone. The expected lines come from a plain `git diff`, read here without the plugin's code.
"""

import argparse
import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from measure import Raw, Server

QUESTIONS = """
questions:
  sound: {type: noul, instructions: "Does `diff` do what `title` and `description` say?", parts: worst}
"""
PLACEHOLDER = re.compile(r"\[SECRET:[a-z-]+:\d+\]")


def read_git_output(*arguments):
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    output = subprocess.check_output(["git", "-c", "core.quotePath=false", *arguments], env=env)
    return output.decode(errors="backslashreplace")


def parse_changed_lines(diffs):
    """Return the added and removed lines of `diffs`, by the first header line of each file."""
    files, header, is_in_hunk = defaultdict(list), "", False
    for line in "".join(diffs).replace("\0", "").split("\n"):
        if line.startswith("diff --git "):
            header, is_in_hunk = line, False
        elif line.startswith("@@"):
            is_in_hunk = True
        elif is_in_hunk and line.startswith(("+", "-")):
            files[header].append(line)
    return files


def run_gate(commit, server, max_request_bytes):
    """Return the exit status, the evidence that `server` accepted, the omitted files and the output."""
    accepted = []

    def answer_request(body):
        if max_request_bytes and len(json.dumps(body)) > max_request_bytes:
            return Raw(400, {"error": "max_tokens_exceeded"})
        accepted.append(body["state"])
        return server.usual(body)

    server.reply = answer_request
    server.requests.clear()
    shutil.rmtree(".jev", ignore_errors=True)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = pytest.main(["-m", "jev", f"--jev-base={commit}^", f"--jev-head={commit}", "--jev-no-cache"])
    records = [path.read_bytes().splitlines()[-1] for path in Path(".jev/log").glob("*.jsonl")]
    omitted_files = json.loads(records[0]).get("left_out", {}) if records else {}
    return status, accepted, omitted_files, output.getvalue()


def classify_lines(expected_lines, sent_lines):
    """Yield "sent", "masked" or "missing" for each of one file's `expected_lines`, the line, and its mask."""
    unmatched_counts, absent_lines = Counter(sent_lines), []
    for line in expected_lines:
        if unmatched_counts[line]:
            unmatched_counts[line] -= 1
            yield "sent", line, ""
        else:
            absent_lines.append(line)
    unmatched_lines = list(unmatched_counts.elements())
    for line in absent_lines:
        # A line that is too long for a part is sent in segments, possibly out of order.
        segments = {other[1:] for other in sent_lines if other[0] == line[0] and len(other) > 1}
        if masked_line := next((other for other in unmatched_lines if is_masked(line, other)), None):
            unmatched_lines.remove(masked_line)
            yield "masked", line, masked_line
        else:
            yield "sent" if is_concatenation(line[1:], segments) else "missing", line, ""


def is_masked(line, sent_line):
    literals = PLACEHOLDER.split(sent_line)
    return len(literals) > 1 and re.fullmatch(".+?".join(map(re.escape, literals)), line)


def is_concatenation(text, segments):
    offset = 0
    while length := max((len(each) for each in segments if text.startswith(each, offset)), default=0):
        offset += length
    return 0 < offset == len(text)


def replay_commit(commit, server, options):
    counts = Counter(commits=1)
    status, accepted, omitted_files, output = run_gate(commit, server, options.refuse_over)
    if status:
        print(f"{commit[:10]} exit {int(status)}:", *re.findall("^no grade: .*", output, re.M)[:1])
        return counts + Counter({"no grade" if status == 11 else "crashed": 1})
    diff = read_git_output("diff", "--text", "--find-renames", "-l0", f"{commit}^", commit)
    sent = parse_changed_lines(evidence["diff"] for evidence in accepted)
    counts.update({"requests": len(server.requests), "commits in parts": len(accepted) > 1})
    for header, lines in parse_changed_lines([diff]).items():
        if any(header.endswith(f" b/{path}") for path in omitted_files):
            counts["lines left out"] += len(lines)
            continue
        for category, line, masked_line in classify_lines(lines, sent[header]):
            counts[f"lines {category}"] += 1
            if category == "missing" or (category == "masked" and options.masks):
                path = header.rpartition(" b/")[2]
                print(f"{commit[:10]} {category} {path}: {line[:200]!a} -> {masked_line[:200]!a}")
    prose = f"{accepted[0]['title']}\n{accepted[0]['description']}" if accepted else ""
    for line in filter(PLACEHOLDER.search, prose.splitlines()):
        counts["message lines masked"] += 1
        if options.masks:
            print(f"{commit[:10]} masked in the message: {line[:200]!a}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository")
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--skip", type=int, default=0, help="the number of newest commits to skip")
    parser.add_argument("--masks", action="store_true", help="print each masked line, with its original")
    parser.add_argument(
        "--refuse-over", type=int, metavar="BYTES", help="reject larger requests as too large"
    )
    options = parser.parse_args()
    server, total = Server(), Counter()
    os.environ.pop("GITHUB_ACTIONS", None)
    os.environ |= {"TYPESAFE_BASE_URL": server.url, "TYPESAFE_API_KEY": "replay-key", "NO_PROXY": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as directory:
        read_git_output("clone", "--quiet", "--shared", "--no-checkout", options.repository, directory)
        with contextlib.chdir(directory):
            Path("pytest.ini").write_text("[pytest]\njev_questions = replayed\n", "utf-8")
            Path("replayed").mkdir()
            Path("replayed/change.yaml").write_text(QUESTIONS, "utf-8")
            limits = (f"--skip={options.skip}", f"--max-count={options.commits}", "HEAD")
            commits = read_git_output("rev-list", "--first-parent", "--min-parents=1", *limits).split()
            for commit in commits:
                total += replay_commit(commit, server, options)
    server.stop()
    print(
        f"{commits[-1][:10]} to {commits[0][:10]}:",
        ", ".join(f"{count:,} {name}" for name, count in total.items()),
    )
    return bool(total["crashed"] or total["lines missing"])


if __name__ == "__main__":
    sys.exit(main())
