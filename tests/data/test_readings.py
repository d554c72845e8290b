"""Content says which readings are possible, names choose among them, and two that remain are refused."""

import logging
from pathlib import Path

import pytest

from hf_sentiment.data.corpus import ALL, NoLabelsError, read_corpus
from hf_sentiment.data.inspection import inspect
from hf_sentiment.data.options import ReadOptions, UnlabelledOptions
from hf_sentiment.data.preview import preview
from hf_sentiment.data.refusals import ReadError

AWKWARD = Path(__file__).parents[3] / "shared" / "user-files" / "awkward"
EN = ["The kettle boils in a minute", "Its lid broke on day two", "Quiet and easy to clean", "It leaks at the spout"]
ZH = ["水烧得很快，声音也小", "盖子第二天就坏了", "容易清洗，外形好看", "壶嘴一直在漏水"]
WORDS, STARS = ["pos", "neg", "pos", "neg"], ["5", "1", "5", "2"]


def rows(pattern):
    """Four lines, with a review as {en} or {zh}, its label as {word}, {stars} or {bit}, and a number as {n}."""
    cells = zip(EN, ZH, WORDS, STARS, "1010", range(101, 105), strict=True)
    return "".join(pattern.format(en=a, zh=b, word=c, stars=d, bit=e, n=n) + "\n" for a, b, c, d, e, n in cells)


def texts(path, **options):
    return read_corpus(path, ReadOptions(**options), labelled=False).splits["all"]["text"].to_pylist()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("comments,said\n" + rows("{n},{en}"), EN),
        ("feedback,buyer_words\n" + rows("{bit},{en}"), EN),
        ("content,verbatim\n" + rows("https://example.com/a/b/c/{n},{en}"), EN),
        ("text,verbatim\n" + rows("kind {word},{en}"), EN),
        ("review_id,review_title,review_date,x\n" + rows("R{n},What I think of it {n},2024-03-01,{en}"), EN),
        ("买家说,商家回复内容\n" + rows("{zh},亲爱的顾客，感谢您的第{n}条反馈，我们会继续努力，欢迎再次光临"), ZH),
        ("商品名称,心得\n" + rows("家用大容量不锈钢电热水壶{n}型,{zh}"), ZH),
        ("评论,,\n序号,心得,门店\n" + rows("{n},{zh},东店"), ZH),
        ("Kettle survey,Exported 2024-03-01\nWhat did you think of it?,Stars given\n" + rows("{en},{stars}"), EN),
        ("said,merchantComment\n" + rows("{en},Thank you for your kind words and do come again {n}"), EN),
        ("said,responseFromOwnerText\n" + rows("{en},Thank you for your kind words and do come again {n}"), EN),
        ("product_description,experience\n" + rows("A steel kettle of {n} ounces with a lid,{en}"), EN),
        ("1、您的出行目的,2、请说说这家酒店\n" + rows("商务出差,{zh}"), ZH),
        (rows("Mon Apr 06 22:{bit}{stars}:45 PDT 2{n},{en}"), EN),
        (",review\n" + rows("{n},{en}"), EN),
        ("Kettle reviews of this March\n\nreview\n" + rows("{en}"), EN),
        (rows("Buyer {word},{en}"), EN),
        (rows("{n},{en}, I think,{word}"), [f"{text}, I think" for text in EN]),
    ],
)
def test_the_text_is_the_column_that_holds_reviews(content, expected, save):
    assert texts(save("a.csv", content)) == expected


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("review,food_rating,overall rating\n" + rows("{en},{bit},{stars}"), STARS),
        ("点评,卫生评分,总分\n" + rows("{zh},{bit},{stars}"), STARS),
        ("您的建议,来源,您是否满意\n" + rows("{zh},来自{word},{word}"), WORDS),
        ("review,helpful,Grade\n" + rows("{en},{bit},{stars}"), STARS),
        ("review,category,result\n" + rows("{en},k{bit},{word}"), WORDS),
        ("review,city,result\n" + rows("{en},{word}ville,{word}"), WORDS),
        ("review,label,stars\n" + rows("{en},,{stars}"), STARS),
        ("评论,x\n" + rows("{zh},allstar{stars}0 rating"), STARS),
        (rows("{bit},{word},{en}"), WORDS),
    ],
)
def test_the_labels_are_the_column_that_holds_verdicts(content, labels, save, read):
    assert [label for _, label in read(save("a.csv", content))] == labels


