import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from hf_sentiment.evaluation import plots
from hf_sentiment.evaluation.report import Report

pytestmark = pytest.mark.filterwarnings("error")  # matplotlib warns of each character that it draws as a box


@pytest.fixture
def drawn(monkeypatch):
    """The texts in the figures that were saved."""
    texts, save = [], Figure.savefig

    def savefig(figure, *args, **options):
        save(figure, *args, **options)
        texts.extend(text.get_text() for text in figure.findobj(Text))

    monkeypatch.setattr(Figure, "savefig", savefig)
    return texts


def report(labels):
    confusion = (np.eye(len(labels), dtype=int) * 1234).tolist()
    return Report("test", 1, 1, [1, 1], 1, 1, 1, {label: {} for label in labels}, confusion, 0)


def test_a_label_that_no_font_can_draw_is_numbered(drawn, tmp_path, monkeypatch):
    without_chinese = plots._fonts()[:1]
    monkeypatch.setattr(plots, "_fonts", lambda: without_chinese)
    plots.plot_confusions({"model": report(["$x^$", "好评"])}, tmp_path / "plot.png")
    assert {"$x^$", "#1", "1,234"} <= set(drawn)


@pytest.mark.skipif(len(plots._fonts()) == 1, reason="no Chinese font is installed")
def test_chinese_labels_are_drawn_in_an_installed_font(drawn, tmp_path):
    plots.plot_confusions({"one": report(["差评", "好评"]), "two": report(["a", "b"])}, tmp_path / "plot.png")
    assert {"差评", "好评", "one", "two"} <= set(drawn)


def test_many_classes_draw_few_texts(drawn, tmp_path):
    plots.plot_confusions({"model": report([f"class {n}" for n in range(1000)])}, tmp_path / "plot.png")
    assert 0 < len(drawn) < 200


def test_every_model_is_named_in_the_comparisons(drawn, tmp_path):
    epoch = {"epoch": 1, "train_loss": 0.5, "validation_loss": 0.4, "validation_accuracy": 0.8}
    plots.plot_curves({"textcnn": [epoch], "$x^$": [epoch]}, tmp_path / "curves.png")
    plots.plot_accuracy_against_speed({"svm": (9000, 0.8), "albert": (12, 0.9)}, tmp_path / "speed.png", "agreement")
    assert {"textcnn", "$x^$", "svm", "albert", "agreement"} <= set(drawn)
