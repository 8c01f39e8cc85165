"""A review or a rebuttal: the user's own text, and where its sentences lie."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from mlmc.text.limits import MAX_CHARACTERS, MAX_SENTENCES, LimitError
from mlmc.text.restoring.layout import restored
from mlmc.text.sentences import line_breaks_in, sentence_bounds
from mlmc.text.spans import Span

# Raw text, sentences to use as given, or nothing.
Text = str | Sequence[str] | None


def as_one_string(text: Text) -> str:
    """The string that offsets index: sentences that were given apart are joined by one space."""
    return text if isinstance(text, str) else " ".join(text or ())


@dataclass(frozen=True)
class Passage:
    text: str
    # The start and end of each sentence, in code points, without the white space around it.
    bounds: Sequence[tuple[int, int]]
    # The same sentences with their layout restored, if that changed the text.
    seen: "Passage | None" = None

    @classmethod
    def of(cls, text: "Text | Passage", side: str = "passage", restore: bool = False) -> "Passage":
        """Split a string, or join given sentences with one space. Raises `LimitError`.

        With `restore`, a string is split as if it had never been wrapped, escaped or made HTML.
        """
        if isinstance(text, Passage):
            return text
        if text is None:
            return cls("", [])
        joined = as_one_string(text)
        if len(joined) > MAX_CHARACTERS:
            raise LimitError(
                f"The {side} has {len(joined):,} characters; the limit is {MAX_CHARACTERS:,}."
            )
        if not isinstance(text, str):
            passage = cls(joined, _bounds(text) if joined.strip() else [])
        elif restore:
            passage = cls._restored(text)
        else:
            passage = cls(text, sentence_bounds(text, MAX_SENTENCES))
        if len(passage) > MAX_SENTENCES:
            raise LimitError(f"The {side} has more than the limit of {MAX_SENTENCES:,} sentences.")
        return passage

    @classmethod
    def _restored(cls, text: str) -> "Passage":
        clean = restored(text)
        seen = cls(clean.text, sentence_bounds(clean.text, MAX_SENTENCES, past_citations=True))
        if not clean.changed:
            return seen
        return cls(text, [clean.original(*bounds) for bounds in seen.bounds], seen)

    @classmethod
    def joined(cls, pieces: Iterable[tuple[str, str]]) -> "Passage":
        """Build a passage from pairs of white space and the sentence that follows it."""
        text, bounds = "", []
        for gap, sentence in pieces:
            text += gap + sentence
            bounds.append((len(text) - len(sentence), len(text)))
        return cls(text, bounds)

    def __len__(self) -> int:
        return len(self.bounds)

    @cached_property
    def sentences(self) -> list[str]:
        """As the model sees them. The list is shared, so copy it before changing it."""
        if self.seen is not None:
            return self.seen.sentences
        return [self.text[start:end] for start, end in self.bounds]

    @cached_property
    def gaps(self) -> list[str]:
        """The white space before each sentence, as the model sees it. This list is shared too."""
        if self.seen is not None:
            return self.seen.gaps
        ends = [0, *(end for _, end in self.bounds)]
        return [self.text[end:start] for end, (start, _) in zip(ends, self.bounds, strict=False)]

    @property
    def marked_sentences(self) -> list[str]:
        """With one "¶" before a sentence that opens a line, and two after a blank line."""
        return [
            "¶ " * min(line_breaks_in(gap), 2) + sentence
            for gap, sentence in zip(self.gaps, self.sentences, strict=True)
        ]

    def offsets(self, span: Span) -> tuple[int, int]:
        return self.bounds[span.first][0], self.bounds[span.last][1]

    def span_at(self, start: int, end: int) -> Span | None:
        """The sentences that `text[start:end]` touches."""
        hits = [index for index, (a, b) in enumerate(self.bounds) if a < end and start < b]
        return Span(hits[0], hits[-1]) if hits else None


def _bounds(sentences: Sequence[str]) -> list[tuple[int, int]]:
    bounds = []
    position = 0
    for sentence in sentences:
        start = position + len(sentence) - len(sentence.lstrip())
        bounds.append((start, start + len(sentence.strip())))
        position += len(sentence) + 1
    return bounds
