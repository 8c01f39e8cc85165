"""The host decoder: from the table graph's outputs to spans and pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlmc.model.analysis import Analysis
from mlmc.model.bundle import MEAN_VECTORS
from mlmc.model.categorising import with_categories
from mlmc.model.crf import Transitions, marginals, viterbi
from mlmc.model.host import HostModel
from mlmc.model.inputs import Arrays, Tokenized, padded
from mlmc.model.numbered_answers import numbered_answers
from mlmc.model.openness import PointEvidence, open_features
from mlmc.model.pairing import candidates_of, logistic, sigmoid, span_means, with_context
from mlmc.model.quoted_points import Quotes, Unanswered
from mlmc.text.spans import OUTSIDE, TAG_COUNT, Span, spans_of

# The network may take bare thanks for an answer, so under a quote its doubt is overruled.
_SURE_LOGIT = 3.0


@dataclass(frozen=True, slots=True)
class Tagged:
    spans: Sequence[Span]
    probabilities: np.ndarray  # [N, 3]


def decode(
    reviews: Sequence[Tokenized], outputs: Sequence[Arrays], host: HostModel
) -> list[Analysis]:
    if not all(np.isfinite(array).all() for each in outputs for array in each.values()):
        raise FloatingPointError("the network's output is not finite")
    review_tags, rebuttal_tags = _tag_sides(outputs, host)
    analyses = [
        _analysis(*each, host)
        for each in zip(reviews, outputs, review_tags, rebuttal_tags, strict=True)
    ]
    return with_categories(analyses, reviews, outputs, host)


def _tag_sides(outputs: Sequence[Arrays], host: HostModel) -> tuple[list[Tagged], list[Tagged]]:
    against_outside = host.config.point_bias * np.eye(TAG_COUNT, dtype=np.float32)[OUTSIDE]
    reviews = [each["review_emissions"] - against_outside for each in outputs]
    rebuttals = [each["rebuttal_emissions"] for each in outputs]
    if host.config.share_crf:
        both = tag_passages(reviews + rebuttals, host.transitions[0])
        return both[: len(reviews)], both[len(reviews) :]
    return tag_passages(reviews, host.transitions[0]), tag_passages(rebuttals, host.transitions[1])


def _analysis(
    item: Tokenized, outputs: Arrays, review: Tagged, rebuttal: Tagged, host: HostModel
) -> Analysis:
    points = (review.spans if item.points is None else item.points) if item.review else []
    answers = rebuttal.spans if item.rebuttal else []
    real = np.s_[: len(item.review), : len(item.rebuttal)]
    cells = outputs["cells"][real]
    in_context = host.config.pairing == "contextual"
    left = Unanswered(*np.zeros((2, len(points)), bool))
    usable = cells
    if in_context and item.rebuttal:
        answers, usable, left = _corrected(item, points, answers, cells)
    candidates = candidates_of(
        usable, points, answers, review.probabilities, rebuttal.probabilities
    )
    evidence = _evidence(item, points, outputs, review, left) if host.config.point_heads else None
    if in_context:
        is_open = np.zeros(len(points)) if evidence is None else sigmoid(evidence.open_logit)
        likeness = _likeness(outputs[MEAN_VECTORS], points)
        candidates = with_context(candidates, likeness, is_open, left.quote)
    scores, paired = host.pairing.decide(candidates)

    openness = None
    if evidence is not None and (weights := host.pairing.open_weights) and item.rebuttal:
        openness = logistic(open_features(evidence, candidates, scores), weights)
    return Analysis(
        item.review,
        item.rebuttal,
        points,
        answers,
        scores,
        paired,
        cells,
        outputs["attention"][real],
        item.tokens.truncated,
        candidates,
        open_scores=openness,
        evidence=evidence,
    )


def _corrected(
    item: Tokenized, points: Sequence[Span], answers: Sequence[Span], cells: np.ndarray
) -> tuple[list[Span], np.ndarray, Unanswered]:
    """The answers and cells, mended where a quote or a list number leaves no doubt."""
    quotes, cells = Quotes(item.review, item.rebuttal), cells.copy()
    answers = quotes.with_content(answers)
    missed = {answer: point for point, answer in quotes.curt_answers(points, answers)}
    numbered = numbered_answers(item.review, item.rebuttal, points, answers, cells, quotes)
    missed |= {answer: point for point, answer in numbered}
    for answer, point in missed.items():
        answers = sorted([*answers, answer])
        cells[point.sentences, answer.sentences] = 1
    left = quotes.unanswered(points, answers)
    # The answer to the next comment is no answer to one that has only a placeholder.
    for place in np.flatnonzero(left.placeholder).tolist():
        cells[points[place].sentences] = 0
    return answers, cells, left


def _evidence(
    item: Tokenized, points: Sequence[Span], outputs: Arrays, review: Tagged, left: Unanswered
) -> PointEvidence:
    lengths = [len(sentence) for sentence in item.review.sentences]
    of_sentences = np.column_stack([outputs["review_open"], review.probabilities[:, OUTSIDE]])
    means = span_means(of_sentences, points)
    logits, outside = means[:, 0], means[:, 1]
    return PointEvidence(
        np.where(left.placeholder, np.maximum(logits, _SURE_LOGIT), logits),
        1 - outside,
        np.array([sum(lengths[point.sentences]) for point in points]),
        left,
    )


def _likeness(mean_vectors: np.ndarray, points: Sequence[Span]) -> np.ndarray:
    """The cosine of each two points, without what the whole review has in common."""
    shares = np.full((len(points), len(mean_vectors)), -1 / len(mean_vectors), np.float32)
    for row, point in zip(shares, points, strict=True):
        row[point.sentences] += 1 / point.length
    vectors = shares @ mean_vectors
    products = vectors @ vectors.T
    sizes = np.sqrt(products.diagonal() + 1e-4)
    return np.maximum(products / sizes / sizes[:, None], 0)


def tag_passages(emissions: Sequence[np.ndarray], transitions: Transitions) -> list[Tagged]:
    """Decode passages of like length together."""
    lengths = np.array([len(each) for each in emissions])
    classes = np.ceil(np.log(lengths) / np.log(4) - 3).clip(min=0)
    tagged: dict[int, Tagged] = {}
    for size_class in set(classes.tolist()):
        members = np.flatnonzero(classes == size_class).tolist()
        batch = padded([emissions[member] for member in members], int(lengths[members].max()))
        tags = viterbi(batch, lengths[members], transitions).tolist()
        probabilities = marginals(batch, lengths[members], transitions)
        for row, member in enumerate(members):
            length = lengths[member]
            tagged[member] = Tagged(spans_of(tags[row][:length]), probabilities[row, :length])
    return [tagged[index] for index in range(len(emissions))]