def test_a_count_or_a_flag_is_not_taken_for_labels(save):
    lines = "".join(f"{EN[n % 4]} {n},{n * 7},{n % 2}\n" for n in range(100))
    with pytest.raises(NoLabelsError, match="perhaps 'score'"):
        read_corpus(save("a.csv", f"review,score,verified\n{lines}"))


@pytest.mark.parametrize("name", ["is_mobile", "hasPhoto", "是否匿名"])
def test_a_flag_about_something_else_is_not_the_labels(name, save, read):
    with pytest.raises(NoLabelsError):
        read(save("a.csv", f"review,{name}\n" + rows("{en},{bit}")))
    assert read(save("b.csv", "review,is_positive\n" + rows("{en},{bit}"))) == list(zip(EN, "1010", strict=True))


@pytest.mark.parametrize("second", [",Response,Open-Ended Response", ",".join(['"{""ImportId"":""Q""}"'] * 3)])
def test_the_second_header_row_of_a_survey_is_not_a_review(second, save, read):
    path = save("a.csv", f"Respondent ID,Rating,Any comments?\n{second}\n" + rows("{n},{stars},{en}"))
    assert read(path) == list(zip(EN, STARS, strict=True))


@pytest.mark.parametrize(
    ("content", "reason", "choices"),
    [
        ("text,n\n" + rows("{bit},{n}"), "no_reviews", ["text", "n"]),
        ("branch,rooms\nNorth,80\nSouth,81\nEast,82\n", "no_reviews", ["branch", "rooms"]),
        ("said,response_text\n" + rows("{en},{zh}"), "several_texts", ["said", "response_text"]),
        ("id,first,second\n" + rows("{n},{en},{zh}"), "several_texts", ["first", "second"]),
    ],
)
def test_a_refusal_carries_its_reason_and_its_choices(content, reason, choices, save):
    with pytest.raises(ReadError, match="--unlabelled-column") as refusal:
        read_corpus(save("a.csv", content), UnlabelledOptions(), labelled=False)
    assert (refusal.value.reason, refusal.value.option, refusal.value.choices) == (reason, "text_column", choices)


def test_rows_above_a_header_that_look_like_data_are_data(save, read):
    path = save("a.csv", "Kettles,\nToo heavy to lift when full,neg\ntext,label\n" + rows("{en},{word}"))
    assert read(path) == [("Too heavy to lift when full", "neg"), *zip(EN, WORDS, strict=True)]


@pytest.mark.parametrize(
    "lines", [["评论，写不出来", "很快，好评", "漏水，退了"], [*EN, *ZH, "Feedback", "Fine"], ["Great content", *EN]]
)
def test_a_review_that_reads_like_a_name_is_not_a_header(lines, save):
    assert texts(save("a.txt", "\n".join(lines))) == lines


@pytest.mark.parametrize(
    ("header", "broken", "reason"),
    [
        ("text,rating\n" + rows("{en},{stars}"), "Awful,1,5", "more fields than the header"),
        ("rating,text\n" + rows("{stars},{en}"), "1,5,Awful", "more fields than the header"),
        ("id,text,rating,price\n" + rows("{n},{en},{stars},9.99"), "and so on,5,9.99", "fewer fields than the header"),
    ],
)
def test_a_row_whose_cells_have_slipped_is_skipped(header, broken, reason, save):
    corpus = read_corpus(save("a.csv", header + broken))
    assert (corpus.labels, corpus.skipped.places) == (["1", "2", "5"], {reason: [6]})


@pytest.mark.parametrize("pattern", ["{0},{1}", "{1},{0}"])
@pytest.mark.parametrize("labels", [WORDS, STARS, list("0101")])
def test_two_stray_quotes_do_not_swallow_the_rows_between(pattern, labels, save, read):
    pairs = [*zip(['"Best ever', "Loud", 'It is 9"', "Fine"], labels, strict=True)]
    assert read(save("a.csv", "\n".join(pattern.format(*pair) for pair in [("text", "label"), *pairs]))) == pairs


