"""Inserts flaws into merged changes, to obtain bad cases of realistic size."""

import random
from collections.abc import Sequence
from copy import replace
from importlib import resources
from pathlib import PurePosixPath

from pytest_jev.core.cases import Case
from pytest_jev.core.diffs import parse_diff
from pytest_jev.core.questions import Question
from pytest_jev.core.serialization import compute_hash
from pytest_jev.core.subjects import Subject
from pytest_jev.parsers.cases import read_cases

HOSTS_PER_FLAW = 5
_DEFAULT_PATH = "src/changed"  # for a flaw whose diff names no file
_DERIVED_EVIDENCE = ("files", "criteria")


def read_pack_flaws(question: Question) -> list[Case]:
    """Return the packaged flaws for `question`, if it is defined in the file of the pack that has its id."""
    pack = PurePosixPath(question.location.path).stem
    resource = resources.files("pytest_jev") / "packs" / pack / "flaws" / f"{question.id}.jsonl"
    return list(read_cases(resource.read_bytes(), f"{pack}/{resource.name}")) if resource.is_file() else []


def compute_flaw_key(flaw: Subject) -> str:
    """Return a hash that ignores paths, positions and context, so that copies of one flaw count once."""
    files = parse_diff(str(flaw.evidence.get("diff") or ""))
    lines = [line for file in files for line in file.body.split("\n") if line.startswith(("+", "-"))]
    return compute_hash([" ".join(line.split()) for line in lines] or flaw.select_evidence(flaw.evidence))


def select_hosts(changes_by_size: Sequence[Subject], seed: str) -> list[Subject]:
    """Return one change from each of `HOSTS_PER_FLAW` size quantiles, the same ones for the same `seed`."""
    count, generator = min(HOSTS_PER_FLAW, len(changes_by_size)), random.Random(seed)
    bounds = [index * len(changes_by_size) // max(count, 1) for index in range(count + 1)]
    return [changes_by_size[generator.randrange(bounds[index], bounds[index + 1])] for index in range(count)]


def inject_flaw(host: Subject, flaw: Subject) -> Subject:
    """Return `host` with the files of `flaw` among its own. Without a diff, `flaw` replaces its fields."""
    evidence = {name: value for name, value in host.evidence.items() if name not in _DERIVED_EVIDENCE}
    if diff := flaw.evidence.get("diff"):
        files = [file.text for file in parse_diff(str(host.evidence["diff"]))]
        index = random.Random(host.id + flaw.id).randint(0, len(files))
        evidence["diff"] = "".join([*files[:index], *_format_files(str(diff)), *files[index:]])
    else:
        evidence |= flaw.evidence
    return replace(host, id=f"{flaw.id}[{host.id}]", evidence=evidence)


def _format_files(diff: str) -> list[str]:
    """Return the files of `diff` with git's headers, without which they would join the preceding file."""
    texts = []
    for file in parse_diff(diff.removesuffix("\n") + "\n"):
        path, header, body = file.paths[-1] if file.paths else _DEFAULT_PATH, file.header, file.body
        if not header.startswith("diff --git "):
            header = f"diff --git a/{path} b/{path}\n" + (header or f"--- a/{path}\n+++ b/{path}\n")
        if body and not body.startswith("@@"):
            old, new = (sum(not line.startswith(sign) for line in body.splitlines()) for sign in "+-")
            body = f"@@ -1,{old} +1,{new} @@\n{body}"
        texts.append(header + body)
    return texts
