"""Why an essay's findings should not be taken as they stand, for the `message` column."""

from collections.abc import Iterator, Sequence
from enum import Enum

from mlmc.essays.labels import Document, Role
from mlmc.readers.language import is_english

# In the corpus, the longest training paragraph has 189 words and the shortest essay 225.
_LONGEST_PARAGRAPH = 200


class Caution(Enum):
    EMPTY = ("empty essays", "The essay is empty.")
    NOT_ENGLISH = (
        "essays that do not seem to be in English",
        "This essay does not seem to be in English, so its findings are not reliable.",
    )
    NO_PARAGRAPHS = (
        "essays with no paragraph breaks",
        "This essay has no paragraph breaks, and the model was trained on paragraphs. Restore "
        "the breaks, or use an essay-level model.",
    )
    CIRCLE = (
        "premises whose links go round in a circle",
        "Following the targets from this premise leads back to it, so one of those links is wrong.",
    )

    def __init__(self, counted: str, message: str) -> None:
        self.tally = f"{counted} (see message)"  # a line of the job's summary
        self.message = message


def essay_cautions(text: str, documents: Sequence[Document], level: str) -> Iterator[Caution]:
    """`documents` are the parts of `text` that a model of this level reads."""
    if not documents:
        yield Caution.EMPTY
    if not is_english(text):
        yield Caution.NOT_ENGLISH
    body = [each for each in documents if each.role != Role.TITLE]
    if level == "paragraph" and len(body) == 1 and len(body[0].words) > _LONGEST_PARAGRAPH:
        yield Caution.NO_PARAGRAPHS


def in_circles(targets: Sequence[int | None]) -> set[int]:
    """The components that are reached again by following their own targets."""
    found: set[int] = set()
    seen: set[int] = set()
    for start in range(len(targets)):
        path: list[int] = []
        place: int | None = start
        while place is not None and place not in seen:
            seen.add(place)
            path.append(place)
            place = targets[place]
        if place in path:
            found.update(path[path.index(place) :])
    return found
