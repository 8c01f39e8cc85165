"""Cues from larger units than sentences: a review's items, and the rebuttal's titled blocks.

An item is a list entry with all that is under it, or a paragraph outside a list. A block runs from
a title or a stack of quotes to the next.
"""

import numpy as np

from mlmc.model.cues.groups import group_sums, spread, unit
from mlmc.model.cues.layout import Layout, Named, carried, previous
from mlmc.model.cues.names import ITEM_LINKS
from mlmc.model.cues.phrases import labels_in

_QUOTED = 0.4  # a sentence is a quote if the review has this share of its trigrams


def item_starts(layout: Layout) -> np.ndarray:
    holds = layout.holds
    flush = holds("starts_line") & ~holds("line_is_indented")
    is_entry = holds("is_numbered") | (holds("opens_with_bullet") & (layout.number == 0))
    is_plain = ~holds("opens_with_bullet") & ~holds("opens_with_letter")
    is_paragraph = is_plain & (holds("starts_paragraph") | (layout.ordinal == 0))
    around_heading = holds("is_heading") | previous(holds("is_heading"))
    return (flush & (is_entry | is_paragraph)) | around_heading | holds("is_first")


def extent_cues(starts: np.ndarray) -> Named:
    item = np.cumsum(starts) - 1
    return {
        "starts_item": starts,
        "ends_item": np.append(starts[1:], True),
        "sentences_in_item": np.log(np.bincount(item)[item]) / 2,
        "place_in_item": np.log1p(np.arange(len(item)) - np.flatnonzero(starts)[item]) / 2,
    }


def block_cues(
    review: Layout, rebuttal: Layout, starts: np.ndarray, across: Named, vectors: np.ndarray
) -> tuple[Named, Named]:
    """The cues of the cells, [I, J], and of the sentences, [I + J].

    `starts` says where the review's items start, and `vectors` are its sentences' centred vectors.
    """
    item, item_firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
    share = across["share_of_rebuttal_trigrams"]
    is_quote = (share.max(axis=0) > _QUOTED) | rebuttal.holds("line_opens_with_quote")
    labels = {
        place: found
        for place in np.flatnonzero(rebuttal.holds("starts_line")).tolist()
        if (found := list(labels_in(rebuttal.sentences[place])))
    }
    opens_block = _block_starts(rebuttal, is_quote, list(labels))
    block, block_firsts = np.cumsum(opens_block) - 1, np.flatnonzero(opens_block)

    def by_item(table: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(table, item_firsts, axis=0)

    overlap = np.maximum(share, across["share_of_review_trigrams"]) * is_quote
    quoted = np.maximum.reduceat(overlap, block_firsts, axis=1)  # [I, blocks]
    named = np.zeros_like(quoted)
    numbers = _item_numbers(review, starts)
    for place, title in labels.items():
        for section, number in title:
            named[(review.section == section) & (numbers == number), block[place]] = 1
    item_quoted, item_named = by_item(quoted), by_item(named)

    # A point that is repeated under Questions is answered where its twin is quoted or named.
    centres = unit(group_sums(vectors, item))
    twins = np.maximum(centres @ centres.T, 0)
    np.fill_diagonal(twins, 0)
    twin, likeness = twins.argmax(axis=1), twins.max(axis=1)
    twin_linked = 2 * likeness[:, None] * np.maximum(item_quoted, item_named)[twin]

    of_items = {
        "item_quoted_above": item_quoted,
        "item_named_above": item_named,
        "twin_linked_above": twin_linked,
        "item_like_title": 2 * by_item(across["word_cosine"][:, block_firsts]),
    }
    links = np.array([of_items[name] for name in ITEM_LINKS], np.float32)
    cells = dict(zip(ITEM_LINKS, spread(links, item, block), strict=True))
    cells["quoted_above"] = quoted.take(block, axis=1)
    best = np.concatenate([links.max(axis=2)[:, item], links.max(axis=1)[:, block]], axis=1)
    sentences = {f"best_{name}": row for name, row in zip(ITEM_LINKS, best, strict=True)}
    rows, columns = np.zeros(len(item)), np.zeros(len(block))
    sentences["like_another_item"] = np.concatenate([2 * likeness[item], columns])
    sentences["starts_block"] = np.concatenate([rows, opens_block])
    return cells, sentences


def _block_starts(rebuttal: Layout, is_quote: np.ndarray, labelled: list[int]) -> np.ndarray:
    holds = rebuttal.holds
    has_mark = holds("opens_with_heading") | holds("opens_with_question_label")
    is_bold_title = holds("opens_with_bold") & ~holds("opens_with_answer_label")
    is_title = holds("starts_line") & (has_mark | is_bold_title)
    is_title[labelled] = True
    # Quotes and titles that follow each other head one block.
    is_head = is_title | is_quote
    is_lone_title = (is_title & holds("ends_line")) | is_quote
    return (is_head & ~previous(is_lone_title)) | holds("is_first")


def _item_numbers(review: Layout, starts: np.ndarray) -> np.ndarray:
    """The number by which authors would name each sentence's item."""
    is_heading = review.holds("is_heading")
    count = np.cumsum(starts & ~is_heading)
    paragraph = count - carried(count, is_heading, 0)
    part = np.cumsum(is_heading)
    has_list = np.bincount(part, review.ordinal)[part] > 0
    return np.where(review.number > 0, review.number, np.where(has_list, review.ordinal, paragraph))
