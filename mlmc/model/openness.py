"""The open score: the chance that a point is a real one, and that nothing answers it."""

from dataclasses import dataclass

import numpy as np

from mlmc.model.pairing import Candidates, logit, sigmoid
from mlmc.model.quoted_points import Unanswered

OPEN_FEATURES = (
    "constant",
    "network_logit",
    "network_probability",
    "best_score_logit",
    "best_score",
    "best_mean_logit",
    "point_probability",
    "length",
    "share_of_others_answered",
    "quoted_with_no_answer",
    "has_placeholder",
)


@dataclass(frozen=True, slots=True)
class PointEvidence:
    """What the network says of each of P points, apart from its pairs."""

    open_logit: np.ndarray  # that its sentences lie in an unanswered point
    probability: np.ndarray  # that its sentences lie in any point
    characters: np.ndarray
    unanswered: Unanswered


def open_features(points: PointEvidence, candidates: Candidates, scores: np.ndarray) -> np.ndarray:
    """[P, len(OPEN_FEATURES)]. They do not depend on the threshold, so neither does the score."""
    best = scores.max(axis=1, initial=0)
    features = {
        "constant": np.ones(len(best)),
        "network_logit": points.open_logit,
        "network_probability": sigmoid(points.open_logit),
        "best_score_logit": logit(best),
        "best_score": best,
        "best_mean_logit": logit(candidates.mean.max(axis=1, initial=0)),
        "point_probability": points.probability,
        "length": np.log1p(points.characters) - 5,
        "share_of_others_answered": (best.sum() - best + 0.5) / max(len(best), 1),
        "quoted_with_no_answer": points.unanswered.quote * (1 - best),
        "has_placeholder": points.unanswered.placeholder,
    }
    return np.stack([features[name] for name in OPEN_FEATURES], axis=1)
