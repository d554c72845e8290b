"""What an evaluation says beside its accuracy."""

import numpy as np
import pandas
import pyarrow as pa
import pytest
from support import frame

import hf_sentiment
from hf_sentiment.data.splits import text_keys
from hf_sentiment.evaluation.report import Report


def report_of(scores_of_yes, answers):
    yes = np.array(scores_of_yes, float)
    return Report.compute(np.stack([1 - yes, yes], axis=1), np.array(answers), ["no", "yes"], "all")


def test_coverage_sets_accuracy_against_the_share_kept():
    report = report_of([0.55, 0.65, 0.15, 0.85, 0.99], [0, 0, 0, 0, 1])
    assert [tuple(row.values()) for row in report.coverage] == [
        (0.6, 0.8, 0.5),
        (0.7, 0.6, pytest.approx(2 / 3)),
        (0.8, 0.6, pytest.approx(2 / 3)),
        (0.9, 0.2, 1),
        (0.95, 0.2, 1),
    ]
    assert ["0.7", "60.0%", "66.7%"] in map(str.split, str(report).splitlines())


def test_a_model_that_always_gives_the_commonest_label_is_called_so_first():
    report = report_of([0.9] * 1_000, [1] * 826 + [0] * 174)
    assert str(report).startswith("The model does no better than always answering 'yes', which scores 82.6%.")


def test_a_model_that_trades_accuracy_for_the_rare_label_is_sent_to_macro_f1():
    assert "macro-F1" in report_of([0.9] * 750 + [0.1] * 250, [1] * 900 + [0] * 100).warning


def test_a_good_model_gets_no_warning():
    report = report_of([0.9] * 820 + [0.1] * 180, [1] * 826 + [0] * 174)
    assert report.warning is None and str(report).startswith("Accuracy 99.4%")


def test_accuracy_is_also_given_without_the_texts_that_were_trained_on(folder):
    seen = frame(12)
    unseen = pandas.DataFrame({"text": ["很脏", "太差", "很干净", "非常好"], "label": ["negative"] * 3 + ["positive"]})
    np.save(folder / "seen-texts.npy", text_keys(pa.chunked_array([list(seen.text)])))
    report = hf_sentiment.load(folder).evaluate(pandas.concat([seen, unseen]))
    assert (report.seen_in_training, report.accuracy_unseen) == (12, 0.75)
    assert "On the others its accuracy is 75.0%" in str(report)
