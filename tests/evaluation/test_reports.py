import numpy as np
import pandas
import pytest
from sklearn import metrics
from support import frame

import hf_sentiment
from hf_sentiment.evaluation.report import Report
from hf_sentiment.evaluation.scores import calibration_error


def test_the_figures_are_scikit_learns():
    random = np.random.default_rng(0)
    answers, probabilities = random.integers(3, size=200), random.dirichlet([1, 1, 1e-3, 1e-3], 200)
    guesses = probabilities.argmax(1)
    report = Report.compute(probabilities, answers, ["a", "b", "never right", "absent"], "test")
    macro = metrics.precision_recall_fscore_support(answers, guesses, average="macro", zero_division=0)[:3]
    assert (report.macro_precision, report.macro_recall, report.macro_f1) == pytest.approx(macro)
    assert report.classes["b"]["f1"] == pytest.approx(metrics.f1_score(answers == 1, guesses == 1))
    assert report.confusion == metrics.confusion_matrix(answers, guesses, labels=range(4)).tolist()


# The roots p of (right / rows - p)² = 1.96² p (1 - p) / rows.
@pytest.mark.parametrize(
    ("right", "rows", "interval"), [(81, 263, [0.2553, 0.3662]), (15, 148, [0.0624, 0.1605]), (0, 20, [0, 0.1611])]
)
def test_the_interval_is_wilsons(right, rows, interval):
    answers = np.repeat([0, 1], [right, rows - right])
    report = Report.compute(np.tile([0.9, 0.1], (rows, 1)), answers, ["a", "b"], "test")
    assert report.accuracy_interval == pytest.approx(interval, abs=1e-4)


def test_calibration_error_is_the_mean_gap_over_bins():
    confidence, correct = np.array([0.9, 0.9, 0.6, 0.6]), np.array([True, False, True, True])
    assert calibration_error(confidence, correct) == pytest.approx((0.4 + 0.4) / 2)


def test_a_breakdown_by_column_isolates_the_bad_group(trained):
    rows = frame(90, seed=3).assign(shop=["甲"] * 60 + ["乙"] * 30)
    rows.loc[60:, "label"] = np.roll(rows.label[60:], 1)
    groups = trained().evaluate(rows, by="shop").groups
    assert (groups["甲"].rows, groups["乙"].rows) == (60, 30)
    assert groups["甲"].accuracy > 0.9 and groups["乙"].accuracy < 0.1


def test_a_breakdown_by_length_has_every_row_once(trained):
    groups = trained().evaluate(frame(90, seed=3), by="length").groups
    assert len(groups) == 4 and sum(group.rows for group in groups.values()) == 90


def test_evaluating_the_training_data_says_so(trained):
    report = trained().evaluate(frame(240))
    assert report.seen_in_training == 240 - trained().record["data"]["splits"]["test"]["rows"]
    assert "trained on" in str(report)


def test_unknown_labels_and_splits_are_refused(trained):
    with pytest.raises(hf_sentiment.UserError, match="does not know"):
        trained().evaluate(frame(30).replace({"positive": "1"}))
    with pytest.raises(hf_sentiment.UserError, match="no splits"):
        trained().evaluate(frame(30), split="test")


def test_mistakes_list_the_mislabelled_rows_surest_first(trained, tmp_path):
    rows = frame(60)
    rows.loc[[0, 3, 6], "label"] = "positive"
    report = trained().evaluate(rows, mistakes=tmp_path / "mistakes.csv")
    mistakes = pandas.read_csv(tmp_path / "mistakes.csv")
    assert len(mistakes) == round(60 * (1 - report.accuracy))
    assert set(rows.text[[0, 3, 6]]) <= set(mistakes.text)
    assert mistakes.predicted_score.is_monotonic_decreasing
