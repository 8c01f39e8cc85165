import pytest

from mlmc.readers.language import is_english


@pytest.mark.parametrize(
    "text",
    [
        "实验只用了一个数据集，baseline 也太弱。",
        "Доказательство леммы 3 неполно.",
        "Η απόδειξη του λήμματος είναι ελλιπής.",
        "Der Beweis ist nicht vollständig, und es fehlt ein Vergleich.",
        "La preuve du lemme est incomplète et les données ne sont pas décrites.",
        "Los experimentos son pocos y no hay comparación con el método base.",
        "Der Beweis ist zu kurz \u2013 warum?",
        "Deneyler yetersiz ve karşılaştırma çok zayıf görünüyor.",
    ],
)
def test_other_languages_are_noticed(text):
    assert not is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Typos: Eq. 3, Fig. 2.",
        "Why is α + β < γ, given $\\lambda \\le \\mu$ and 𝒳 ⊂ ℝ?",
        "Cite van der Example and de la Muestra on Schrödinger bridges.",
        "The example 你好世界 in Table 1 is not translated, and the gloss is missing.",
    ],
)
def test_english_and_doubtful_text_pass(text):
    assert is_english(text)
