"""What a meta-review needs of one paper: its reviewers' concerns, the most pressing first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from mlmc.model.outline import Point, label_of
from mlmc.report.papers import Review
from mlmc.report.similarity import same_concerns


class Standing(Enum):
    """Where a concern stands after the rebuttal, in the digest's order."""

    LIKELY_OPEN = "likely_open"
    UNSCORED = "no_answer_found"  # from a model that gives no open scores
    UNSETTLED = "promised_disputed_or_conceded"
    NO_REBUTTAL = "no_rebuttal"
    UNSURE = "less_likely_open"
    ANSWERED = "answered"
    TYPO = "typo"

    @property
    def heading(self) -> str:
        return _HEADINGS[self]

    @property
    def is_folded(self) -> bool:
        """The report folds these away, and does not quote their answers."""
        return self in (Standing.ANSWERED, Standing.TYPO)


_HEADINGS = {
    Standing.LIKELY_OPEN: "Likely open",
    Standing.UNSCORED: "No answer found",
    Standing.UNSETTLED: "Only promised, disputed or conceded",
    Standing.NO_REBUTTAL: "No rebuttal",
    Standing.UNSURE: "No answer found, but less likely open",
    Standing.ANSWERED: "Answered",
    Standing.TYPO: "Typos",
}
_RANKS = {standing: rank for rank, standing in enumerate(Standing)}


class Raised(NamedTuple):
    """One reviewer's wording of a concern."""

    review: Review
    point: Point

    @property
    def standing(self) -> Standing:
        point = self.point
        # A request that the model mistook for a typo must not be hidden while it is open.
        if point.kind == "typo" and not point.likely_open:
            return Standing.TYPO
        if point.answers:
            actions = {answer.action for answer, _ in point.answers} - {"referred"}
            is_unsettled = actions and actions <= {"promised", "disputed", "conceded"}
            return Standing.UNSETTLED if is_unsettled else Standing.ANSWERED
        if not self.review.outline.has_reply:
            return Standing.NO_REBUTTAL
        if point.open_score is None:
            return Standing.UNSCORED
        return Standing.LIKELY_OPEN if point.likely_open else Standing.UNSURE

    @property
    def outcome(self) -> str:
        """What the authors did about it, in a word or two."""
        point = self.point
        if point.answers:
            return ", ".join(dict.fromkeys(each.action or "answered" for each, _ in point.answers))
        if not self.review.outline.has_reply:
            return "no rebuttal"
        return "likely open" if point.likely_open else "no answer found"


@dataclass(frozen=True, slots=True)
class Concern:
    raised: Sequence[Raised]  # the most pressing first

    @property
    def standing(self) -> Standing:
        return self.raised[0].standing

    @property
    def reviews(self) -> list[Review]:
        return list({each.review.anchor: each.review for each in self.raised}.values())

    @property
    def kind(self) -> str | None:
        return Counter(each.point.kind for each in self.raised).most_common(1)[0][0]

    @property
    def kind_label(self) -> str:
        return label_of(self.kind)

    @property
    def open_score(self) -> float | None:
        scores = (each.point.open_score for each in self.raised)
        return max((score for score in scores if score is not None), default=None)


def concerns_of(reviews: Sequence[Review]) -> dict[Standing, list[Concern]]:
    """Every point once. Under each standing, what more reviewers raised comes first."""
    every = [Raised(review, point) for review in reviews for point in review.outline.points]
    groups = [[each] for each in every if each.standing is Standing.TYPO]
    others = [each for each in every if each.standing is not Standing.TYPO]
    rows = [each.review.record.row for each in others]
    for group in same_concerns([each.point for each in others], rows):
        groups.append(sorted((others[n] for n in group), key=lambda each: _RANKS[each.standing]))
    sections: dict[Standing, list[Concern]] = {}
    for concern in sorted(map(Concern, groups), key=_urgency):
        sections.setdefault(concern.standing, []).append(concern)
    return sections


def _urgency(concern: Concern) -> tuple[int, int, float]:
    standing = concern.standing
    score = concern.open_score if standing is Standing.LIKELY_OPEN else None
    return _RANKS[standing], -len(concern.reviews), -(score or 0)
