import string
from random import Random

import pytest
from tokenizers import Tokenizer

from mlmc.text.tokens import SentenceTokenizer, clean


def load(tiny_bert):
    return Tokenizer.from_file(str(tiny_bert / "tokenizer.json"))


def test_remembered_words_give_the_tokenizers_own_ids(tiny_bert):
    sentences = [
        "The proof, of the\tsecond  lemma.",
        "The kernel's\x1fnotation 中文 (naïve)",
        "the the",
    ]
    tokens = SentenceTokenizer(load(tiny_bert), 64)(sentences * 2)
    expected = [each.ids for each in load(tiny_bert).encode_batch(sentences * 2)]
    assert tokens.ids.tolist() == [token for ids in expected for token in ids]
    assert tokens.lengths.tolist() == [len(ids) for ids in expected]


def test_a_long_sentence_is_cut_inside_its_special_tokens_and_counted(tiny_bert):
    tokenizer = load(tiny_bert)
    tokenizer.enable_padding(length=128)
    tokens = SentenceTokenizer(tokenizer, 8)(["the " * 7, "the " * 6])
    assert (tokens.lengths.tolist(), tokens.truncated) == ([8, 8], 1)
    assert tokens.ids[7] == tokenizer.token_to_id("[SEP]")


def test_a_special_token_in_a_review_is_text(tiny_bert):
    tokenizer = load(tiny_bert)
    ids = SentenceTokenizer(tokenizer, 16)(["the [SEP] proof"]).ids.tolist()
    assert ids.count(tokenizer.token_to_id("[SEP]")) == 1


def test_cleaning_leaves_the_words():
    text = "**See** <b>this</b> &amp; $\\alpha_i$ at https://example.org/x \ud800"
    assert clean(text).split() == ["See", "this", "&", "alpha", "i", "at"]


def test_cleaning_word_by_word_gives_the_ids_of_the_cleaned_sentence(tiny_bert):
    pieces = [*"  .,:)?*$_=-<>\t\ud800", "the", "proof", "--", "http://", "&amp;", "lt;", "<a b>"]
    random, reference = Random(0), load(tiny_bert)
    sentences = ["".join(random.choices(pieces, k=12)) for _ in range(1_000)]
    expected = reference.encode_batch([clean(sentence) for sentence in sentences])
    tokens = SentenceTokenizer(load(tiny_bert), 64)(sentences)
    assert tokens.ids.tolist() == [token for each in expected for token in each.ids]


@pytest.mark.parametrize("added", [[], ["e-t", "he"]])
def test_any_ascii_word_gives_the_tokenizers_own_ids(tiny_bert, added):
    random, tokenizer = Random(0), load(tiny_bert)
    tokenizer.add_tokens(added)
    parts = ["the", "Proof", "e", "t", "7", "\t", "\x7f", *string.punctuation]
    words = ["".join(random.choices(parts, k=random.randint(1, 5))) for _ in range(500)]
    expected = [each.ids for each in tokenizer.encode_batch([*map(clean, words)])]
    tokens = SentenceTokenizer(tokenizer, 64)(words)
    assert tokens.ids.tolist() == [token for ids in expected for token in ids]
