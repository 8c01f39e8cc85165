"""From texts to findings, with the built-in model."""

from pathlib import Path

import pytest

from mlmc.errors import InputError
from mlmc.evaluation.measures import Counts
from mlmc.evaluation.retyped import pairs_kept
from mlmc.model.analysis import Exchange, Failure
from mlmc.model.findings import findings_of, is_likely_open
from mlmc.readers.rr import read_rr
from mlmc.runtime import pipeline as pipeline_module
from mlmc.runtime.options import RunOptions
from mlmc.runtime.pipeline import Pipeline
from mlmc.text.retyping import RETYPINGS
from tests.corpus import REBUTTAL_DETAIL, TOPICS, quoting_review


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline.open(RunOptions(backend="cpu"))


def findings(pipeline, exchanges):
    return [findings_of(result) for result in pipeline.analyse(exchanges)]


def assert_independent(pipeline, exchanges):
    """To the last bit of every score."""
    together = findings(pipeline, exchanges)
    assert findings(pipeline, exchanges[::-1])[::-1] == together
    assert [findings(pipeline, [each])[0] for each in exchanges] == together


def test_findings_depend_on_neither_order_nor_neighbours(pipeline):
    exchanges = [Exchange(*quoting_review(first)) for first in range(8)]
    exchanges += [Exchange("Why?", "Because."), Exchange("Word " * 300, None), Exchange("", "")]
    assert_independent(pipeline, exchanges)


def test_real_findings_depend_on_neither_order_nor_neighbours(pipeline, data_folder):
    reviews = read_rr(data_folder / "rr" / "dev.txt")[:150]
    assert_independent(pipeline, [Exchange(r.review.text, r.rebuttal.text) for r in reviews])


def test_the_built_in_model_pairs_quoted_points_and_leaves_the_other_open(pipeline):
    (found,) = findings(pipeline, [Exchange(*quoting_review())])
    pairs = [(f.review_text, f.rebuttal_text) for f in found if f.status == "paired"]
    assert len(pairs) == 3
    for word, (point, answer) in zip(["warm-up", "baseline", "lemma"], pairs, strict=True):
        assert word in point and word in answer
    assert "title" not in "".join(point for point, _ in pairs)


def test_the_threshold_trades_pairs_for_open_points():
    def statuses(threshold):
        pipeline = Pipeline.open(RunOptions(backend="cpu", threshold=threshold))
        return findings(pipeline, [Exchange(*quoting_review())])[0]

    assert {finding.status for finding in statuses(0.0)} == {"paired"}
    strict = statuses(1.0)
    assert {finding.status for finding in strict} == {"no_answer_found", "unmatched_answer"}
    assert all(0 < f.score < 1 for f in strict if f.status == "no_answer_found")
    with pytest.raises(InputError, match="from 0 to 1"):
        statuses(1.5)


@pytest.mark.parametrize("rebuttal", [None, "", " \n"])
def test_a_review_with_no_rebuttal_still_has_its_points(pipeline, rebuttal):
    (found,) = findings(pipeline, [Exchange(quoting_review()[0], rebuttal)])
    assert {finding.status for finding in found} == {"no_rebuttal"}
    assert any("baseline" in finding.review_text for finding in found)


def test_a_table_past_the_limit_fails_alone(pipeline):
    large = Exchange("Why?\n" * 501, "Because.\n" * 500)
    first, second = pipeline.analyse([large, Exchange(*quoting_review())])
    assert isinstance(first, Failure) and "250,000" in first.message
    assert second.pairs


def test_a_fault_in_one_review_costs_no_other(pipeline, monkeypatch):
    decode = pipeline_module.decode

    def fail_on_one(reviews, *rest):
        if any(each.review.text == "Cursed." for each in reviews):
            raise ValueError("unlucky")
        return decode(reviews, *rest)

    monkeypatch.setattr(pipeline_module, "decode", fail_on_one)
    good = Exchange(*quoting_review())
    first, bad, last = findings(pipeline, [good, Exchange("Cursed.", "No."), good])
    assert first == last and first[0].status != "error"
    assert [finding.status for finding in bad] == ["error"] and "unlucky" in bad[0].message


def test_the_torch_back_end_uses_the_threads_that_it_is_given(monkeypatch):
    given = []
    monkeypatch.setattr("torch.set_num_threads", given.append)
    Pipeline.open(RunOptions(backend="torch", threads=3))
    assert given == [3]


@pytest.mark.parametrize("name", RETYPINGS)
def test_the_same_review_however_it_was_typed_gives_the_same_pairs(pipeline, name):
    texts = [RETYPINGS[name](text) for text in quoting_review()]
    clean, retyped = findings(pipeline, [Exchange(*quoting_review()), Exchange(*texts)])
    assert pairs_kept(clean, retyped) == Counts(3, 3, 3)
    for each in retyped:
        assert each.review_text == texts[0][each.review_start : each.review_end]


@pytest.mark.parametrize("instead", ["", "TODO", "[add numbers]", "xx", "...", "Thanks!", "Best,"])
def test_a_quoted_comment_with_no_real_answer_is_likely_open(pipeline, instead):
    review, rebuttal = quoting_review()
    rebuttal = rebuttal.replace(f"{TOPICS[1][1]} {REBUTTAL_DETAIL}", instead)
    (found,) = findings(pipeline, [Exchange(review, rebuttal)])
    (point,) = [each for each in found if TOPICS[1][0] in (each.review_text or "")]
    assert is_likely_open(point.status, point.open_score) and point.point == 2
    assert [each.point for each in found if each.status == "paired"] == [1, 3]


def test_a_model_of_format_1_leaves_the_new_columns_null():
    old = Pipeline.open(RunOptions(Path(__file__).parents[1] / "formats" / "v1-static", "cpu"))
    (found,) = findings(old, [Exchange(*quoting_review())])
    assert {(each.point_kind, each.answer_action, each.open_score) for each in found} == {
        (None,) * 3
    }
    assert found[0].point == 1


@pytest.mark.parametrize("answer", ["No.", "0.1", "5%", "$O(n^2)$"])
def test_a_curt_answer_under_a_quote_is_an_answer(pipeline, answer):
    review, rebuttal = quoting_review()
    rebuttal = rebuttal.replace(f"{TOPICS[1][1]} {REBUTTAL_DETAIL}", answer)
    (found,) = findings(pipeline, [Exchange(review, rebuttal)])
    assert [(each.status, each.rebuttal_text) for each in found if each.point == 2] == [
        ("paired", answer)
    ]


def test_a_repeated_sentence_is_encoded_once(pipeline, monkeypatch):
    encoded, run = [], pipeline.backend.run

    def counting(graph, inputs):
        encoded.extend(inputs.get("lengths", ()))
        return run(graph, inputs)

    monkeypatch.setattr(pipeline.backend, "run", counting)
    findings(pipeline, [Exchange("It is slow. Why so?", "It is slow. We made it faster.")] * 2)
    assert len(encoded) == 3
