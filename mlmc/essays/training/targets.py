"""The training targets of each system: token labels, the parser's heads and the linker's table."""

from collections.abc import Sequence
from math import exp

import numpy as np

from mlmc.essays.labels import KINDS, STANCES, Component, Document, Label, labels_of

UNKNOWN = -100  # torch's cross entropy ignores this target


def token_labels(document: Document, system: str) -> list[Label]:
    """The labels that `system`'s tagger learns, without the parts that it predicts elsewhere.

    The two parsers find links as arcs, and `joint` finds links and stances in its table.
    """
    labels = labels_of(document.components, len(document.words))
    if system == "joint":
        return [label.component_part for label in labels]
    if system in ("parser", "transition"):
        return [label._replace(link=None) for label in labels]
    return labels


def token_heads(document: Document) -> np.ndarray:
    """The head of each word, which in a premise is the first word of the premise's target.

    Every other word is its own head, which stands for the root.
    """
    heads = np.arange(len(document.words))
    for each in document.components:
        if each.target is not None:
            heads[each.span.first : each.span.last + 1] = document.components[
                each.target
            ].span.first
    return heads


def gold_share(epoch: int, decay: float) -> float:
    """LSTM-ER's scheduled sampling: how often the linker is given the gold components."""
    return decay / (decay + exp(min(epoch / decay, 700)))


def table_targets(found: Sequence[Component], gold: Sequence[Component]) -> np.ndarray:
    """The type, target and stance [K, 3] of each found component, from the gold it overlaps.

    A component with no target gets itself as its target. A link is unknown if its target was not
    found.
    """
    places = {
        index: place
        for index, truth in enumerate(gold)
        for place, each in enumerate(found)
        if 2 * each.span.shared(truth.span) > max(each.span.length, truth.span.length)
    }
    targets = np.full((len(found), 3), UNKNOWN)
    for index, place in places.items():
        truth = gold[index]
        head = place if truth.target is None else places.get(truth.target, UNKNOWN)
        targets[place, :2] = KINDS.index(truth.kind), head
        if truth.stance and head != UNKNOWN:
            targets[place, 2] = STANCES[truth.kind].index(truth.stance)
    return targets


def log_bigrams(sequences: Sequence[np.ndarray], count: int) -> np.ndarray:
    """[count + 1, count]: log P(tag | the tag before), with the start in the last row."""
    table = np.full((count + 1, count), 1e-3)
    for tags in sequences:
        np.add.at(table, (np.append(count, tags[:-1]), tags), 1)
    return np.log(table / table.sum(axis=1, keepdims=True))
