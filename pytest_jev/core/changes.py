"""A change's evidence: what is derived from its description and its diff."""

import re
from collections.abc import Iterator, Sequence
from copy import replace

from pytest_jev.core.markdown import BOLD_RANK, Block, parse_blocks, remove_comments
from pytest_jev.core.scanning import compile_lazily
from pytest_jev.core.subjects import Subject

_PHRASE = compile_lazily(r"acceptance[\s*_-]+criteri(?:a|on)", re.I)
# A title that is an ordinary line: the phrase alone, or a few more words and a colon. Text may follow.
_PLAIN_TITLE = compile_lazily(
    rf"[\W_]*+{_PHRASE.pattern}(?:(?:\s*\([^)]*\))?[\W_]*+|[^:.]{{0,80}}:[*_]*\s*(?P<text>.*))"
    rf"|[^:.]{{0,40}}{_PHRASE.pattern}[^:.]{{0,40}}:[*_]*",
    re.I,
)


def extract_acceptance_criteria(description: str) -> list[str]:
    """Return the criteria under every "Acceptance criteria" title. Their text is hash input."""
    if not _PHRASE.search(description):
        return []
    sections = _find_sections(list(parse_blocks(remove_comments(description))))
    return [text for section in sections for text in _extract_criteria(section) if text]


def derive_change_evidence(subject: Subject) -> Subject:
    """Return `subject` with the evidence that every change has, derived if it was not given."""
    evidence, missing = dict(subject.evidence), dict(subject.missing)
    for name in ("title", "description"):
        if name not in missing and evidence.get(name) is None:
            evidence[name] = ""
    if "diff" in evidence:
        evidence["files"] = subject.paths
    if "description" in missing:
        missing["criteria"] = missing["description"]
    elif "criteria" not in evidence:
        evidence["criteria"] = extract_acceptance_criteria(str(evidence["description"]))
    if isinstance(description := evidence.get("description"), str):
        evidence["description"] = remove_comments(description)
    return replace(subject, evidence=evidence, missing=missing)


def _find_sections(blocks: Sequence[Block]) -> list[list[Block]]:
    """Return the blocks from each title to the next heading of the same or a higher rank."""
    sections: list[list[Block]] = []
    rank = 0  # of the open section's title; 0 outside a section
    for block in blocks:
        is_heading = block.kind == "heading"
        plain = _PLAIN_TITLE.fullmatch(block.text) if block.kind == "text" else None
        if plain or (is_heading and _PHRASE.search(block.text) and not block.text.rstrip("*_").endswith(".")):
            sections.append([Block("text", plain["text"])] if plain and plain["text"] else [])
            rank = min(rank or BOLD_RANK, block.rank or BOLD_RANK)
        elif not rank:
            sections += _find_sections(block.children)
        elif is_heading and block.rank <= rank and not _continues_section(block, sections[-1]):
            rank = 0
        else:
            sections[-1].append(block)
    return sections


def _continues_section(heading: Block, section: Sequence[Block]) -> bool:
    """Under a bold title, a bold line is content if the section starts with one, or it is a sentence."""
    if heading.rank != BOLD_RANK:
        return False
    is_introduction = all(block.kind == "text" and block.text.endswith(":") for block in section)
    starts_bold = any(block.rank == BOLD_RANK for block in section[:2])
    return is_introduction or starts_bold or heading.text.rstrip("*_").endswith(".")


def _extract_criteria(section: Sequence[Block]) -> list[str]:
    """List items, table rows and bold paragraphs are criteria. Without any, each line of text is one."""
    marked = list(filter(None, _extract_marked_criteria(section)))
    if any(block.kind == "item" and block.text for block in section):
        return marked
    headings = (index for index, block in enumerate(section) if _is_lead(block))
    lines = [block.text for block in section[: next(headings, None)] if block.kind == "text"]
    return [line for line in lines if not line.endswith(":")] + marked


def _extract_marked_criteria(section: Sequence[Block]) -> Iterator[str]:
    """A subheading or bold lead forms one criterion with its text. Above a list, it only groups the items."""
    paragraph: list[str] = []
    for block in [*section, Block("heading", "")]:
        if block.kind == "item":
            if paragraph and paragraph[-1].rstrip("*_").endswith(".") and paragraph[0][0] in "*_":
                yield " ".join(paragraph)
            paragraph = []
            yield block.text
        elif _is_lead(block):
            if paragraph and not paragraph[-1].rstrip("*_").endswith(":"):
                yield " ".join(paragraph)
            paragraph = [block.text] if block.text else []
        elif paragraph:
            paragraph.append(block.text)


def _is_lead(block: Block) -> bool:
    return block.kind == "heading" or (block.kind == "text" and block.text.startswith(("**", "__")))
