"""What a reviewer says, after the rebuttal, that they did with their rating.

A dump holds only the last rating, so the reviewer's own words are the only record of a change.
"""

import re
from collections.abc import Iterable
from enum import StrEnum


class RatingChange(StrEnum):
    RAISED = "raised"
    KEPT = "kept"
    LOWERED = "lowered"


_RATING = (
    r"(?:scores?(?!-)|scoring|ratings?|grades?|recommendations?|(?<=my )(?:\w+ ){0,2}"
    r"(?:rates?|marks?|vote|assessments?|evaluations?|decision|stance|judge?ment))"
)
# Between a verb and its rating: "my", "the original", "up my previous positive".
_BETWEEN = (
    r"(?: (?:up|to|with|at|by|on|of|my|the|our|your|this|that|its|their|a|an|paper'?s?|thus|and"
    r"|original|initial|current|previous|prior|earlier|overall|final|same|positive|negative|high"
    r"|favou?rable|good|review|existing|already|recommended|recommendation|acceptance|accept|weak"
    r"|borderline|present|assigned|given|own|last|unchanged|\w+ly|\d+)){0,5}"
)
_VERBS = {
    RatingChange.RAISED: r"(?<!\ba )rais\w+|rise|increas\w+|upgrad\w+|improv\w+|bump\w*"
    r"|boost\w*|lift\w*|elevat\w+|upp?(?:ed|ing)?|increment\w*",
    RatingChange.LOWERED: r"(?<!\ba )(?<!the )(?<!my )lower(?:ed|ing)?|decreas\w+|downgrad\w+"
    r"|reduc\w+|drop\w*",
    RatingChange.KEPT: r"keep\w*|kept|maintain\w*|retain\w*|remain\w*|stick\w*|stay\w*|stands?"
    r"|standing|hold\w*|uphold\w*|preserv\w+|leav\w+|sustain\w*|(?:re)?affirm\w*|confirm\w*|insist",
    # These do not say in which direction.
    None: r"(?:chang|updat|adjust|revis|modif|alter|mov|edit)\w*",
}
_PARTICIPLES = {
    RatingChange.RAISED: r"raised|increased|upgraded|upwards?",
    RatingChange.LOWERED: r"lowered|decreased|downgraded|downwards?",
    RatingChange.KEPT: r"unchanged|kept|maintained|stands|(?:remain|stay)\w*|not changed?",
}
_AUXILIARIES = r"(?: (?:of|has|have|is|was|will|does|be|been|now|also|still|\w+ly|\d+)){0,4}"
_STATEMENTS = [
    *((re.compile(rf"\b(?:{v}){_BETWEEN} {_RATING}\b"), c) for c, v in _VERBS.items()),
    *((re.compile(rf"\b{_RATING}{_AUXILIARIES} (?:{p})\b"), c) for c, p in _PARTICIPLES.items()),
]
_FROM_TO = re.compile(r"\b(\d+)\b(?:[^\d.]{0,40} to |\s*-*[>→]\s*)(?:an? )?(\d+)\b")
_TO_ACCEPTANCE = re.compile(r"[^.,]{0,20}\bto (?:\w+ ){0,3}(?:accept|above|positive)")
# These look at the words just before a statement, back to the start of its clause.
_NEGATION = re.compile(
    r"(?:\b(?:not(?! only)|cannot|unable|no(?! matter)|never|insufficient|hard|difficult"
    r"|hesitant|reluctant|prevents?|refrain\w*|without)\b|n't)"
    r"(?:(?!\b(?:and|so|thus|therefore|hence|but|i (?:will|have|am))\b)[^,;:]){0,70}$"
)
_UNDECIDED = re.compile(
    r"\b(?:(?:re)?consider(?:ing)?(?! (?:the|that|all|these|this|your|other|both|its))|may|might"
    r"|could|open to|before|possib\w+|potential\w*|whether|in order (?:for me )?to|would have"
    r"|allow me)\b(?:(?!\b(?:and|so|but|i)\b)[^,;:]){0,45}$|\bbefore i $"
)
_CONDITION = re.compile(
    r"\b(?:(?<!even )if(?! any)|unless|provided that|as long as|once(?! again)|should (?:you|the)"
    r"|until|condition(?:al|ed) on|contingent|in case|pending|had there|not justified)\b"
)
_OTHER_SCORE = re.compile(
    r" (?:for|of|on|in) (?:the )?\W?(?:soundness|presentation|contribution|confidence)"
)
_SPEAKER = re.compile(r"\b(?:my|i|me|the reviewer)\b")
_QUOTED_LINE = re.compile(r"^[ \t]*>.*$", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_MENTION = re.compile(r"scor|rating|grade|recommendation|\bmy ")
_ANY_RATING = re.compile(rf"\b{_RATING}\b")
# Every mention holds one of these, and they are far quicker to look for.
_HINTS = ("scor", "rating", "grade", "recommendation", "my")
_LONGEST_SENTENCE = 600


def rating_change(follow_ups: Iterable[str]) -> RatingChange | None:
    """From a reviewer's notes in order of posting. A later change replaces an earlier statement.

    "I keep my score" after "I raised my score" means the raised one.
    """
    result = None
    for note in follow_ups:
        text = _QUOTED_LINE.sub("", note).lower().replace("’", "'").replace("*", "")
        for sentence in filter(_has_hint, _SENTENCE_END.split(text) if _has_hint(text) else ()):
            said = _said_in(" ".join(sentence[-_LONGEST_SENTENCE:].split()))
            if said and (said is not RatingChange.KEPT or result is None):
                result = said
    return result


def _has_hint(text: str) -> bool:
    return any(map(text.__contains__, _HINTS))


def _said_in(sentence: str) -> RatingChange | None:
    if sentence.endswith("?") or not (_MENTION.search(sentence) and _ANY_RATING.search(sentence)):
        return None
    said = {
        _meaning(match, change)
        for pattern, change in _STATEMENTS
        for match in pattern.finditer(sentence)
    }
    # "I raise my score and keep my recommendation" is a change.
    in_order = RatingChange.RAISED, RatingChange.LOWERED, RatingChange.KEPT
    return next((change for change in in_order if change in said), None)


def _meaning(match: re.Match[str], change: RatingChange | None) -> RatingChange | None:
    sentence = match.string
    before, after = sentence[: match.start()], sentence[match.end() :]
    # Methods raise scores too, so the reviewer must be the one who acts, or the sentence a label.
    is_own = _SPEAKER.search(before[-90:] + match[0]) or len(before + after) < 40
    if not is_own or _OTHER_SCORE.match(after):
        return None
    if change is RatingChange.KEPT:
        return None if _NEGATION.search(before[-20:]) else change
    if _CONDITION.search(sentence) or _UNDECIDED.search(before):
        return None
    if _NEGATION.search(before):
        return RatingChange.KEPT
    return change or _direction(after)


def _direction(after: str) -> RatingChange | None:
    """From what follows "I updated my score"."""
    if numbers := _FROM_TO.search(after[:80]):
        old, new = int(numbers[1]), int(numbers[2])
        return None if old == new else RatingChange.RAISED if new > old else RatingChange.LOWERED
    return RatingChange.RAISED if _TO_ACCEPTANCE.match(after) else None
