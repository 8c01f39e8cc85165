"""The settings that change what the host gives to the network and takes from it."""

from dataclasses import replace

import numpy as np

from mlmc.model.decoding import decode
from mlmc.model.inputs import Side, Tokenized
from mlmc.runtime.options import RunOptions
from mlmc.runtime.pipeline import Pipeline
from mlmc.text.passage import Passage
from mlmc.text.spans import Span


def with_settings(host, **settings):
    return replace(host, config=replace(host.config, **settings))


def test_point_bias_tips_a_doubtful_sentence_of_the_review_alone():
    pipeline = Pipeline.open(RunOptions(backend="cpu"))
    review = Tokenized.of(Passage.of("It is slow."), Passage.of("It is fast."), pipeline.host)
    doubtful = np.array([[3, 0, 0]], np.float32)
    (outputs,) = pipeline.run_network([review])
    outputs |= {"review_emissions": doubtful, "rebuttal_emissions": doubtful}

    (plain,) = decode([review], [outputs], with_settings(pipeline.host, point_bias=0.0))
    (tipped,) = decode([review], [outputs], with_settings(pipeline.host, point_bias=6.0))
    assert (plain.points, plain.answers) == ([], [])
    assert (tipped.points, tipped.answers) == ([Span(0, 0)], [])


def test_break_marks_show_the_encoder_where_lines_and_paragraphs_open():
    passage = Passage.of("One is. Two is.\r\nThree is.\n\n\nFour is.")
    assert passage.marked_sentences == ["One is.", "Two is.", "¶ Three is.", "¶ ¶ Four is."]

    host = Pipeline.open(RunOptions(backend="cpu")).host
    plain, marked = (
        Side(passage, with_settings(host, break_marks=each)).tokens for each in (False, True)
    )
    assert (marked.lengths - plain.lengths).tolist() == [0, 0, 1, 2]
