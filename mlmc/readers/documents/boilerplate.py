"""What an editor writes to every author: thanks, deadlines, links and a signature."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mlmc.readers.documents.asking import may_ask
from mlmc.readers.documents.blocks import Block, Kind
from mlmc.readers.documents.forms import is_field
from mlmc.readers.documents.labels import marker_of
from mlmc.text.limits import MAX_SENTENCES
from mlmc.text.sentences import sentence_bounds

_ROUTINE = re.compile(
    "|".join(
        (
            # The decision, and how it was reached.
            r"thank you for (?:\w+ ){0,2}(?:(?:re)?submitting|sending|send|your (?:re)?submission)",
            r"\b(?:pleased|happy|delighted|regret|sorry) to (?:inform|tell|say|let)",
            r"\bbeen (?:\w+ly )?(?:reviewed|evaluated|assessed|seen|accepted) (?:by|for)",
            r"\b(?:reviewers?|editors?) (?:have )?discussed|\bhas (?:assembled|drafted)",
            r"\b(?:received|completed) (?:\w+ ){0,3}(?:reviews|reports|submissions|evaluation)",
            r"\breveal (?:\w+ )?identit|\bremain anonymous|\breviewers recommend",
            r"\b(?:reviews|comments|reports)\b.{0,60}\b(?:below|appended|attached|enclosed).{0,40}$",
            # How to send the revision.
            r"\bpoint[- ]by[- ]point|\b(?:rebuttal|response|cover) (?:letter|period)|\binvite you",
            r"\bdeadline|\bdue (?:by|date)|\bwithin \w+ (?:days|weeks|months)|\bcamera[- ]ready",
            r"\b(?:re)?submit(?:ting)? (?:a|your|the) revis|\bwhen revising your|\bre-review",
            r"\bprepare a revised submission|\bset of instructions|\bthe opportunity to consider",
            r"\blog ?(?:in|on)(?:to)?\b|\bpassword|\busername|editorial (?:manager|office|system)",
            r"https?://\S*(?:editorialmanager|easychair|hotcrp|manuscriptcentral|elsevier|plos)",
            # Closing words and footers.
            r"\blook(?:ing)? forward|\bcontact us\b|@\w+\.\w|\bpersonal (?:data|registration)",
            r"\bprivacy (?:policy|statement)|\bunsubscribe|\bdo not reply",
            r"\bthis (?:e-?mail|message)",
        )
    ),
    re.IGNORECASE,
)
_FOOTER = re.compile(r"© ?\d{4} .{0,60}|About CMT \|.*")
_LEADS_ON = re.compile(r"\b(?:below|following|as follows)\W*$", re.IGNORECASE)
_LETTERHEAD = re.compile(
    r"(?:dear|hi|hello) [^.!?]{0,20}(?:\. ?[^.!?]{1,40}){0,2}[,:]?|.{0,40}paper #\d+ .{0,200}"
    r"|(?:ref|re|subject|title|ms|manuscript|paper|submission|authors?|date|decision|journal)"
    r"\.?(?: (?:id|no\.?|number|title))?(?::.{0,200}|$)",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"(?:(?:with )?(?:(?:best|kind|warm) )+(?:regards|wishes)|regards|best|(?:yours )?sincerely"
    r"(?: yours)?|yours(?: faithfully| truly)?)(?:[,.]?$|, [^.?]{1,80}$)",
    re.IGNORECASE,
)
_LONGEST_TITLE, _MOST_OTHER_TEXT = 160, 400


def with_boilerplate(blocks: Sequence[Block], by_editor: bool, in_head: bool) -> Iterator[Block]:
    """Mark boilerplate as asides. A reviewer's part holds it only after a closing signature.

    `in_head` says that lines which are no sentences are titles and names, as at a letter's top.
    """
    for block in blocks:
        text = block.text
        if is_sign_off(block):
            by_editor = in_head = True
        is_aside = (
            _FOOTER.fullmatch(text)
            or (in_head and _is_title(text))
            or (by_editor and (_LETTERHEAD.fullmatch(text) or _is_routine(text)))
        )
        is_listed = block.tag or marker_of(text) or is_field(block)
        yield replace(block, kind=Kind.ASIDE) if is_aside and not is_listed else block


def is_sign_off(block: Block) -> bool:
    return _SIGN_OFF.match(block.text) is not None


def _is_title(text: str) -> bool:
    is_sentence = text.endswith((".", "!", ".”", '."', ".)")) and len(text.split()) > 4
    leads_in = re.search(r"\w:$", text)
    return len(text) <= _LONGEST_TITLE and not (is_sentence or leads_in or may_ask(text))


def _is_routine(text: str) -> bool:
    """One sentence that asks for something of its own keeps a paragraph from being boilerplate."""
    if not _ROUTINE.search(text):
        return False
    sentences = [text[start:end] for start, end in sentence_bounds(text, MAX_SENTENCES)]
    others = [
        each for each in sentences if not _ROUTINE.search(each) and not _LEADS_ON.search(each)
    ]
    return sum(map(len, others)) <= _MOST_OTHER_TEXT and not any(map(may_ask, others))
