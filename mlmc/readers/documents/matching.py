"""Decides which reviewer each part of a letter answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from mlmc.readers.documents.blocks import Block, Role
from mlmc.readers.documents.headings import EDITOR, Part, place_of
from mlmc.readers.documents.quotes import Quotable
from mlmc.readers.documents.replies import is_placeholder
from mlmc.readers.documents.reviews import Review

_SHORTEST_TELLING_QUOTE = 30
_WHOLE_LETTER = "the whole letter"


@dataclass(slots=True)
class Matches:
    """The reviews are known by their places in the list that was given."""

    own: dict[int, list[Block]] = field(default_factory=dict)
    how: dict[int, str] = field(default_factory=dict)  # for each review that has a part
    general: list[Block] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)  # names with a part but no review
    without_part: set[int] = field(default_factory=set)  # which were given all the answers

    def add(self, review: int, how: str, blocks: Sequence[Block] = ()) -> None:
        self.own.setdefault(review, []).extend(blocks)
        self.how.setdefault(review, how)


def own_parts(parts: Sequence[Part], reviews: Sequence[Review]) -> Matches:
    """Where the comments came out of the letter itself, each part answers its own."""
    matches = Matches()
    places = {review.key: place for place, review in enumerate(reviews)}
    own: dict[int, list[Block]] = {}
    for part in parts:
        place = places.get("+".join(part.keys) or None)
        (matches.general if place is None else own.setdefault(place, [])).extend(part.blocks)
    for place, blocks in own.items():
        roles = [role for role, _ in groupby(block.role for block in blocks)]
        # A whole review with one reply under it is not a quote.
        if roles == [Role.COMMENT, Role.ANSWER] and len(reviews[place].comments) > 1:
            blocks = [block for block in blocks if block.role is Role.ANSWER]
        if Role.ANSWER in roles:
            matches.add(place, "the answers under its comments", blocks)
    return matches


def match_parts(parts: Sequence[Part], reviews: Sequence[Quotable]) -> Matches:
    matches = Matches()
    keys = [each.review.key for each in reviews]
    everything = [block for part in parts for block in part.blocks]
    if not everything:
        return matches
    if keys == [None]:
        matches.add(0, _WHOLE_LETTER, everything)
        return matches
    for part in (part for part in parts if part.blocks):
        _match(part, reviews, matches)
    people = [place for place, key in enumerate(keys) if key not in (EDITOR, None)]
    if len(people) == 1 and people[0] not in matches.how and not any(part.keys for part in parts):
        matches.add(people[0], _WHOLE_LETTER, everything)
        matches.general = []
    # An editor mostly sums up the reviewers, so the answers may be anywhere.
    for place in set(range(len(keys))) - {*people, *matches.how}:
        answers = [b for b in everything if b.role is Role.ANSWER and not is_placeholder(b)]
        matches.add(place, _WHOLE_LETTER, answers)
        matches.without_part.add(place)
    return matches


def _match(part: Part, reviews: Sequence[Quotable], matches: Matches) -> None:
    keys = [each.review.key for each in reviews]
    owners = [_owner(block, reviews) for block in part.blocks]
    named = [place for key in part.keys if (place := _named(key, keys)) is not None]
    name = part.heading.name if part.heading else ""
    if len(part.keys) > 1:
        for place in named:
            matches.add(place, f'the joint part "{name}"')
    if len(part.keys) != 1 or (part.keys == (EDITOR,) and not named):
        _share_out(part.blocks, owners, matches, keeps_all=len(part.keys) > 1)
        return
    how = f'the part headed "{name}"'
    votes = Counter(owner for owner in owners if owner is not None)
    # The quotes know better if the authors have numbered the reviewers in their own way.
    if votes and not votes.keys() & named and part.keys != (EDITOR,):
        matches.add(votes.most_common(1)[0][0], f"{how}, by its quotes", part.blocks)
    elif named:
        by_order = ", by its order" * (keys[named[0]] != part.keys[0])
        matches.add(named[0], how + by_order, part.blocks)
    else:
        matches.strangers.append(name)


def _owner(block: Block, reviews: Sequence[Quotable]) -> int | None:
    """The one review that a paragraph quotes."""
    if block.role is not Role.COMMENT or len(block.text) < _SHORTEST_TELLING_QUOTE:
        return None
    owners = [place for place, review in enumerate(reviews) if review.find(block.text)]
    return owners[0] if len(owners) == 1 else None


def _named(key: str, keys: Sequence[str | None]) -> int | None:
    """The review of that name. "Reviewer 2" is also the second of A, B and C."""
    if key in keys:
        return keys.index(key)
    people = [place for place, each in enumerate(keys) if each not in (EDITOR, None)]
    number = place_of(key)
    is_same_kind = any(
        place_of(each) is not None and each.isdigit() == key.isdigit()
        for each in (keys[place] or "" for place in people)
    )
    if number is None or is_same_kind or not 1 <= number <= len(people):
        return None
    return people[number - 1]


def _share_out(
    blocks: Sequence[Block], owners: Sequence[int | None], matches: Matches, keeps_all: bool
) -> None:
    """In a part for no one reviewer, each answer goes to the reviewer whom it quotes."""
    current = None
    for block, owner in zip(blocks, owners, strict=True):
        current = current if owner is None else owner
        if current is not None:
            matches.add(current, "the answers that quote this review", [block])
        if current is None or keeps_all:
            matches.general.append(block)
