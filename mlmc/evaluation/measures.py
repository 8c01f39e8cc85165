"""The paper's measures: micro-averaged precision, recall and F1 on exact spans."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import astuple, dataclass
from typing import TypeVar

import numpy as np

from mlmc.model.analysis import Analysis
from mlmc.text.labelled import LabelledReview
from mlmc.text.spans import Pair, Span

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Counts:
    correct: int = 0
    predicted: int = 0
    gold: int = 0
    # Where spans need not match one to one, this many more gold ones are found than `correct`.
    extra_found: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        return 100 * self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return 100 * (self.correct + self.extra_found) / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / max(self.precision + self.recall, 1e-9)


def total(counts: Iterable[Counts]) -> Counts:
    return sum(counts, Counts())


def exact(predicted: Set[Item], gold: Set[Item]) -> Counts:
    return Counts(len(predicted & gold), len(predicted), len(gold))


def matched(
    predicted: Sequence[Item], gold: Sequence[Item], match: Callable[[Item, Item], bool]
) -> Counts:
    """Count the matches. `match` must never let one prediction match two gold items."""
    correct = sum(any(match(guess, truth) for guess in predicted) for truth in gold)
    return Counts(correct, len(predicted), len(gold))


def spans_overlap(one: Span, other: Span) -> bool:
    return one.overlap(other) > 0.5


def pairs_overlap(one: Pair, other: Pair) -> bool:
    return spans_overlap(one[0], other[0]) and spans_overlap(one[1], other[1])


def cell_table(pairs: Iterable[Pair], rows: int, columns: int) -> np.ndarray:
    table = np.zeros((rows, columns), bool)
    for point, answer in pairs:
        table[point.sentences, answer.sentences] = True
    return table


def score_review(gold: LabelledReview, found: Analysis) -> dict[str, Counts]:
    """Every measure for one review. `found` must have the same sentences as `gold`."""
    points, answers = [a.span for a in gold.points], [a.span for a in gold.answers]
    gold_pairs, found_pairs = gold.pairs, found.pairs
    review = exact(set(found.points), set(points))
    rebuttal = exact(set(found.answers), set(answers))
    gold_cells = cell_table(gold_pairs, *found.cells.shape)
    cells = found.cells > 0.5
    return {
        "argument": review + rebuttal,
        "sentence_pair": Counts(
            int((cells & gold_cells).sum()), int(cells.sum()), int(gold_cells.sum())
        ),
        "pair": exact(set(found_pairs), set(gold_pairs)),
        "review_argument": review,
        "rebuttal_argument": rebuttal,
        "overlap_argument": matched(found.points, points, spans_overlap)
        + matched(found.answers, answers, spans_overlap),
        "overlap_pair": matched(found_pairs, gold_pairs, pairs_overlap),
        "no_answer_found": matched(
            _unanswered(found.points, found_pairs), _unanswered(points, gold_pairs), spans_overlap
        ),
    }


def _unanswered(points: Sequence[Span], pairs: Sequence[Pair]) -> list[Span]:
    answered = {point for point, _ in pairs}
    return [point for point in points if point not in answered]


def right_candidates(gold: LabelledReview, found: Analysis) -> np.ndarray:
    """Whether each of the P × A candidates mostly overlaps a gold pair."""
    pairs = gold.pairs
    candidates = [(point, answer) for point in found.points for answer in found.answers]
    return np.array([any(pairs_overlap(one, pair) for pair in pairs) for one in candidates], bool)


def linked_candidates(gold: LabelledReview, found: Analysis) -> np.ndarray:
    """Whether at least half of each candidate's cells lie in gold pairs, whatever their edges."""
    cells = cell_table(gold.pairs, len(gold.review), len(gold.rebuttal))
    shares = [cells[p.sentences, a.sentences].mean() for p in found.points for a in found.answers]
    return np.array(shares) >= 0.5


def resampled_sums(rows: np.ndarray, resamples: int = 1_000) -> np.ndarray:
    """Seeded bootstrap sums over axis 0, which has one entry for each review."""
    draws = np.random.default_rng(0).multinomial(len(rows), [1 / len(rows)] * len(rows), resamples)
    return np.tensordot(draws, rows, 1)


def middle_95(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)


def intervals(counts: Sequence[Counts]) -> dict[str, tuple[float, float]]:
    """The 95% bootstrap intervals of precision, recall and F1, resampling whole reviews."""
    sums = [Counts(*row) for row in resampled_sums(np.array([*map(astuple, counts)])).tolist()]
    figures = ("precision", "recall", "f1")
    return {name: middle_95([getattr(each, name) for each in sums]) for name in figures}


def f1_interval(counts: Sequence[Counts]) -> tuple[float, float]:
    return intervals(counts)["f1"]
