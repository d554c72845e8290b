import numpy as np
import pytest


@pytest.mark.parametrize("architecture", ["textcnn", "albert-bilstm-attention-cnn"])
@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("房间不是很好，早餐的服务太差。", ["房间", "不是很好", "早餐", "服务", "太差"]),
        ("早餐坏了，没有服务", ["早餐", "坏了", "没有服务"]),
        ("房間不是很乾淨", ["房間", "不是很乾淨"]),
        ("The bed is not bad, and it wasn't at all dirty.", ["bed", "not bad", "wasn't at all dirty"]),
        ("No. Very, very clean 😀", ["No", "very clean", "😀"]),
        ("The bed was clean, though.", ["bed", "clean"]),
        ("虽然早餐一般，服务才满意", ["早餐", "一般", "服务", "满意"]),
        ("!", ["!"]),
    ],
)
def test_spans_are_phrases_and_never_function_words_or_marks(trained, architecture, text, phrases):
    assert [span.text for span in trained(architecture).explain(text).spans] == phrases


def test_a_phrase_weighs_what_the_prediction_loses_without_it(trained):
    classifier = trained()
    explanation = classifier.explain("We came by train. The bed was really awful. Two nights.")
    chances = classifier.probabilities([explanation.text, "We came by train. The bed was . Two nights."])[:, 0]
    with_it, without = np.log(chances / (1 - chances))
    (strongest,) = explanation.strongest(1)
    assert (explanation.label, strongest.text) == ("negative", "really awful")
    assert strongest.weight == pytest.approx(with_it - without, abs=1e-2)
