"""Notices text that is not in English, the only language that the models know."""

import re

NOT_ENGLISH = "This review does not seem to be in English, so its findings are not reliable."

_SAMPLE = 3_000
_WORD = re.compile(r"(?<![\\\w])[^\W\d_]+")
# Latin and Greek letters, and those that Unicode sets aside for mathematics.
_LATIN_OR_MATHS = re.compile("[a-z\u00aa-\u03ff\u1d00-\u214f\ufb00-\ufb06\U0001d400-\U0001d7ff]")
_GREEK_WORD = re.compile("[\u0386-\u03ce]{4,}")
_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """the of and to is are that this it for with be not on as by from have has would could
        should or but which what why how there they their you we paper authors please does""",
    )
)
# Common words of German, French, Spanish, Portuguese, Italian, Dutch, Swedish, Polish, Czech,
# Romanian, Turkish, Indonesian, Vietnamese, Finnish and Hungarian that English does not have.
_FOREIGN = frozenset(
    re.findall(
        r"\w+",
        """der die das und ist sind nicht ein eine einem einer mit für von zu auf wird werden sich
        auch wie warum bitte sie zum im dem den keine le la les des du de un une est sont pas ne que
        qui dans pour sur avec ce cette il pourquoi aux el los las una es en con por para del se qué
        muy cómo más não uma são da dos os em com um é na muito di che è della non gli sono perché
        nel het een niet van zijn voor wordt och är att inte det som för på og er ikke til nie jest
        się że czy oraz są je jsou není și este nu în sunt ve bir bu için değil çok neden ile daha
        yang dan tidak ini dengan untuk dari là của và không các có được ja ei ovat että az és nem
        hogy egy""",
    )
)
_FOREIGN_BYTES = frozenset(word.encode() for word in _FOREIGN)
_ASCII = bytes(range(128))
_ONLY_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))


def is_english(text: str) -> bool:
    """In doubt, as with a few words or a formula, it is."""
    sample = text[:_SAMPLE].lower()
    if _has_no_foreign_sign(sample):
        return True
    words = _WORD.findall(sample)
    letters = "".join(words)
    if not letters.isascii():
        others = len(_LATIN_OR_MATHS.sub("", letters))
        others += sum(len(word) for word in words if _GREEK_WORD.fullmatch(word))
        if others >= max(4, len(letters) / 5):
            return False
    english = sum(word in _ENGLISH for word in words)
    foreign = [word for word in words if word in _FOREIGN]
    if len(set(foreign)) >= 2 and len(foreign) > 2 * english:
        return False
    # Another language in Latin letters shows in its accents, and in the lack of English words.
    accented = sum(not word.isascii() and len(word) > 3 for word in words)
    return not (accented >= max(3, len(words) / 10) and english <= len(words) / 50)


def _has_no_foreign_sign(sample: str) -> bool:
    """A quick test that most reviews pass: no letter beyond ASCII, and at most one foreign word."""
    data = sample.encode(errors="replace")
    if _WORD.search(" ".join(data.translate(None, _ASCII).decode())):
        return False
    return len(_FOREIGN_BYTES.intersection(data.translate(_ONLY_LETTERS).split())) < 2
