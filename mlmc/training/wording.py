"""Fits the models that tell a point's kind and an answer's action from its wording."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from mlmc.model.wording import SpanTerms, WordingModel, terms_of, tf_idf
from mlmc.text.categories import ACTIONS, KINDS
from mlmc.text.labelled import Argument, LabelledReview
from mlmc.text.passage import Passage
from mlmc.text.tokens import SentenceTokenizer

_LEAST_SPANS = 3  # that must hold a term
_PENALTY = 0.25  # on the squared weights
_STEPS = 60


def fit_wording(
    reviews: Sequence[LabelledReview], tokenizer: SentenceTokenizer
) -> tuple[WordingModel | None, WordingModel | None]:
    """The models of kinds and of actions. One is None if the reviews have no such labels."""
    kinds = [(each.review, each.points, each.kinds or ()) for each in reviews]
    actions = [(each.rebuttal, each.answers, each.actions or ()) for each in reviews]
    return _fit_side(kinds, KINDS, tokenizer), _fit_side(actions, ACTIONS, tokenizer)


def _fit_side(
    sides: Sequence[tuple[Passage, Sequence[Argument], Sequence[str | None]]],
    classes: Sequence[str],
    tokenizer: SentenceTokenizer,
) -> WordingModel | None:
    terms, labels = [], list[int]()
    for passage, arguments, names in sides:
        if known := {span: name for span, n in arguments if names and (name := names[n])}:
            own = terms_of(tokenizer(passage.sentences), list(known))
            terms.append(own._replace(span=own.span + len(labels)))
            labels += map(classes.index, known.values())
    if not labels:
        return None
    joined = SpanTerms(*map(np.concatenate, zip(*terms, strict=True)))
    return fit_classes(joined, np.array(labels), len(classes))


def fit_classes(terms: SpanTerms, labels: np.ndarray, classes: int) -> WordingModel:
    """Logistic regression in which every class weighs the same, however rare it is."""
    codes, spans_with = np.unique(terms.code, return_counts=True)
    common = spans_with >= min(_LEAST_SPANS, spans_with.max())
    codes = codes[common]
    rarity = (1 + np.log((1 + len(labels)) / (1 + spans_with[common]))).astype(np.float16)
    by_span = np.argsort(terms.span, kind="stable")
    span, column, values = tf_idf(SpanTerms(*(each[by_span] for each in terms)), codes, rarity)
    starts = torch.as_tensor(np.searchsorted(span, np.arange(len(labels))))
    columns, sizes = torch.as_tensor(column), torch.as_tensor(values, dtype=torch.float32)
    counts = np.bincount(labels, minlength=classes)
    balance = torch.as_tensor(len(labels) / classes / np.maximum(counts, 1), dtype=torch.float32)

    weights = torch.zeros(len(codes), classes, requires_grad=True)
    bias = torch.zeros(classes, requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [weights, bias], max_iter=_STEPS, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        logits = bias + functional.embedding_bag(
            columns, weights, starts, mode="sum", per_sample_weights=sizes
        )
        total = functional.cross_entropy(logits, torch.as_tensor(labels), balance, reduction="sum")
        total = (total + _PENALTY * weights.square().sum()) / len(labels)
        total.backward()
        return total

    optimizer.step(loss)
    # A class that the labels never had must never be given.
    final_bias = np.where(counts > 0, bias.detach().numpy(), -1e4).astype(np.float32)
    return WordingModel(codes, rarity, weights.detach().numpy().astype(np.float16), final_bias)
