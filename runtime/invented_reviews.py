"""Reviews of about the lengths that a conference has, made from stock phrases, to time a job on."""

from collections.abc import Iterator
from random import Random

_ADJECTIVES = [
    "sparse",
    "adaptive",
    "contrastive",
    "causal",
    "latent",
    "robust",
    "linear",
    "multilingual",
    "noisy",
]
_PARTS = [
    "encoder",
    "baseline",
    "objective",
    "benchmark",
    "sampler",
    "regulariser",
    "ablation",
    "proof",
    "dataset",
]
_MEASURES = [
    "accuracy",
    "perplexity",
    "calibration",
    "recall",
    "latency",
    "variance",
    "robustness",
    "memory",
]
_SUMMARY = (
    "The paper studies the {part} and proposes to improve its {measure} with a {other}.",
    "The results on {measure} in Table {number} are strong, and the {part} is easy to follow.",
)
_POINTS = (
    "It is unclear why the {part} should improve {measure} when the {other} is left unchanged.",
    "Please compare the {part} with a {other}, and report the {measure} over several seeds.",
    "How does the {measure} of the {part} in Figure {number} depend on the {other}?",
)
_ANSWERS = (
    "We have added an experiment with the {part}, and its {measure} rises by {number} points.",
    "As Section {number} explains, the {part} does not depend on the choice of the {other}.",
    "We agree, and will discuss the {measure} of the {part} in the final version of the paper.",
)
_WITHOUT_REBUTTAL = 0.2


def invented_reviews(count: int) -> Iterator[dict[str, str | None]]:
    """A smaller count gives the first reviews of a larger one."""
    random = Random(0)
    for _ in range(count):
        review = ["Summary:", _paragraph(random, _SUMMARY, _topic(random), 7), "Weaknesses:"]
        rebuttal = ["We thank the reviewer for the careful reading."]
        for number in range(1, 1 + _length(random, 6)):
            topic = _topic(random)
            point = _paragraph(random, _POINTS, topic, 3)
            review.append(f"{number}. {point}")
            rebuttal.append(f"> {point}" if random.random() < 0.4 else f"**W{number}**")
            rebuttal.append(_paragraph(random, _ANSWERS, topic, 4))
        answered = random.random() >= _WITHOUT_REBUTTAL
        yield {"review": "\n".join(review), "rebuttal": "\n\n".join(rebuttal) if answered else None}


def _length(random: Random, median: int) -> int:
    return max(1, round(median * random.lognormvariate(0, 0.5)))


def _topic(random: Random) -> dict[str, str]:
    return {"part": _part(random), "measure": random.choice(_MEASURES)}


def _part(random: Random) -> str:
    return f"{random.choice(_ADJECTIVES)} {random.choice(_PARTS)}"


def _paragraph(random: Random, forms: tuple[str, ...], topic: dict[str, str], median: int) -> str:
    return " ".join(
        random.choice(forms).format(**topic, other=_part(random), number=random.randint(1, 9))
        for _ in range(_length(random, median))
    )
