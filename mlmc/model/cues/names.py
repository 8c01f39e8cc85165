"""Every cue by name, in the order in which the network reads them.

A model's weights fit this order, so no cue may be moved, removed or computed differently.
New cues go into a new entry of `CUE_SETS`.
"""

from typing import NamedTuple

from mlmc.model.cues.markers import ENDINGS, MARKS, SECTIONS

# From the layout of one passage. layout.py computes them.
LAYOUT_CUES = (
    *(f"opens_with_{mark}" for mark in MARKS),
    *(f"line_opens_with_{mark}" for mark in MARKS),
    *(f"previous_line_opens_with_{mark}" for mark in MARKS),
    # A missing mark means more in a passage whose other lines have it.
    *(f"share_of_lines_with_{mark}" for mark in MARKS),
    *(f"ends_with_{ending}" for ending in ENDINGS),
    *(f"in_{section}" for section in SECTIONS),
    "starts_line",
    "starts_paragraph",
    "after_two_blank_lines",
    "ends_line",
    "ends_paragraph",
    "is_first",
    "is_last",
    "line_is_indented",
    "starts_in_lower_case",
    "is_bare_marker",
    "after_bare_marker",
    "is_numbered",
    "line_is_numbered",
    "has_next_number",
    "is_under_number",
    "share_of_lines_numbered",
    "is_heading",
    "inside_bold",
    "inside_quotation",
    "has_odd_quotation_marks",
    "length",
    "sentences_in_line",
    "place_in_line",
    "place_in_passage",
    "sentences_in_passage",
)

# How alike a review sentence and a rebuttal sentence are. combined.py computes the rest.
COSINES = ("centred_cosine", "word_cosine", "line_cosine", "line_word_cosine")
SIMILARITIES = (
    *COSINES,
    "raw_cosine",
    "share_of_review_trigrams",
    "share_of_rebuttal_trigrams",
    "share_of_review_words",
    "share_of_rebuttal_words",
)

CELL_CUES = (
    *SIMILARITIES,
    *(f"{cosine}_against_column" for cosine in COSINES),
    *(f"{cosine}_against_row" for cosine in COSINES),
    "same_number",
    "ordinal_is_number",
    "same_section",
    "same_item",
    "offset",
    "distance",
)

SENTENCE_CUES = (
    *LAYOUT_CUES,
    *(f"best_{similarity}" for similarity in SIMILARITIES),
    *(f"{cosine}_with_previous" for cosine in COSINES),
    "matches_like_previous",
    "line_is_quoted",
    "is_quoted",
    "in_rebuttal",
    # Training sets this for reviews with RR v1 labels. At inference it is 0.
    "has_old_labels",
)

# Set 2 adds these. phrases.py computes the first, and items.py the others.
PHRASE_CUES = (
    "sees_elsewhere",
    "is_lead_in",
    "is_correction",
    "is_reference",
    "is_courtesy",
    "is_placeholder",
)
EXTENT_CUES = ("starts_item", "ends_item", "sentences_in_item", "place_in_item")
ITEM_LINKS = ("item_quoted_above", "item_named_above", "twin_linked_above", "item_like_title")
BLOCK_CELL_CUES = (*ITEM_LINKS, "quoted_above")
BLOCK_SENTENCE_CUES = (
    *(f"best_{link}" for link in ITEM_LINKS),
    "like_another_item",
    "starts_block",
)


class CueSet(NamedTuple):
    sentences: tuple[str, ...]
    cells: tuple[str, ...]


# By the setting `cue_set`.
CUE_SETS = {
    1: CueSet(SENTENCE_CUES, CELL_CUES),
    2: CueSet(
        SENTENCE_CUES + PHRASE_CUES + EXTENT_CUES + BLOCK_SENTENCE_CUES, CELL_CUES + BLOCK_CELL_CUES
    ),
    # The phrase cues are the slowest to compute, and gained nothing.
    3: CueSet(SENTENCE_CUES + EXTENT_CUES + BLOCK_SENTENCE_CUES, CELL_CUES + BLOCK_CELL_CUES),
}
