"""Counts the badly written questions that lint detects, and the sound ones that it flags.

    python benchmarks/lint_sets/measure.py

The sets were written without sight of the rules. Rules changed in the light of them need new sets.
"""

import json
import tempfile
from pathlib import Path

import yaml

from pytest_jev.layout import Layout
from pytest_jev.lint.findings import lint_project
from pytest_jev.lint.wording_rules import RULES
from pytest_jev.parsers.project import Project

FIELDS = "title description diff changelog ticket reply order summary source body report"
RECORD = dict.fromkeys(FIELDS.split(), "Some text")


def build_question(entry):
    question = {"type": "noul", "instructions": entry["ask"]}
    if "levels" in entry:
        return question | {"type": "score", "criteria": entry["levels"], "expect": 1}
    if "options" in entry:
        return question | {"type": "choice", "criteria": entry["options"], "expect": [*entry["options"]][:1]}
    return question


def list_finding_codes(entry):
    """Return lint's codes for a project whose only question is `entry`, with a known-bad case."""
    files = {
        "record.json": RECORD,
        "questions/q.yaml": {"subjects": "record.json", "questions": {"q": build_question(entry)}},
        "known_bad/q.yaml": {"subject": RECORD, "must_fail": ["q"]},
    }
    with tempfile.TemporaryDirectory() as directory:
        for name, content in files.items():
            Path(directory, name).parent.mkdir(exist_ok=True)
            Path(directory, name).write_text(json.dumps(content), "utf-8")
        return [finding.code for finding in lint_project(Project(Layout.find_nearest(Path(directory))))]


def lint_set(name):
    entries = yaml.safe_load((Path(__file__).parent / name).read_bytes())
    return [(entry, list_finding_codes(entry)) for entry in entries]


def main():
    bad, good = lint_set("bad.yaml"), lint_set("good.yaml")
    wording_faults = [(entry, codes) for entry, codes in bad if entry["fault"] in RULES]
    for title, results in (("bad", bad), ("  of them, faults of wording", wording_faults)):
        detected_count = sum(bool(codes) for _, codes in results)
        matched_count = sum(entry["fault"] in codes for entry, codes in results)
        print(f"{title}: {detected_count} of {len(results)} detected, {matched_count} with the intended code")
    print(f"good: {sum(bool(codes) for _, codes in good)} of {len(good)} flagged")
    for entry, codes in (*bad, *good):
        if entry["fault"] not in codes if "fault" in entry else codes:
            print(f"  {entry.get('fault', 'good')}, found {', '.join(codes) or 'nothing'}: {entry['ask']}")


if __name__ == "__main__":
    main()
