"""From a network's scores for one document to its components, on the host."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlmc.essays.labels import (
    CLAIM,
    KINDS,
    MAJOR_CLAIM,
    PREMISE,
    STANCES,
    Component,
    Label,
    labels_of,
)
from mlmc.essays.repairs import Repaired, closest, majority, repair
from mlmc.essays.trees import best_heads
from mlmc.text.spans import Span

_MAJOR, _CLAIM, _PREMISE = (KINDS.index(kind) for kind in (MAJOR_CLAIM, CLAIM, PREMISE))


def parsed(
    arcs: np.ndarray, emissions: np.ndarray, head_emissions: np.ndarray, labels: Sequence[Label]
) -> Repaired:
    """The best tree under `arcs` [token, head], then the best label for each of its arcs."""
    heads = best_heads(arcs)
    tags = (emissions + head_emissions[heads]).argmax(axis=1)
    return from_tree(heads.tolist(), tags.tolist(), labels)


def from_tree(heads: Sequence[int], tags: Sequence[int], labels: Sequence[Label]) -> Repaired:
    """The components of a labelled tree, in which a token that is its own head is a root."""
    tokens = [
        labels[tag]._replace(link=head)
        if labels[tag].kind == PREMISE and head != token
        else labels[tag]
        for token, (tag, head) in enumerate(zip(tags, heads, strict=True))
    ]
    return repair(tokens, absolute=True)


def forest(
    spans: Sequence[Span], kinds: np.ndarray, links: np.ndarray, opposes: np.ndarray
) -> list[Component]:
    """The best types and links that keep the corpus's constraints.

    A claim is a root, and a premise has one target, on a path that leads to a claim. Major claims
    take no links, so they are chosen first; the rest is then exactly a maximum spanning tree.
    `kinds` [K, 3] and `links` [K, K] are logits, with "no target" on the diagonal.
    """
    rest = np.flatnonzero(kinds.argmax(axis=1) != _MAJOR)
    scores = links + np.where(np.eye(len(spans)), kinds[:, [_CLAIM]], kinds[:, [_PREMISE]])
    heads = rest[best_heads(scores[np.ix_(rest, rest)])]
    components = [Component(span, MAJOR_CLAIM) for span in spans]
    for source, head in zip(rest.tolist(), heads.tolist(), strict=True):
        components[source] = _linked(spans, source, head, opposes)
    return components


def closest_targets(
    spans: Sequence[Span], kinds: np.ndarray, links: np.ndarray, opposes: np.ndarray
) -> list[Component]:
    """Decode as for LSTM-ER: of the targets with a positive logit, a premise takes the closest."""
    components = []
    for source, kind in enumerate(kinds.argmax(axis=1)):
        others = [each for each in range(len(spans)) if each != source and kind == _PREMISE]
        head = closest(spans, (each for each in others if links[source, each] > 0), spans[source])
        if head is None:
            head = max(others, key=links[source].__getitem__, default=source)
        linked = _linked(spans, source, head, opposes)
        components.append(Component(spans[source], MAJOR_CLAIM) if kind == _MAJOR else linked)
    return components


def _linked(spans: Sequence[Span], source: int, head: int, opposes: np.ndarray) -> Component:
    kind, target = (CLAIM, None) if head == source else (PREMISE, head)
    return Component(spans[source], kind, STANCES[kind][int(opposes[source, head] > 0)], target)


def voted(members: Sequence[Repaired], length: int) -> Repaired:
    """Give each token the label that most members chose, and repair the result.

    A tie goes to the earlier member.
    """
    ballots = zip(*(labels_of(member.components, length) for member in members), strict=True)
    result = repair([majority(votes) for votes in ballots])
    # For an ensemble, report the repairs made after the vote. For a single member, report its own.
    return result if len(members) > 1 else replace(result, changes=members[0].changes)
