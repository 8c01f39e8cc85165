"""Tells thank-you notes and reminders from answers.

A thank-you that is left in costs nothing, but an answer that is dropped makes a false open point.
So a note must both sound like a courtesy and have next to no word that an answer would need.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from mlmc.readers.openreview.notes import Note
from mlmc.readers.openreview.rounds import SITTING, part_number

_LONGEST_COURTESY = 1_500
_LONGEST_POINTER = 200  # a text that only points to its title
_SENTENCE = re.compile(r"[^.!?\n]+")
_COURTESY = re.compile(
    r"thank|grateful|gratitude|appreciat|\bdear\b|regards|sincerely|\bbest\b|\bauthors\b|\bhope\b"
    r"|\b(?:glad|happy|pleased|delighted|eager|willing)\b|look(?:ing)? forward|remind|deadline"
    r"|let us know|feel free|hesitate|(?:discussion|rebuttal|response) (?:period|phase|stage)"
    r"|(?:further|additional|other|remaining|any|more) (?:questions?|concerns?|comments?|feedback)"
    r"|(?:address\w*|resolv\w*) (?:\w+ ){0,3}(?:concerns|questions)|your (?:score|rating|time)"
    r"|our (?:\w+ )?(?:responses?|rebuttal|reply)|\bkindly\b",
    re.IGNORECASE,
)
_SUBSTANCE = re.compile(
    r"\b(?:will|however|but|because|agree|disagree|see|find|added|fixed|corrected|revised|updated"
    r"|table|figure|section|appendix)\b",
    re.IGNORECASE,
)
_REMINDER = re.compile(
    r"remind|look(?:ing)? forward to (?:your|the|hearing|further|feedback)|awaiting|last day"
    r"|deadline|had (?:a|the) chance|like to hear|(?:provide|any) further (?:clarif|question)"
    r"|(?:discussion|rebuttal) (?:period|phase|stage)[^.\n]{0,40}\b(?:end|clos|near|approach)",
    re.IGNORECASE,
)
_ANSWER_LAYOUT = re.compile(r"^\s{0,4}(?:>|\||[*#\[( ]{0,6}[QWA]?\d{1,2}[.:)\]])", re.MULTILINE)
_TITLED_REMINDER = re.compile(r"remind", re.IGNORECASE)
# A table, a quotation, a result, or a change to the paper.
_EVIDENCE = re.compile(
    r"^\s{0,4}[>|]|\d\.\d|\d ?%|https?:|\b(?:added|fixed|corrected|removed|rewrote|rewritten|cited?"
    r"|table|fig(?:ure)?|section|appendix|theorem|lemma|equation)\b",
    re.IGNORECASE | re.MULTILINE,
)
_CLAUSE = re.compile(r"[^.!?,;:\n]+")
_ABOUT_THE_DISCUSSION = re.compile(
    r"\b(?:you(?:r| may| could)|concerns|discussion|feedback|our (?:respons|rebuttal))",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]+")
_GREETED = re.compile(r"reviewer[ _#*]{0,3}\w{1,4}\b")
# The first five letters of the words that thanks and reminders are made of.
_STEMS = frozenset(
    word[:5]
    for word in re.findall(
        r"\w+",
        """
        a about after again all also always am an and another any anything are as at be been before
        being both but by can could d did do does during each else for from further had has have
        having here how i if in into is it its just ll m may me might more most much my need no not
        now of on once or other our out over please re s should since so some still such t than that
        the their them there these they this those through to too until up upon us ve very was we
        well were what when whether which while who will with within would yet you your
        acknowledge additional address adequately advance advice answer appreciate approach ask
        assessment attention author available await aware based believe best busy care careful
        chance chair check clarify clear close come coming comment concern conclude confirm
        consider constructive continue conversation current date day days deadline dear dedicate
        deeply delighted detail discuss draw drawing due eager earlier effort encourage end ending
        ends engage enhance ensure evaluate explain express feedback feel final follow forward free
        friendly fully gentle get give given glad good grateful gratitude great greatly happy hear
        hearing hello help helpful helped hesitate hi highly hope hoping hours important improve
        increase inquire insight invaluable issue keen kind kindly know last left less let like
        look looking made make manuscript many matter near nearing nears new nov november offer
        open opportunity paper period phase pleased point positive possible post posted precious
        previous process prompt provide quality question raise raised raising rating reach read
        reading ready really rebuttal receive recognition recommend reconsider regards remain
        remind reply replies request require resolve respond review satisfy schedule score
        see sincerely soon spend spent stage submission suggest support take taken taking thank
        thanks think thorough thoughtful time timely today truly two understand update valuable
        value wait waiting want wanted warm welcome willing window wish wishes wonder words
        work write anticipate apologize case closing commit contact contribution crucial don
        effectively expectation expertise extend genuinely guidance inform input interaction invest
        mind necessary needed only properly queries query respectfully seek sufficiently unclear
        """,
    )
)


def without_courtesies(notes: Sequence[Note]) -> list[Note]:
    """Drop empty notes, and the thanks and reminders that follow a reply."""
    kept: list[Note] = []
    for note in (note for note in notes if note.text):
        is_late = bool(kept) and note.created - kept[-1].created > SITTING
        if not _is_courtesy(note, is_late) or part_number(note):
            kept.append(note)
    return kept


def polite_opening(notes: Sequence[Note]) -> int:
    """How many of the first notes may only announce an answer, and so do not start a round."""
    return sum(1 for _ in takewhile(lambda note: _sounds_polite(note, False), notes))


def says_more_in_title(title: str, text: str) -> bool:
    """Whether an answer may stand in the title, above no text, or "See the title" or the like."""
    if len(text) > _LONGEST_POINTER:
        return False
    in_title, in_text = sum(_own_words(title[:300])), sum(_own_words(text))
    return in_text < min(in_title, 3) and in_title >= (2 if text.strip() else 1)


def _is_courtesy(note: Note, is_late: bool) -> bool:
    """A first answer may be one polite line, so it takes more to drop that than a late note."""
    return (
        len(note.text) <= _LONGEST_COURTESY
        and _has_only_polite_words(note, is_late)
        and _sounds_polite(note, is_late)
        and not _EVIDENCE.search(note.text)
    )


def _has_only_polite_words(note: Note, is_late: bool) -> bool:
    if not is_late:
        return not any(_own_words(note.text))
    allowed = 2 if _TITLED_REMINDER.search(note.title) else 1
    counts = ((clause, sum(_own_words(clause))) for clause in _CLAUSE.findall(note.text))
    return all(
        count <= allowed or (count <= 4 and _ABOUT_THE_DISCUSSION.search(clause))
        for clause, count in counts
    )


def _sounds_polite(note: Note, is_late: bool) -> bool:
    text = note.text
    if len(text) > _LONGEST_COURTESY:
        return False
    if is_late and _REMINDER.search(f"{note.title[:300]}\n{text[:250]}"):
        return True
    if _ANSWER_LAYOUT.search(text) or (not is_late and _SUBSTANCE.search(text)):
        return False
    sentences = [sentence for sentence in _SENTENCE.findall(text) if sentence.strip()]
    polite = sum(map(len, sentences))
    needed = (0.6 if is_late else 1) * polite
    # The search is slow, and the longest sentences settle the matter soonest.
    for sentence in sorted(sentences, key=len, reverse=True):
        if len(sentence) >= 250 or not _COURTESY.search(sentence):
            polite -= len(sentence)
            if polite < needed:
                return False
    return True


def _own_words(text: str) -> Iterator[bool]:
    """For each word, whether no thank-you or reminder would need it."""
    words = (match[0] for match in _WORD.finditer(_GREETED.sub("", text.lower())))
    return (word[:5] not in _STEMS and word.removesuffix("s") not in _STEMS for word in words)
