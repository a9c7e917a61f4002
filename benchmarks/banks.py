"""Measures the review table in Chromium, and kills `annotate --backfill` and `revise` at random times."""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from measure import Server

QUESTIONS = """
subjects: items/*.jsonl
questions:
  key: {type: choice, instructions: "Solve `stem`.", criteria: {field: options}, expect: {field: answer}}
"""
# Rewrites the file in place and slowly, so that many kills find it truncated.
REVISER = """
import json, os, time
records = [json.loads(line) for line in open(os.environ["JEV_FILE"])]
with open(os.environ["JEV_FILE"], "w") as file:
    for record in records:
        if record["id"] == os.environ["JEV_RECORD"]:
            record["answer"] = "A"
        print(json.dumps(record), file=file, flush=True)
        time.sleep(0.01)
"""
TIMING_SCRIPT = """<script>addEventListener("pageshow", () => {
  const measure = (act) => {
    const start = performance.now(); act(); document.body.offsetHeight; return performance.now() - start;
  };
  const set = (name, value) => measure(() => {
    filters[name].value = value; filters[name].dispatchEvent(new Event("input", { bubbles: true }));
  });
  document.body.offsetHeight;
  document.title = JSON.stringify({ load: performance.now(), next: measure(() => nextButton.click()),
    filter: set("verdict", "fail"), sort: set("order", "p"), search: set("search", "item 12") });
});</script>"""
CLI = [sys.executable, "-m", "pytest_jev"]


def create_bank(directory, file_count, answers):
    """Write a record for each of `answers`, where None is an absent field. The server always answers A."""
    (directory / "items").mkdir(parents=True)
    (directory / "questions").mkdir()
    (directory / "questions/bank.yaml").write_text(QUESTIONS)
    (directory / "reviser.py").write_text(REVISER)
    for index, answer in enumerate(answers):
        stem = f"Item {index}. " + "A train covers 120 km in two hours. What is its speed? " * 5
        record = {"id": f"r{index}", "stem": stem, "options": {key: f"{key} km/h" for key in "ABCDE"}}
        with (directory / f"items/{index % file_count}.jsonl").open("a") as file:
            print(json.dumps(record | ({"answer": answer} if answer else {})), file=file)


def run_command(command, directory):
    start_time = time.perf_counter()
    subprocess.run(command, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start_time


def measure_table(directory, record_count):
    create_bank(directory, 1, ["B"] * record_count)
    run_command([sys.executable, "-m", "pytest", "-m", "jev", "--tb=no", "-rN"], directory)
    page = (directory / ".jev/review.html").read_text("utf-8")
    timed = directory / "timed.html"  # without the policy, which would block the timing script
    timed.write_text(re.sub("<meta http-equiv.*", "", page, count=1) + TIMING_SCRIPT, "utf-8")
    command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command += [f"--user-data-dir={directory / 'profile'}", timed.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    timings = json.loads(re.search("<title>(.*?)</title>", dom)[1])
    times = ", ".join(f"{name} {milliseconds:.0f} ms" for name, milliseconds in timings.items())
    print(f"review table of {record_count:,} failed records: {len(page) / 1e6:.1f} MB, {times}")


def load_records(directory):
    records = {}
    for path in directory.glob("items/*.jsonl"):
        for line in path.read_text().splitlines():
            with suppress(ValueError):
                record = json.loads(line)
                records[record["id"]] = record
    return records


def is_intact(original, current):
    """Return whether every record remains, with its stem, and with a mark on any backfilled answer."""
    return original.keys() == current.keys() and all(
        record["stem"] == original[id]["stem"]
        and ("answer" in record) == ("answer" in original[id] or "supplied" in record.get("evaluation", {}))
        for id, record in current.items()
    )


def measure_kills(directory, arguments, kill_count):
    """Send SIGKILL to the command's process group at a random time after its first write."""
    template, work = directory / "template", directory / "work"
    create_bank(template, 20, [None if index % 3 == 0 else "B" if index < 8 else "A" for index in range(200)])
    run_command([*CLI, "annotate"], template)  # fills the cache
    original, command = load_records(template), [*CLI, *arguments, "--write", "--force"]
    generator, counts, duration = random.Random(1), Counter(), None
    while counts["kills"] < kill_count:
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(template, work)
        paths = [work / "items", *work.glob("items/*")]
        mtimes = [path.stat().st_mtime_ns for path in paths]
        with subprocess.Popen(
            command, cwd=work, stdout=subprocess.DEVNULL, start_new_session=True
        ) as process:
            while process.poll() is None and mtimes == [path.stat().st_mtime_ns for path in paths]:
                time.sleep(0.002)
            start_time = time.perf_counter()
            try:
                process.wait(duration and generator.uniform(0, duration))
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
            else:
                duration = time.perf_counter() - start_time
                continue
        counts["kills"] += 1
        counts["damaged after the kill"] += not is_intact(original, load_records(work))
        run_command([*CLI, "annotate", "--backfill", "--write", "--force"], work)
        counts["damaged after the next run"] += not is_intact(original, load_records(work))
    print(f"{arguments[0]}: {dict(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=5000)
    parser.add_argument("--kills", type=int, default=40)
    options, server = parser.parse_args(), Server()
    os.environ.update(TYPESAFE_BASE_URL=server.url, TYPESAFE_API_KEY="dummy", NO_PROXY="127.0.0.1")
    with tempfile.TemporaryDirectory() as directory:
        if options.records:
            measure_table(Path(directory, "table"), options.records)
        reviser = shlex.join([sys.executable, "-S", "reviser.py"])
        for arguments in (["annotate", "--backfill"], ["revise", "--with", reviser]) if options.kills else ():
            measure_kills(Path(directory, arguments[0]), arguments, options.kills)


if __name__ == "__main__":
    main()
