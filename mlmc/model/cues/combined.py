"""All the cues of one review: a row for each sentence and for each cell of the table."""

from dataclasses import dataclass

import numpy as np

from mlmc.model.cues.groups import group_sums, spread, unit
from mlmc.model.cues.items import block_cues, extent_cues, item_starts
from mlmc.model.cues.layout import Layout, Named
from mlmc.model.cues.names import (
    COSINES,
    CUE_SETS,
    LAYOUT_CUES,
    SIMILARITIES,
)
from mlmc.model.cues.phrases import phrase_cues
from mlmc.model.cues.words import word_overlaps
from mlmc.text.tokens import Tokens

# Similarities are mostly small, so they are doubled to be on the scale of the other cues.
_GAIN = 2


@dataclass(frozen=True, slots=True)
class Cues:
    sentences: np.ndarray  # [I + J, sentence cues], the review's first
    cells: np.ndarray  # [I, J, cell cues]


def cues_of(
    review: Layout,
    rebuttal: Layout,
    tokens: Tokens,
    mean_vectors: np.ndarray,
    weights: np.ndarray,
    cue_set: int,
) -> Cues:
    """`mean_vectors` is [I + J, D], one for each sentence. `weights` says how rare a token is."""
    rows = len(review.line)
    line = np.concatenate([review.line, rebuttal.line + review.line[-1] + 1])
    raw = unit(mean_vectors)
    centred = unit(raw - raw.sum(axis=0) / len(raw))
    across, with_previous = _similarities(line, rows, tokens, raw, centred, weights)

    # One operation on the stacked tables costs little more than on one of them.
    similarities = _stacked(across, SIMILARITIES)
    cosines = similarities[: len(COSINES)]
    against = _standardised(cosines, axis=1), _standardised(cosines, axis=2)
    best = np.concatenate([similarities.max(axis=2), similarities.max(axis=1)], axis=1)
    cells = _places(review, rebuttal)
    sentences = {f"best_{name}": row for name, row in zip(SIMILARITIES, _GAIN * best, strict=True)}
    for name, values in with_previous.items():
        values[[0, rows]] = 0  # the first sentence of a passage has none before it
        sentences[name] = _GAIN * values
    quoted = np.concatenate(
        [
            best[SIMILARITIES.index("share_of_review_trigrams"), :rows],
            best[SIMILARITIES.index("share_of_rebuttal_trigrams"), rows:],
        ]
    )
    sentences |= {
        "line_is_quoted": _GAIN * (np.bincount(line, quoted) / np.bincount(line))[line],
        "is_quoted": np.minimum(4 * quoted, 1),
        "in_rebuttal": np.arange(len(line)) >= rows,
        "has_old_labels": np.zeros(len(line)),
    }
    if cue_set >= 2:
        starts = item_starts(review)
        of_blocks, of_items = block_cues(review, rebuttal, starts, across, centred[:rows])
        cells |= of_blocks
        sentences |= of_items
        sentences |= extent_cues(np.concatenate([starts, item_starts(rebuttal)]))
    if cue_set == 2:
        sentences |= phrase_cues(review.sentences + rebuttal.sentences)
    names = CUE_SETS[cue_set]
    # Every set starts with the layout cues, and with the similarities and their standard scores.
    of_sentences = [np.concatenate([review.cues, rebuttal.cues], axis=1)]
    of_sentences.append(_stacked(sentences, names.sentences[len(LAYOUT_CUES) :]))
    of_cells = [_GAIN * similarities, *against]
    of_cells.append(_stacked(cells, names.cells[sum(map(len, of_cells)) :]))
    return Cues(np.concatenate(of_sentences).T, np.concatenate(of_cells).transpose(1, 2, 0))


def _stacked(cues: Named, names: tuple[str, ...]) -> np.ndarray:
    return np.array([cues[name] for name in names], np.float32)


def _similarities(
    line: np.ndarray,
    rows: int,
    tokens: Tokens,
    raw: np.ndarray,
    centred: np.ndarray,
    weights: np.ndarray,
) -> tuple[Named, Named]:
    """Between the two passages, [I, J] each; and of each sentence with the one before, [I + J]."""
    review_lines = line[rows]
    line_cells = line[:rows], line[rows:] - review_lines
    lines = unit(group_sums(centred, line))
    words, line_words, trigrams = word_overlaps(tokens, weights, line, rows)
    across = {
        "centred_cosine": centred[:rows] @ centred[rows:].T,
        "word_cosine": words.cosine(),
        "line_cosine": spread(lines[:review_lines] @ lines[review_lines:].T, *line_cells),
        "line_word_cosine": spread(line_words.cosine(), *line_cells),
        "raw_cosine": raw[:rows] @ raw[rows:].T,
    }
    for kind, overlap in (("trigrams", trigrams), ("words", words)):
        across[f"share_of_review_{kind}"], across[f"share_of_rebuttal_{kind}"] = overlap.shares()

    # Sentences of one argument match the same sentences on the other side.
    matches = np.maximum(across["centred_cosine"], 0) ** 2
    with_previous = {
        "centred_cosine_with_previous": _with_previous(centred),
        "word_cosine_with_previous": words.cosine_with_previous(),
        "line_cosine_with_previous": _with_previous(lines)[line],
        "line_word_cosine_with_previous": line_words.cosine_with_previous()[line],
        "matches_like_previous": np.concatenate(
            [_with_previous(unit(matches)), _with_previous(unit(matches.T))]
        ),
    }
    return across, with_previous


def _places(review: Layout, rebuttal: Layout) -> Named:
    """Whether two sentences stand in corresponding places, [I, J] each."""
    rows, columns = len(review.line), len(rebuttal.line)
    numbered = rebuttal.number > 0
    same_section = (review.section[:, None] == rebuttal.section) & (rebuttal.section >= 0)
    same_number = (review.number[:, None] == rebuttal.number) & numbered
    ordinal_is_number = (review.ordinal[:, None] == rebuttal.number) & numbered
    offset = np.arange(rows)[:, None] / rows - np.arange(columns) / columns
    return {
        "same_number": same_number,
        "ordinal_is_number": ordinal_is_number,
        "same_section": same_section,
        "same_item": same_section & (same_number | ordinal_is_number),
        "offset": offset,
        "distance": np.abs(offset),
    }


def _with_previous(vectors: np.ndarray) -> np.ndarray:
    similarity = np.zeros(len(vectors), np.float32)
    similarity[1:] = np.vecdot(vectors[1:], vectors[:-1])
    return similarity


def _standardised(table: np.ndarray, axis: int) -> np.ndarray:
    size = table.shape[axis]
    deviation = table - table.sum(axis=axis, keepdims=True) / size
    scatter = np.sqrt((deviation * deviation).sum(axis=axis, keepdims=True) / size)
    return deviation / (2 * scatter + np.float32(0.04))
