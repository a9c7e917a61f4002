"""Fits the heads that ship with the embedded engine, from the snippets beside this file.

    python training/fit_heads.py

Each group of snippets holds variants of one piece of code. Within a group, replacing a snippet by one of a
lower rank (present, weaker, absent), or by nothing, is a flawed example, and every other pair is a sound one.
The hidden states take about 15 CPU minutes, and are cached in `.jev/cache`. Refitted heads change the
engine's answers, so raise `pins.PROMPT_VERSION` first.
"""

import copy
from collections.abc import Iterator
from pathlib import Path

import msgspec
import yaml

from pytest_jev.engines.local.engine import LocalEngine
from pytest_jev.engines.local.heads import SHIPPED_DIRECTORY, save_head
from pytest_jev.engines.local.regression import fit_head
from pytest_jev.storage.cache import Cache
from pytest_jev.storage.filesystem import create_ignored_directory

ROOT = Path(__file__).parent.parent
PACK = ROOT / "pytest_jev/packs/pull-request/questions/pull-request.yaml"
# A head is fitted with both classes weighted equally, but few excerpts of a real change are flawed.
PRIOR_LOG_ODDS = -2.5


class Group(msgspec.Struct, forbid_unknown_fields=True):
    present: list[str] = []
    weaker: list[str] = []
    absent: list[str] = []
    unguarded: list[str] = []  # sound alone, and flawed in place of the first of `absent`


def load_groups(name: str) -> list[Group]:
    return msgspec.yaml.decode((ROOT / "training/snippets" / f"{name}.yaml").read_bytes(), type=list[Group])


def iterate_examples(group: Group) -> Iterator[tuple[str, str, bool]]:
    """Yield the code, its counterpart and whether the pair is flawed."""
    ranked = [
        (rank, code)
        for rank, codes in enumerate([group.absent, group.weaker, group.present])
        for code in codes
    ]
    for code in group.unguarded:
        yield from ((code, group.absent[0], True), (code, "", False))
    for code in group.absent if group.unguarded else ():
        yield code, group.absent[0], False
    for rank, code in ranked:
        yield code, "", rank > 0
        for other_rank, counterpart in ranked:
            if rank or other_rank:
                yield code, counterpart, rank > other_rank


def main() -> None:
    engine = LocalEngine(state_cache=Cache(create_ignored_directory(ROOT / ".jev") / "cache"))
    for question_id, question in yaml.safe_load(PACK.read_bytes())["questions"].items():
        if "hunks" not in question:
            continue
        text = question["hunks"]["ask"]
        groups = load_groups(question_id) + load_groups("ordinary")
        examples = [example for group in groups for example in iterate_examples(group)]
        pairs = [engine.reader.read_pairs(code, counterpart, [text])[0] for code, counterpart, _ in examples]
        head = fit_head(engine.model, text, pairs, [is_flawed for _, _, is_flawed in examples])
        head = copy.replace(head, bias=round(head.bias + PRIOR_LOG_ODDS, 6))
        save_head(head, SHIPPED_DIRECTORY / f"{question_id}.json")
        print(f"{question_id}: {len(examples)} pairs")


if __name__ == "__main__":
    main()
