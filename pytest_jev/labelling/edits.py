"""Measures an editor's changes between a draft and its published version, to suggest labels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from msgspec import Struct

from pytest_jev.core.cases import Label
from pytest_jev.core.serialization import format_line

MAX_STYLE_RATE = 0.1  # a larger share of restyled words suggests a fail
_AUTOJUNK_WORD_COUNT = 3000  # above this, the matcher skips the most frequent words, for speed
_TOKEN = re.compile(r"https?://[^\s)>\]]*[\w/]|\d+(?:[.,:/-]\d+)*%?|[^\W\d]\w*(?:'\w+)?|[.!?:\n]")
_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS, 2)}
_FACT_WORDS = {
    *("not", "no", "never", "none", "all", "always", "every", "only", "most"),
    *("half", "double", "twice", "hundred", "thousand", "million", "billion"),
}


class Edits(Struct, frozen=True):
    word_count: int  # of the longer text
    style_count: int  # changed words
    fact_count: int
    facts: tuple[str, ...]  # each as "old -> new"

    @property
    def rate(self) -> float:
        return min((self.style_count + self.fact_count) / (self.word_count or 1), 1.0)

    def suggest_style_label(self, question_id: str) -> Label:
        rate = min(self.style_count / (self.word_count or 1), 1.0)
        verdict = "fail" if rate > MAX_STYLE_RATE else "pass"
        return Label(question_id, verdict, reason=f"{rate:.0%} of the words were restyled.")

    def suggest_fact_label(self, question_id: str) -> Label:
        if not self.fact_count:
            return Label(question_id, "pass", reason="No fact was edited.")
        facts = format_line("; ".join(self.facts), 200)
        return Label(question_id, "fail", reason=f"Facts were edited: {facts}")


class _Word(Struct, frozen=True):
    text: str
    normalized: str  # equal for Five, five and 5
    starts_sentence: bool


def measure_edits(draft: str, published: str) -> Edits:
    """Count the edited words. A fact is a number, a name, a link, a negation or a quantifier."""
    old, new = list(_split_words(draft)), list(_split_words(published))
    fact_words = _find_fact_words([*old, *new])
    # A fact that still follows the same word has only moved.
    old_counts, new_counts = Counter(_iterate_bigrams(old)), Counter(_iterate_bigrams(new))
    is_removed, is_added = (
        [pair[1] in fact_words and old_counts[pair] != new_counts[pair] for pair in _iterate_bigrams(words)]
        for words in (old, new)
    )
    sequences = [word.normalized for word in old], [word.normalized for word in new]
    matcher = SequenceMatcher(None, *sequences, autojunk=len(new) > _AUTOJUNK_WORD_COUNT)
    style_count, fact_count, facts = 0, 0, []
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            continue
        count = max(sum(is_removed[old_start:old_end]), sum(is_added[new_start:new_end]))
        style_count += max(old_end - old_start, new_end - new_start) - count
        fact_count += count
        if count:
            facts.append(f"{_join_words(old[old_start:old_end])} -> {_join_words(new[new_start:new_end])}")
    return Edits(max(len(old), len(new)), style_count, fact_count, tuple(facts))


def _split_words(text: str) -> Iterator[_Word]:
    text = re.sub(r"(?<=[Cc])an(?:'t|not)\b", "an not", text.replace("’", "'"))
    starts_sentence = True
    for token in _TOKEN.findall(re.sub(r"n't\b", " not", text)):
        if token not in ".!?:\n":
            normalized = re.sub(r"(?<=\d),(?=\d{3}\b)", "", token.lower())
            yield _Word(token, _DIGITS.get(normalized, normalized), starts_sentence)
        starts_sentence = token in ".!?:\n"


def _find_fact_words(words: Sequence[_Word]) -> set[str]:
    """A name is a word that is capitalized in mid-sentence, and never in lower case."""
    capitalized = {word.normalized for word in words if word.text[0].isupper() and not word.starts_sentence}
    names = capitalized - {word.normalized for word in words if word.text[0].islower()}
    numbers_and_links = {word.normalized for word in words if re.search(r"\d|://", word.normalized)}
    return {name for name in names if name.partition("'")[0] != "i"} | numbers_and_links | _FACT_WORDS


def _iterate_bigrams(words: Sequence[_Word]) -> Iterator[tuple[str, str]]:
    """Yield each word with its predecessor in the sentence."""
    for previous, word in pairwise([*words[:1], *words]):
        yield "" if word.starts_sentence else previous.normalized, word.normalized


def _join_words(words: Sequence[_Word]) -> str:
    return format_line(" ".join(word.text for word in words), 80) or "(nothing)"
