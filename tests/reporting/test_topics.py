import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_sentiment import UserError
from hf_sentiment.reporting.clauses import split_clauses
from hf_sentiment.reporting.grammar import Vocabulary


def counts(topics):
    return {topic.topic: topic.reviews for topic in topics}


@pytest.mark.parametrize(
    ("review", "clauses"),
    [
        ("Great view but a filthy bath", ["Great view", "a filthy bath"]),
        ("The soup was cold and the bread was stale.", ["The soup was cold", "the bread was stale"]),
        ("The soup and the bread were cold", ["The soup and the bread were cold"]),
        ("It cost 1,200.50 at 10:30.Too much", ["It cost 1,200.50 at 10:30", "Too much"]),
        ("位置好但是隔音差，不但吵", ["位置好", "隔音差", "不但吵"]),
        ("质量好 物流慢", ["质量好", "物流慢"]),
        ("房间 很 干净", ["房间 很 干净"]),
    ],
)
def test_a_review_is_cut_where_its_opinion_may_turn(review, clauses):
    assert split_clauses(review) == clauses


@given(st.lists(st.text("房间很脏乾、 a'1-\u2028\x85㈱İ\u4dc0", min_size=1)))
@settings(deadline=None)
def test_each_clause_ends_once_among_the_words(clauses):
    assert Vocabulary().encode(clauses).tolist().count(0) == len(clauses)


def test_a_mixed_review_counts_once_each_way(report):
    found = report(["Great view but a filthy bath. The bath was dirty!"] * 3)
    assert (counts(found.complaints), counts(found.praise)) == ({"bath": 3}, {"view": 3})


def test_opinion_and_function_words_are_no_topics(report):
    english = ["What a terrible disaster, the zipper was broken", "This thing is awful and I really hated the problem"]
    assert counts(report(english * 3).complaints) == {"zipper": 3}
    assert counts(report(["太差了，结果空调坏了", "这东西真垃圾，差评，感觉很差"] * 3).complaints) == {"空调": 3}


def test_things_that_no_list_holds_are_found_and_verbs_are_not(report):
    reviews = ["The derailleur was broken", "I could not pedal", "Awful derailleurs, we did not pedal far"] * 2
    assert counts(report(reviews).complaints) == {"derailleur": 4}
    assert counts(report(["轴承很差", "轴承坏了"]).complaints) == {"轴承": 2}


@pytest.mark.parametrize(
    "spellings",
    [
        ["The legroom was awful", "Cramped leg room", "No leg-room"],
        ["The battery was awful", "Awful batteries", "Battery life is terrible"],
        ["The WiFi was slow", "Slow Wi-Fi", "The internet is slow"],
        ["卫生间很脏", "洗手间太脏", "衛生間很髒"],
        ["隔音差", "隔音效果很差", "隔音太差"],
    ],
)
def test_variants_of_one_thing_are_one_topic(report, spellings):
    assert [topic.reviews for topic in report(spellings).complaints] == [3]


def test_a_name_is_no_topic(report):
    assert counts(report(["We think Zorbair is awful, the seats were dirty"] * 3).complaints) == {"seats": 3}


def test_traditional_reviews_get_traditional_topics(report):
    assert counts(report(["房間很髒", "房間太吵"]).complaints) == {"房間": 2}


def test_a_topic_has_both_counts_its_remarks_and_quotes_with_their_rows(report):
    reviews = ["We flew on Monday.", "Fine. The seat was cramped, sadly.", "A cramped seat", "The seat is not clean"]
    seat = report([*reviews, "Lovely seat", "I had a seat"]).complaints[0]
    assert (seat.reviews, seat.negative, seat.positive, seat.mentions) == (3, 3, 1, 5)
    assert seat.said == ["cramped", "not clean"]
    assert {quote.row: (quote.before, quote.clause, quote.after) for quote in seat.quotes} == {
        3: ("", "The seat was cramped", ", sadly."),
        4: ("", "A cramped seat", ""),
        5: ("", "The seat is not clean", ""),
    }


def test_chinese_remarks_keep_their_negation_and_lose_their_degree(report):
    said = report(["空调坏了", "空调又坏了", "空调非常吵", "没有空调"]).complaints[0].said
    assert said[0] == "坏了"
    assert set(said) == {"坏了", "吵", "没有"}


def test_a_one_sided_complaint_leads_one_that_is_mostly_praised(report):
    reviews = ["The room was dirty"] * 12 + ["The room was clean"] * 40 + ["The lift was broken"] * 9
    assert list(counts(report(reviews).complaints)) == ["lift", "room"]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("topics.txt", "# mine\ndelivery: courier, parcel\n\n包装：盒子、纸箱\nprice\n", "utf-8"),
        ("topics.csv", 'topic,words\r\ndelivery,"courier, parcel"\r\n包装,盒子 纸箱\r\nprice,\r\n', "utf-8-sig"),
        ("topics.yaml", "delivery:\n  - courier\n  - parcel\n包装: [盒子, 纸箱]\nprice:\n", "utf-16"),
        ("topics.json", '{"delivery": ["Courier", "parcels"], "包装": ["盒子", "纸箱"], "price": []}', "utf-8"),
    ],
)
def test_own_topics_replace_those_found(report, tmp_path, name, content, encoding):
    (tmp_path / name).write_text(content, encoding=encoding, newline="")
    reviews = ["Rude couriers", "The PARCEL was dirty", "Slow delivery", "紙箱坏了", "Priceless, awful", "Dirty room"]
    found = report(reviews, topics=tmp_path / name)
    assert counts(found.complaints) == {"delivery": 3, "包装": 1}
    assert "No review mentions <b><bdi>price" in found.to_html("en")


@pytest.mark.parametrize("topics", [{}, {"a": [1]}, {str(n): [] for n in range(201)}, "missing.txt"])
def test_unusable_topics_are_refused(report, topics):
    with pytest.raises(UserError, match="topic"):
        report(["Dirty room"], topics=topics)


def test_reviews_that_name_nothing_still_get_a_report(report):
    found = report(["Awful!", "Great", "好"])
    assert (found.labels, found.complaints) == ({"negative": 1, "neutral": 0, "positive": 2}, [])
    assert "No topic recurs" in found.to_html("en")