def test_reviews_that_all_hold_unquoted_commas_are_whole(save, read):
    pairs = [(text + ", really" * count, stars) for count, (text, stars) in enumerate(zip(EN, STARS, strict=True), 1)]
    assert read(save("a.csv", "review,stars\n" + "\n".join(map(",".join, pairs)))) == pairs


def test_a_header_repeated_with_its_bom_is_not_a_review(save):
    assert texts(save("a.csv", ('\ufeff"id","text"\n' + rows("{n},{en}")) * 2)) == EN * 2


def test_one_line_says_what_was_read(save, caplog):
    caplog.set_level(logging.INFO)
    path = save("a.csv", "Kettles\nreview,stars\n" + rows("{en},{stars}"))
    read_corpus(path)
    assert caplog.messages == [
        f"Read 4 rows from {path}: text in 'review', labels in 'stars', 1 title row above the header."
    ]


def test_a_file_without_labels_can_be_inspected(save):
    found = inspect(save("a.txt", rows("{en}")))
    assert (found.rows, found.labels) == (4, {})
    assert EN[0] in str(found)


def test_a_kept_column_does_not_collide_with_ours(save):
    path = save("a.csv", "review,stars,label,text\nFine by me,5,shop A,x\n")
    corpus = read_corpus(path, ReadOptions(text_column="review", label_column="stars"), keep_columns=["label", "text"])
    (row,) = corpus.splits["all"].to_pylist()
    assert (row["label"], row[corpus.kept["label"]], row[corpus.kept["text"]]) == ("5", "shop A", "x")


def test_rows_are_numbered_as_a_spreadsheet_shows_them(save):
    path = save("a.csv", 'Kettles\nreview,day\n"Two\nlines",2024-03-01\n\nFine,2024-03-02\n')
    assert read_corpus(path, keep_columns=ALL, labelled=False, numbered=True).splits["all"].to_pylist() == [
        {"text": "Two\nlines", "row": "3", "day": "2024-03-01"},
        {"text": "Fine", "row": "5", "day": "2024-03-02"},
    ]


def test_a_preview_shows_the_rows_of_an_ambiguous_file(save):
    path = save("a.csv", "id,first,second\n" + rows("{n},{en},{zh}"), "gbk")
    found = preview(path, rows=1)
    assert (found.encoding, found.columns, found.rows) == (
        "gb18030",
        ["id", "first", "second"],
        [["101", EN[0], ZH[0]]],
    )
    assert (found.text_column, found.refusal.reason) == (None, "several_texts")
    assert preview(path, ReadOptions(text_column="3")).text_column == "second"


@pytest.mark.skipif(not AWKWARD.is_dir(), reason="needs the shared user files")
@pytest.mark.parametrize(
    ("name", "count", "text", "label"),
    [
        ("at-sign.txt", 6, "column_1", "column_2"),
        ("cp950-euro.csv", 40, "text", "label"),
        ("feedback-flag.tsv", 6, "verified_reviews", "rating"),
        ("info-sheet.xlsx", 4, "text", None),
        ("joined-with-bom.csv", 4, "text", "label"),
        ("nested-reply.json", 1, "text", None),
        ("no-header-names.csv", 3, "column_2", None),
        ("overall-rating.csv", 6, "评论内容", "总体评分"),
        ("prose-first-line.txt", 3, "text", None),
        ("question-mark.csv", 3, "review", None),
        ("rating-named-like-text.csv", 6, "住客留言内容", "评价"),
        ("rating-words-and-votes.csv", 8, "column_3", "column_1"),
        ("review-grade.csv", 6, "review Text", "review Grade"),
        ("sheet-per-shop.xlsx", 6, "评论内容", None),
        ("shop-replies.csv", 6, "住客点评", None),
        ("short-rows.csv", 5, "评论内容", "得分"),
        ("steam-recommendation.jsonl", 6, "review", "recommendation"),
        ("title-like-header.csv", 6, "住客点评", None),
        ("title-with-date.csv", 6, "住客点评", None),
        ("two-stray-quotes.csv", 4, "text", "label"),
    ],
)
def test_the_shared_awkward_files(name, count, text, label):
    found = inspect(AWKWARD / name)
    assert (found.rows, found.sources[0].text_column, found.sources[0].label_column) == (count, text, label)
