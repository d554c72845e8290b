import datetime

import pytest

from hf_sentiment import UserError

REVIEWS = ["The room was dirty", "The room was clean"]


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-03-05", "2024-04-21"),
        ("2024-03-05T23:30:00+08:00", "2024-04-21 00:10:00.123Z"),
        ("2024/3/5 9:05", "2024.4.21"),
        ("2024年3月5日 下午3:20", "２０２４年０４月２１日"),
        ("20240305", "20240421"),
        ("05/03/2024", "21/04/2024"),
        ("3/5/24 9:05 PM", "4/21/24 1:00 AM"),
        ("05.03.2024", "21.04.2024"),
        ("24/03/05", "24/04/21"),
        ("5 March 2024", "21-Apr-24"),
        ("March 5th, 2024", "Sun, Apr 21, 2024"),
        ("Tue Mar 05 10:00:00 +0000 2024", "Reviewed on 21st of April 2024"),
        ("45356", "45403.5"),
        ("1709640000", "1713700800000"),
    ],
)
def test_dates_are_read_in_their_usual_spellings(report, dates):
    timeline = report(REVIEWS, {"date": dates}).timeline
    assert (timeline.first, timeline.last) == ("2024-03-05", "2024-04-21")


def test_dates_that_could_be_read_two_ways_are_not_guessed(report):
    columns = {"date": ["03/04/2024", "05/04/2024"]}
    found = report(REVIEWS, columns)
    assert found.timeline is None
    assert "03/04/2024, do not show which number is the day" in found.to_html()
    with pytest.raises(UserError, match="--date-order"):
        report(REVIEWS, columns, date_column="date")
    assert report(REVIEWS, columns, date_order="mdy").timeline.last == "2024-05-04"


def test_the_date_of_the_review_is_preferred_and_numbers_are_no_dates(report):
    columns = {"price": [45356, 45403], "stay": ["2023-01-01"] * 2, "Review Date": ["2024-03-05"] * 2}
    assert report(REVIEWS, columns).timeline.column == "Review Date"
    assert report(REVIEWS, {"price": columns["price"]}).timeline is None
    assert report(REVIEWS, columns, date_column="none").timeline is None


@pytest.mark.parametrize(("days", "unit", "periods"), [(10, "day", 10), (70, "week", 10), (366, "month", 12)])
def test_the_period_suits_the_span(report, days, unit, periods):
    dates = [datetime.date(2024, 1, 1) + datetime.timedelta(day) for day in range(days)]  # from a Monday
    timeline = report(["Clean"] * (days + 2), {"date": [*dates, "", "1970-01-01"]}).timeline
    assert (timeline.unit, len(timeline.periods), timeline.undated) == (unit, periods, 2)


@pytest.mark.parametrize(
    ("best", "worst", "none"), [(5, 1, 0), ("5.0", "1,0", ""), ("★★★★★", "★☆☆☆☆", "?"), ("五星", "1星", ""), (9, 2, "")]
)
def test_reviews_whose_text_and_stars_disagree_are_listed(report, best, worst, none):
    ratings = report(["Dirty", "Clean", "Dirty", "Clean", "Clean"], {"Stars": [best, worst, worst, best, none]}).ratings
    assert ratings.rated == 4
    assert [(each.row, each.label) for each in ratings.mismatches] == [(2, "negative"), (3, "positive")]


@pytest.mark.parametrize(
    ("option", "message"),
    [({"by": "town"}, "'shop'"), ({"date_column": "shop"}, "no dates"), ({"rating_column": "shop"}, "no ratings")],
)
def test_a_wrong_column_is_refused_with_the_cause(report, option, message):
    with pytest.raises(UserError, match=message):
        report(REVIEWS, {"shop": "AB"}, **option)
