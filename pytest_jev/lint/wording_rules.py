"""Rules for the wording of a question. Each returns the text that it matched, or "".

The rules read English, in lower case, with X in place of each name in backticks and each quotation.
"""

import re
from collections.abc import Callable, Mapping

from pytest_jev.core.questions import NO, YES, Question
from pytest_jev.core.serialization import JsonValue, format_value


def _join_patterns(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def _join_words(words: str) -> str:
    """Return a pattern for any of `words` as a whole word. An underscore stands for a space."""
    return rf"\b{_join_patterns(*words.split()).replace('_', ' ')}\b"


_AUXILIARY = _join_words("does do did is are was were has have can could will would should")
_EXAMPLES = _join_words(r"such_as like for_example for_instance e\.g including")
_SUBCLAUSE = _join_patterns(
    _EXAMPLES, _join_words("that which who whose where when if because even between"), "[:;(]"
)
_NUMBER = _join_patterns(
    r"[$€£]?\b\d[\d.,]*",
    _join_words(
        "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty"
    ),
    _join_words("sixty seventy eighty ninety half (?:a_|one_)?(?:dozen|hundred|thousand|million)"),
)
_UNITS = _join_words("characters chars words lines sentences paragraphs files commits items options times")

_NEGATIVE = _join_patterns(
    _join_words("not never none nothing nobody nowhere neither nor cannot free_of free_from fails?_to"),
    _join_words("avoids? lacks? lacking absent absence refrains? untrue false_that steers?_clear"),
    _join_words(
        "(?:wrong|false|incorrect|inaccurate)_to (?:stays?|keeps?)_(?:away|out|clear) unable_to zero"
    ),
    _join_words("without_(?:any|a_single|ever) devoid hardly scarcely anything_but (?:clear|clean)_of"),
    r"\bno\b(?!-)",
    r"\b\w+(?:n['’]t|-free)\b",
)
_VERBS = _join_words(
    """add remove delete update include explain describe mention link list state say name contain cover keep
    document handle follow use provide give have cite introduce fix bump reference match pass preserve avoid
    offer end stay change rename validate write show set make leave come address answer apologi[sz]e ask"""
)
_SECOND_CLAIM = _join_patterns(
    r"\?.*\?",
    rf"(?:\b(?:and|or|but),?|;) (?:also |if so,? )?{_AUXILIARY} (?:X|it|the|they|there|each|every|all|its)\b",
    r"\band (?:why|how|what|which|whether|who)\b|,? plus an?\b|, (?:plus|yet|while) \w+",
    _join_words("as_well_as and_also but_also in_addition_to along_with at_the_same_time"),
    r"\bwhil(?:e|st) (?:also|still|being|keeping|remaining|staying|preserving|maintaining|leaving)\b",
)
_SET_PHRASES = _join_patterns(
    "X and X",
    r"X and (?:the|its) \w+ (?:in|of) X",
    r"\band then\b",  # the steps of one act
    _join_words(
        "terms_and_conditions cop(?:y|ied)_and_pasted? drag_and_drop before_and_after back_and_forth"
    ),
)
_BOUND = _join_words("at_least at_most exactly only up_to fewer_than all (?:minimum|maximum)_of")
_HAVING = _join_words("have has contains? lists? touch(?:es)? includes? adds? gives? there")
_COUNTING = _join_patterns(
    _join_words(
        "how_many as_many twice thrice majority outnumbers? tally totals (?:odd|even|equal|same)_number"
    ),
    _join_words("most_of_the most_(?:of|[a-z]+s) how_often more_often (?:most|least)_(?:common|frequent)"),
    r"(?<!phone )(?<!version )\bnumber of\b",
    r"\bcounts?\b(?! as\b)",
    rf"{_BOUND} {_NUMBER}",
    r"\b(?:more than|exactly|at most) (?:once|one\b(?! (?:of|option|answer)))",
    rf"{_NUMBER} or (?:more|fewer)\b",
    r"\b(?:more|fewer) \w+(?: \w+){0,3} than\b",
    rf"(?:{_HAVING}|\bmore than) {_NUMBER} (?:\w+ )?\w+s\b",
    rf"{_NUMBER}[ -]{_UNITS}",
)
_AGAINST = _join_words(
    r"""\w+er_than more_than above below over under beyond past between within about around equals? equal_to
    reach by"""
)
_COMPARATIVE = _join_words(
    "greater higher lower larger smaller bigger longer shorter cheaper faster slower less"
)
_NUMBERS = _join_patterns(
    rf"{_AGAINST} {_NUMBER}",
    rf"{_COMPARATIVE} than\b",
    _join_words(
        "exceeds? per_?cent(?:age)? adds?_up sums?_(?:up_)?to sum_of product_of average_of divisible"
    ),
    _join_words("doubles? triples? halves? as_(?:much|high|large|long|fast)_as outweighs? arithmetic"),
    r"\b(?:total|sum|calculation)s?\b.*\b(?:correct|right|match)",
    _join_words("(?:go|goes|gone|went)_(?:up|down) highest lowest largest smallest cheapest in_range"),
    r"\b(?:increas|decreas|gr[oe]w|shr[iua]nk|r[io]se|f[ae]ll|drop)\w*\b.*\b(?:between|compared|relative)\b",
    _join_words(
        "within_(?:the_)?(?:budget|limit|quota|range|tolerance) (?:over|under)_(?:the_)?(?:budget|limit)"
    ),
    r"[<>]=? ?\d|\d ?%",
    rf"{_NUMBER} (?:\w+ )?or (?:less|above|below|\w+er)\b",
)
_WHEN = _join_patterns(
    _join_words("dates? dated deadline timestamps? today years? months? weeks? days? hours? quarter"),
    _join_words(
        r"(?:19|20)\d\d january february march april june july august september october november december"
    ),
)
_ORDER = _join_words(
    """before after earlier later older newer prior precedes? within since past future ago recent order apart
    between ahead_of earliest latest oldest newest the_last the_next passed as_of until already
    still the_same follows? sooner"""
)
_DATE_ORDER = _join_words(
    r"chronological\w* expired overdue (?:pre|post)-?dates? out_of_date"
    " newest oldest earliest most_recent in_the_(?:future|past)"
    " (?:earlier|later|older|newer|sooner|more_recent)_than"
)
_DECISION = _join_words("merged? approved? accept(?:ed)? reject(?:ed)? ship(?:ped)? publish(?:ed)?")
_OVERALL = _join_patterns(
    r"\b(?:ready|safe|ok|okay|good|fit|suitable) (?:to|for) (?:be )?"
    r"(?:merg|ship|deploy|releas|publi|prod|go)\w*",
    rf"\b(?:should|can|would)\b.{{0,40}}{_DECISION}",
    r"^would (?:an?|the|our|most) \w+",  # some person's opinion
    _join_words(r"sign[-_]off pass_(?:code_)?review up_to_(?:our_)?standards? meets?_our_\w+ worth_\w+ing"),
    _join_words(
        "would_you do_you_(?:like|think) overall lgtm production[-_]ready best_practices? good_enough"
    ),
    _join_words(
        r"(?:decent|fine|great|solid|nice)_job (?:happy|satisfied|comfortable)_with up_to_(?:scratch|par)"
    ),
    _join_words("any_(?:problems?|issues?|bugs?|mistakes?|concerns?) anything_wrong makes?_sense how_good"),
    _join_words("(?:high|good|poor|low|code|the)[-_]quality well[-_](?:written|designed|structured|done)"),
    _join_words(
        r"looks?_(?:good|right|fine|ok) improves?_the_code\w* a_good_\w+ the_right_(?:approach|way|thing)"
    ),
)
_PRAISE = _join_words(
    """good bad ok okay fine nice acceptable appropriate reasonable sensible elegant clean maintainable
    readable adequate proper satisfactory sound solid robust risky safe secure better great worthwhile
    decent effective helpful useful polished tidy idiomatic suitable sufficient
    engaging compelling interesting well properly appropriately adequately"""
)
_VAGUE = _join_patterns(
    rf"{_PRAISE}(?: enough)?\W*$", r"^is (?:this |the )?(?:change|code|X)(?: in X)? (?:correct|right)\W*$"
)
_DEGREES = _join_words(
    """very somewhat quite fairly slightly mostly partly partially extremely highly moderately fully
    completely not no at all a bit little some level score stars? points? out of none low lowest medium mid
    moderate high highest poor bad terrible awful fair average below above ok okay good great excellent
    outstanding perfect weak strong best worst easy hard minor major severe neutral strongly agree disagree
    needs? much improvement meets? exceeds? expectations? (?:un)?(?:acceptable|satisfactory) (?:in)?adequate
    never rarely sometimes often always small large quality"""
)
_OPAQUE = _join_patterns(
    r"[a-z]|[ivx]+|\d+|foo|bar|baz|alpha|beta|gamma|first|second|third",
    r"(?:opt(?:ion)?|cat(?:egory)?|type|class|choice|label|bucket|group|kind|tier)"
    r"(?:[ _-]?\d+|[ _-](?:[a-z]|one|two|three)|[a-d])",
    r"[a-z]{1,4}[ _.-]?\d[\w.-]*|[a-z]+[ _-](?:\d|[a-e])",
    r"[^\Waeiouy]{2,4}(?<=[a-z])",  # initials, such as BF
)


def extract_question_text(question: Question) -> str:
    """Return the interrogative sentences. The others give detail, where a negation or an "and" is valid."""
    text = " ".join(" ".join(_list_strings(question.instructions)).lower().split())
    text = re.sub(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'(?!\w)", "X", text)
    sentences = re.split(r"(?<=[.?!])(?<!e\.g\.)(?<!i\.e\.) ", text)
    return " ".join(sentence for sentence in sentences if sentence.endswith("?")) or sentences[0]


def describe_inversion(question: Question) -> str:
    """Return the edit that keeps the verdicts of `question` when it is reworded to ask the opposite."""
    if question.type != "noul" or not isinstance(question.expect, frozenset):
        return "invert its options or expected answers"
    return f'set "expect: {NO if YES in question.expect else YES}"'


def _list_strings(value: JsonValue) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for each in value for text in _list_strings(each)]
    return [] if value is None else [format_value(value)]


def _search_text(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[0][:50] if match else ""


def _strip_asides(text: str) -> str:
    """Remove an opening such as "ignoring typos," and the examples at the end."""
    if not re.match(rf"{_AUXILIARY}|wh|how", text):
        text = re.sub(rf"^[^?]*?, (?={_AUXILIARY})", "", text)
    text = re.sub(
        r"^(?:is it (?:true|the case|correct) that|which|where|when) |\b(?:whether )?or not\b", "", text
    )
    return re.sub(rf"{_EXAMPLES}[^?]*", "", text)


def _extract_main_clause(text: str) -> str:
    return re.split(_SUBCLAUSE, _strip_asides(text))[0]


def _find_negation(question: Question, text: str) -> str:
    """Find a negation in the main clause, or two anywhere. One in a subclause only describes a flaw."""
    negations = re.findall(rf"{_NEGATIVE}|\b(?:without|unless)\b", _strip_asides(text))
    if len(negations) > 1:
        return " ... ".join(negations[:2])
    return _search_text(_NEGATIVE, re.split(r"\b(?:with|but)\b", _extract_main_clause(text))[0])


def _find_second_claim(question: Question, text: str) -> str:
    text = re.sub(_SET_PHRASES, "X", text)
    if match := _search_text(_SECOND_CLAIM, _strip_asides(text)):
        return match
    if question.type == "choice":
        return ""
    return _search_text(r"[\w-]+,? and [\w-]+", _extract_main_clause(text)) or _search_text(
        rf", and {_VERBS}", text
    )


def _find_counting(question: Question, text: str) -> str:
    return _search_text(_COUNTING, _strip_asides(text))


def _find_numeric_comparison(question: Question, text: str) -> str:
    """Find a numeric comparison, unless the counting rule already reports it."""
    return "" if _find_counting(question, text) else _search_text(_NUMBERS, _strip_asides(text))


def _find_date_order(question: Question, text: str) -> str:
    names = " ".join(question.evidence_names)
    dated = _search_text(r"(?<!up)(?<!candi)date|deadline|_at\b|_on\b|expir|due\b", names) or _search_text(
        _WHEN, text
    )
    return _search_text(_DATE_ORDER, text) or (dated and _search_text(_ORDER, _strip_asides(text)))


def _find_vague_verdict(question: Question, text: str) -> str:
    """Find a vague verdict. Criteria can define "clean", but not "ready to merge"."""
    main = _extract_main_clause(text)
    if re.search(r"^(?:does|do) (?:the \w+ in )?X (?:say|state|claim|mark|call|tell)\b", main):
        return ""  # it asks what the text says, not what the judge thinks
    return _search_text(_OVERALL, main) or ("" if question.criteria else _search_text(_VAGUE, main))


def _find_bare_levels(question: Question, text: str) -> str:
    if question.type != "score" or not isinstance(criteria := question.criteria, list | tuple):
        return ""
    levels = [" ".join(_list_strings(level)).lower() for level in criteria]
    # What is left of "unclear, somewhat clear, very clear" is one word each.
    remainders = [re.findall(r"[^\W\d_]+", re.sub(_DEGREES, "", level)) for level in levels]
    bare = [
        level
        for level, remainder in zip(levels, remainders, strict=True)
        if not remainder or (level.isascii() and len(remainder) == 1)
    ]
    return ", ".join(bare)[:50] if len(bare) * 2 > len(levels) else ""


def _find_opaque_options(question: Question, text: str) -> str:
    options = question.options if question.type == "choice" else ()
    names = [name for name in options if re.fullmatch(_OPAQUE, name.lower())]
    return ", ".join(names)[:50] if len(names) * 2 > len(options) else ""


_IN_CODE = 'which models get wrong; use "type: code"'
RULES: Mapping[str, tuple[Callable[[Question, str], str], str]] = {
    "negation": (_find_negation, "a negation; ask the opposite question without it, and {inversion}"),
    "two-claims": (_find_second_claim, "two claims in one question; make it two questions"),
    "counting": (_find_counting, f"counting, {_IN_CODE}"),
    "numbers": (_find_numeric_comparison, f"a numeric comparison, {_IN_CODE}"),
    "dates": (_find_date_order, f"the order of dates, {_IN_CODE}"),
    "vague": (
        _find_vague_verdict,
        "a vague or overall verdict; ask for one fact that can be seen in the text",
    ),
    "bare-levels": (_find_bare_levels, "levels that are numbers or degrees; say what can be seen at each"),
    "opaque-options": (
        _find_opaque_options,
        "option names that mean nothing, yet the model reads them; use words",
    ),
}
