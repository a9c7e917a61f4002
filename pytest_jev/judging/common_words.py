"""Words that appear near secrets' names in code and prose. A literal made only of these is no password."""

from pytest_jev.core.scanning import compile_lazily

_WORD_LIST = """
    a about above accept access account action activate active add address admin administrator after again
    agent algorithm all allow already also always an and anonymous another any api app application are
    argument arguments array as ascii ask async at attribute auth authenticate auto automatic available back
    backend bad bar base basic bcryptjs be bearer because been before below between binary blank block body
    bool boolean both box browser btn buffer button by bytes cache call callback can cancel cannot captcha
    challenge change char character check checkbox choice class clean clear click client close code column
    command common complete complexity config configure confirm connect contain content context control copy
    correct create current custom danger dark data database date debug decode decrypt default delete deny
    describe detail development dialog different digest digit direct directory disable display do does
    domain done dummy during edit either else email empty en enable encode encrypt end enforce engine enough
    enter entry environment equal error event example except exist expect expire expiry external fail
    failure fake false feature field file fill filter first flag float focus foo for forbidden force forgot
    forgotten form format found from full function general generate generic get given global group guest
    handle has hash have header help here hex hidden hide hint history home host hostname how html http icon
    id identity if ignore in include incorrect index info initial inline input insecure insert instance
    instead int integer interactive internal into invalid invite is it item its json keep keyword label
    language large last later ldap least left legacy length letter level light limit line link list load
    local localhost lock log logger login logout long lookup lost lower lowercase mail main manage mandatory
    manual mask master match max maximum may me member message meta method middleware min minimum mismatch
    miss modal mode model module more must mysql name native necessary need never new next no none normal
    not note notice now null number numeric object of off old on once one only open option optional or
    organization original other otherwise output override own owner page param parameter parse path pattern
    payload permission person phone placeholder plain plaintext please policy port post postgres postgresql
    prefix present previous primary private process production profile project prompt property protect
    provide provider proxy public query random raw read readonly recover recovery redact redirect redis
    reference refresh register registration remember remote remove repeat replace request require
    requirement reset resource response restore result return reveal right role root rotate rule same sample
    save schema scheme scope search second secondary section secure security see select send sensitive sent
    server service session set setting setup short should show shown sign signin signup similar simple site
    size small so some source special specify staff standard start state static status stdin step storage
    store strength strict string strong style subject submit success successful such sufficient superuser
    supply support symbol system table target team temp template temporary test text than that the their
    them then there these this through time timeout title to toggle too tool true try type unauthorized
    undefined unique unknown unless unlock unset until unusable up update upper uppercase url usable usage
    use user username valid validate validator value varchar variable verify version via view visibility
    visible warn was weak web webhook when where whether which while widget will window with within without
    work would write wrong yes you your
"""
_WORDS = frozenset(_WORD_LIST.split())
_SECRET_WORD = compile_lazily(r"pass(?:word|wd|phrase|code|key)?|pwd|secret|token|credential|key")
_WORD = compile_lazily(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_INFLECTION = compile_lazily(r"(?:s|es|d|ed|ing|er|ers|ly|ion|ions|ation|ment)$")


def is_common_phrase(text: str) -> bool:
    """Return whether every word of `text` is common, as in "new-password", "autocomplete" or "isRequired"."""
    words = _SECRET_WORD.sub(" ", " ".join(_WORD.findall(text)).lower()).split()
    return all(map(_is_common_word, words))


def _is_common_word(word: str) -> bool:
    stem = _INFLECTION.sub("", word)
    if not stem or not _WORDS.isdisjoint((word, word[:-1], stem, f"{stem}e", stem[:-1], f"{stem[:-1]}y")):
        return True
    return any(word[:index] in _WORDS and word[index:] in _WORDS for index in range(3, len(word) - 2))
