"""Keeps the sides that several exchanges share.

A general response is searched for every review of its paper, and such a review is searched twice.
Keeping their sides means that each is split, tokenized and encoded once.
"""

from collections.abc import Iterable

from mlmc.model.host import HostModel
from mlmc.model.inputs import Side
from mlmc.text.passage import Passage, Text

# This bounds the memory of kept vectors. The usual task of 64 reviews has a quarter as many.
_MOST_KEPT_SENTENCES = 16_000


class Sides:
    """Makes sides for one model, and keeps those of the texts that are known to be `repeated`."""

    def __init__(self, host: HostModel, repeated: Iterable[Text] = ()) -> None:
        self._host = host
        self._repeated = {text for text in repeated if isinstance(text, str)}
        self._kept: dict[str, Side] = {}
        self._room = _MOST_KEPT_SENTENCES

    def of(self, text: Text | Passage, name: str) -> Side:
        """`name` is what a `LimitError` calls the text."""
        if isinstance(text, str) and text in self._kept:
            return self._kept[text]
        side = Side(Passage.of(text, name, self._host.config.restores_layout), self._host)
        if isinstance(text, str) and text in self._repeated and side.size <= self._room:
            self._kept[text] = side
            self._room -= side.size
        return side
