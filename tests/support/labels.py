"""Reads a test project's labels, and the label commands that a run prints."""

import json
import re
import shlex

from pytest_jev.judging.audit import is_audited
from pytest_jev.layout import Layout
from pytest_jev.parsers.project import Project


def load_project(project):
    return Project(Layout.find_nearest(project.path))


def read_cases(project):
    return load_project(project).cases


def read_labels(project):
    return [label for case in read_cases(project) for label in case.labels]


def find_commands(result, name="label"):
    """Return the arguments of each distinct `name` command in the output, with a reason filled in."""
    output = result.stdout.str().replace("%0A", "\n")  # an annotation escapes its line breaks
    commands = dict.fromkeys(re.findall(rf"pytest-jev ({name} .* --reason .*)", output))
    return [shlex.split(command.replace('"..."', "Reviewed")) for command in commands]


def list_record_ids(count, *, audited):
    """Return the first `count` of r0, r1, ... that are, or are not, in the audit sample."""
    return [id for number in range(1000) if is_audited(id := f"r{number}") == audited][:count]


def judge_records(project, server, texts):
    """Judge a bank with the question `q`. `texts` maps a record's id to its text, which ends with its p."""
    project.write(
        "bank.jsonl", "".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in texts.items())
    )
    question = {"type": "noul", "instructions": "Is `text` polite?"}
    project.write("questions/q.yaml", {"subjects": "bank.jsonl", "questions": {"q": question}})
    server.answer = lambda id, question, evidence: float(evidence["text"].split()[-1])
    return project.pytest("-m", "jev")
