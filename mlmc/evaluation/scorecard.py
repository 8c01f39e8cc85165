"""What `mlmc evaluate` measures on each kind of file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mlmc.errors import InputError
from mlmc.evaluation import figures
from mlmc.evaluation.by_characters import (
    confusions,
    open_findings,
    point_of,
    score_findings,
    unanswered,
)
from mlmc.evaluation.figures import Scorecard
from mlmc.evaluation.letters import linked_letter, placeholder_for, quoted_place, reply_to_remove
from mlmc.evaluation.link_benchmark import linked_review
from mlmc.evaluation.measures import (
    Counts,
    linked_candidates,
    right_candidates,
    score_review,
    total,
)
from mlmc.evaluation.retyped import pairs_kept
from mlmc.evaluation.running import analyse_labelled, analyse_text, find, score_linked
from mlmc.evaluation.splits import Part, answered_reviews, held_out, letter_part
from mlmc.model.pairing import is_best_of_point
from mlmc.readers.annotated import read_annotated
from mlmc.readers.corpora import Corpus, corpus_of
from mlmc.readers.disapere import read_disapere
from mlmc.readers.elife import Letter, read_letters
from mlmc.readers.rr import read_rr
from mlmc.runtime.pipeline import Pipeline
from mlmc.text.annotated import AnnotatedReview, mostly_in, shared
from mlmc.text.categories import ACTIONS, KINDS
from mlmc.text.retyping import RETYPINGS

_PAIR_COUNTS = {"0-1": range(2), "2-3": range(2, 4), "4-6": range(4, 7), "7+": range(7, 10**9)}
_QUOTES = {"links_quotes_kept": True, "links_quotes_deleted": False}


def scorecard_of(
    pipeline: Pipeline, file: Path, from_text: bool, dev_part: bool, retyped: bool = False
) -> Scorecard:
    corpus = corpus_of(file)
    if retyped and corpus is not Corpus.ANNOTATED:
        raise InputError(f"--retyped needs labelled reviews, and {file} is another kind of file.")
    part: Part = "dev" if dev_part else "test"
    if corpus is Corpus.ANNOTATED:
        gold = read_annotated(file)
        return annotated_scorecard(pipeline, held_out(gold) if dev_part else gold, retyped)
    if corpus is Corpus.RR:
        return _rr(pipeline, file, from_text, dev_part)
    if corpus is Corpus.LETTERS:
        return _letters(pipeline, file, part)
    if corpus is Corpus.DISAPERE and dev_part:
        raise InputError(f"{file} is a test set only, and has no dev part. Leave out --dev-part.")
    return _disapere(pipeline, file) if corpus is Corpus.DISAPERE else _links(pipeline, file, part)


def annotated_scorecard(
    pipeline: Pipeline, gold: Sequence[AnnotatedReview], retyped: bool
) -> Scorecard:
    found = find(pipeline, [(each.review, each.rebuttal) for each in gold])
    results = list(zip(gold, found, strict=True))
    card = _header(pipeline, len(gold)) | _measures([score_findings(*each) for each in results])
    tables = [confusions(*each) for each in results]
    for name, names in (("kind", KINDS), ("action", ACTIONS)):
        card |= figures.classes(name, np.array([each[name] for each in tables]), names)
    open_points = [
        (finding.open_score, mostly_in(point_of(finding), unanswered(truth)))
        for truth, findings in results
        for finding in open_findings(findings)
        if finding.open_score is not None
    ]
    if open_points:
        scores, right = np.array(open_points).T
        card["open_calibration"] = figures.calibration(scores, right, "open_points")
    if pipeline.host.pairing.open_weights is None:
        card = {key: value for key, value in card.items() if not key.startswith("likely_open")}
    for name, retype in RETYPINGS.items() if retyped else ():
        again = find(pipeline, [(retype(each.review), retype(each.rebuttal)) for each in gold])
        card |= figures.share(figures.PAIRS_KEPT + name, [*map(pairs_kept, found, again)])
    return card


def _rr(pipeline: Pipeline, file: Path, from_text: bool, dev_part: bool) -> Scorecard:
    gold = held_out(read_rr(file)) if dev_part else read_rr(file)
    if from_text:
        gold, found = analyse_text(pipeline, gold)
    else:
        found = analyse_labelled(pipeline, gold)
    scores = [score_review(*each) for each in zip(gold, found, strict=True)]
    card = _header(pipeline, len(gold)) | _measures(scores)
    card["by_number_of_pairs"] = [
        {"pairs": name, "reviews": len(group)}
        | {f"{key}_f1": round(total(s[key] for s in group).f1, 2) for key in ("argument", "pair")}
        for name, counts in _PAIR_COUNTS.items()
        if (group := [score for score in scores if score["pair"].gold in counts])
    ]
    pair_scores = np.concatenate([analysis.scores.ravel() for analysis in found])
    right = np.concatenate([right_candidates(*each) for each in zip(gold, found, strict=True)])
    if pipeline.host.pairing.link_weights is not None:
        linked = np.concatenate([*map(linked_candidates, gold, found)])
        right |= linked & np.concatenate([is_best_of_point(a.scores).ravel() for a in found])
    return card | {"calibration": figures.calibration(pair_scores, right, "candidates")}


def _links(pipeline: Pipeline, file: Path, part: Part) -> Scorecard:
    reviews = [r for r in answered_reviews([file]) if r.in_link_benchmark and r.part == part]
    if not reviews:
        raise InputError(
            f"{file} is not an RR file or labelled reviews, and has no review for the link "
            f"benchmark's {part} part. That takes papers kept out of training, with a rebuttal of "
            "one note and three `>` quotes."
        )
    card = _header(pipeline, len(reviews))
    for name, keep_quotes in _QUOTES.items():
        linked = (linked_review(each.review, each.rebuttal, keep_quotes) for each in reviews)
        card |= figures.measure(name, score_linked(pipeline, [*filter(None, linked)]))
    return card


def _letters(pipeline: Pipeline, file: Path, part: Part) -> Scorecard:
    letters = [each for each in read_letters(file) if letter_part(each.id) == part]
    letters = [each for each in letters if linked_letter(each).links]
    if not letters:
        raise InputError(f"No letter in the {part} part of {file} quotes a comment and answers it.")
    card = _header(pipeline, len(letters))
    for name, keep_quotes in _QUOTES.items():
        linked = [linked_letter(each, keep_quotes) for each in letters]
        card |= figures.measure(name, score_linked(pipeline, linked))
    for name, with_placeholder in (("deleted_answer", False), ("placeholder", True)):
        if counts := _missing_answers(pipeline, letters, with_placeholder):
            card |= figures.share(f"{name}_flagged", counts)
    return card


def _missing_answers(
    pipeline: Pipeline, letters: Sequence[Letter], with_placeholder: bool
) -> list[Counts]:
    """Take one answer from each letter. A model with no open score flags every open point."""
    texts, places = [], []
    for letter in letters:
        if reply := reply_to_remove(letter):
            instead = placeholder_for(letter) if with_placeholder else ""
            texts.append((letter.review, linked_letter(letter, True, (reply, instead)).rebuttal))
            places.append(quoted_place(reply))
    only_likely = pipeline.host.pairing.open_weights is not None
    return [
        Counts(
            any(shared(point_of(each), place) for each in open_findings(found, only_likely)), 1, 1
        )
        for place, found in zip(places, find(pipeline, texts), strict=True)
    ]


def _disapere(pipeline: Pipeline, file: Path) -> Scorecard:
    gold = read_disapere(file)
    found = find(pipeline, [(each.review, each.rebuttal) for each in gold])
    answered, requests = [], []
    for truth, findings in zip(gold, found, strict=True):
        points = [point_of(each) for each in open_findings(findings)]
        wrong = sum(any(mostly_in(each, [point]) for each in truth.linked) for point in points)
        answered.append(Counts(wrong, len(points), len(points)))
        flagged = sum(mostly_in(request, points) for request in truth.open_requests)
        requests.append(Counts(flagged, flagged, len(truth.open_requests)))
    return (
        _header(pipeline, len(gold))
        | figures.share("open_points_answered", answered)
        | figures.share("open_requests_found", requests)
    )


def _measures(scores: Sequence[dict[str, Counts]]) -> Scorecard:
    card: Scorecard = {}
    for name in scores[0]:
        card |= figures.measure(name, [score[name] for score in scores])
    return card


def _header(pipeline: Pipeline, reviews: int) -> Scorecard:
    return {
        "reviews": reviews,
        "model": pipeline.model_hash,
        "backend": pipeline.backend_name,
        "threshold": pipeline.threshold,
    }
