import random

import pytest

THINGS = ["room", "bed", "breakfast", "lift", "shower", "pool", "carpet", "window"]


def chain_of_shops(seed, count=1200):
    """Reviews in which neither the shop nor the date matters."""
    pick = random.Random(seed).choice
    reviews = [f"The {pick(THINGS)} was {pick(['dirty', 'clean', 'clean'])}" for _ in range(count)]
    dates = [f"2024-{pick(range(1, 9)):02}-{pick(range(1, 29)):02}" for _ in reviews]
    return reviews, {"shop": [pick("ABCD") for _ in reviews], "date": dates}


def planted(report, where, every=3):
    reviews, columns = chain_of_shops(0)
    rows = [row for row, cells in enumerate(zip(*columns.values(), strict=True)) if where(*cells)]
    for row in rows[::every]:
        reviews[row] += ". The heater was broken and cold near the radiator"
    return [finding for finding in report(reviews, columns, by="shop").findings if finding.topic], len(rows)


def test_a_complaint_in_one_shop_in_one_month_is_told_once(report):
    (finding,), rows = planted(report, lambda shop, date: shop == "C" and date.startswith("2024-03"))
    assert (finding.topic, finding.group, finding.recent) == ("heater", "C", False)
    assert (finding.start[:7], finding.end[:7]) == ("2024-03", "2024-03")
    assert (finding.count, finding.reviews, finding.other_count) == (-(-rows // 3), rows, 0)
    assert "heater" in finding.quote.clause


def test_a_shops_lasting_complaint_is_not_pinned_on_a_month(report):
    (finding,), _ = planted(report, lambda shop, _: shop == "B")
    assert (finding.topic, finding.group, finding.start) == ("heater", "B", None)


def test_a_complaint_that_has_grown_everywhere_is_not_pinned_on_a_shop(report):
    (finding,), _ = planted(report, lambda _, date: date >= "2024-07")
    assert (finding.topic, finding.group, finding.start, finding.recent) == ("heater", None, "2024-07-01", True)


def test_groups_that_do_not_differ_seldom_give_a_finding(report):
    assert sum(bool(report(*chain_of_shops(seed, 600), by="shop").findings) for seed in range(20)) <= 2


def test_a_shop_with_few_reviews_does_not_top_the_ranking(report):
    reviews = ["Dirty"] * 6 + ["Clean"] * 3 + ["Dirty"] * 100 + ["Clean"] * 100
    large, small = report(reviews, {"shop": ["Kiosk"] * 8 + [" KIOSK"] + ["Mall"] * 200}, by="shop").groups["shop"]
    assert (large.name, small.name, small.reviews) == ("Mall", "Kiosk", 9)
    # scipy.stats.binomtest(6, 9).proportion_ci(method="wilson")
    assert (small.negative.low, small.negative.high) == pytest.approx((0.3542, 0.8794), abs=1e-4)
