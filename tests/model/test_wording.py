import numpy as np

from mlmc.model.wording import WordingModel, terms_of
from mlmc.text.spans import Span
from mlmc.text.tokens import Tokens
from mlmc.training.wording import fit_classes


def tokens_of(sentences):
    return Tokens(np.concatenate(sentences), np.array([*map(len, sentences)]), 0)


def test_terms_are_tokens_and_their_pairs_and_those_of_the_opening_again():
    tokens = tokens_of([[9], [5, 5], [5], [7] * 40])
    terms = terms_of(tokens, [Span(1, 2), Span(3, 3)])
    # Each span has its token, that token after itself, and that token at the start.
    assert sorted(terms.times[terms.span == 0]) == [1, 1, 2, 2, 3, 3]
    assert sorted(terms.times[terms.span == 1]) == [1, 1, 29, 30, 39, 40]


def test_word_order_and_a_rare_class_are_learnt_and_an_unseen_class_is_never_given():
    sentences = [[1, 2, 3]] * 30 + [[3, 2, 1]] * 3
    terms = terms_of(tokens_of(sentences), [Span(n, n) for n in range(33)])
    model = fit_classes(terms, np.array([0] * 30 + [2] * 3), classes=3)
    model = WordingModel.stored(model.arrays("kinds"), "kinds")
    new = terms_of(tokens_of([[1, 2, 3, 8], [3, 2, 1, 8], [8]]), [Span(n, n) for n in range(3)])
    first, second, unknown = model.logits(new, 3).argmax(axis=1)
    assert (first, second) == (0, 2) and unknown != 1
