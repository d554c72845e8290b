import pytest

from hf_sentiment.data.corpus import NoLabelsError, read_corpus
from hf_sentiment.data.labels import match_labels, natural_order
from hf_sentiment.data.language import detect_language, is_chinese
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError


@pytest.fixture
def labelled(save):
    return lambda *labels: save("a.tsv", "text\tlabel\n" + "".join(f"r{n}\t{x}\n" for n, x in enumerate(labels)))


def test_a_label_column_beats_a_rating_column(save, read):
    path = save("a.csv", "stars,review,sentiment\n5,Lovely,pos\n")
    assert read(path) == [("Lovely", "pos")]
    assert read(path, label_column="STARS") == read(path, label_column="1") == [("Lovely", "5")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,a,b\nw,pos,x\nx,neg,y\ny,pos,x\nz,neg,y\n", "'a', 'b'.*--label-column"),
        ("text,label,label\nFine,1,0\n", "'label', 'label_2'.*--label-column"),
        ("review,content,label\nFine,Very fine,1\n", "'review', 'content'.*--text-column"),
        ("pros,cons,label\nA big bed,A cold room,1\n", "'pros', 'cons'.*--text-column"),
    ],
)
def test_two_plausible_columns_are_named_and_refused(content, message, save, read):
    with pytest.raises(UserError, match=message):
        read(save("a.csv", content))


def test_a_missing_column_lists_the_present_ones(labelled):
    with pytest.raises(UserError, match=r"no column 'body'.*'text', 'label'"):
        read_corpus(labelled(1), ReadOptions(text_column="body"))
    with pytest.raises(UserError, match=r"no column 'city'.*'text', 'label'"):
        read_corpus(labelled(1), keep_columns=["city"])


def test_kept_columns_follow_their_rows(save):
    corpus = read_corpus(save("a.csv", "text,label,City\n,1,Rome\nFine,1,Oslo\n"), keep_columns=["city", "label"])
    assert corpus.splits["all"].to_pylist() == [{"text": "Fine", "label": "1", "city": "Oslo"}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text\nFine\n"),
        ("a.csv", "text,label\nFine,\n"),
        ("a.csv", "review,city\na,Rome\nb,Oslo\nc,Rome\nd,Oslo\n"),
        ("a.txt", "The room, sadly, was dirty\nOur bed, happily, was clean\n" * 20),
    ],
)
def test_a_file_without_labels_gets_the_ways_forward(name, content, save):
    with pytest.raises(NoLabelsError, match=r"(?s)--label-column.*predict.*yourself"):
        read_corpus(save(name, content))


def test_unusual_labels_before_a_space_need_the_option(save, read):
    path = save("a.txt", "joy A treat\nanger A scam\n" * 2)
    assert read(path, label_column="1")[:2] == [("A treat", "joy"), ("A scam", "anger")]


@pytest.mark.parametrize(
    ("spellings", "labels"),
    [
        (["1", "1.0", " 1 ", "１", "+1", "1.00e+00", "0"], ["0", "1"]),
        (["GOOD", " Good", "good", "good.", "Bad"], ["Bad", "good"]),
        (["none", "NaN", "#N/A", "NULL"], ["none"]),
        (["10", "2", "-1", "2.5"], ["-1", "2", "2.5", "10"]),
        (["5 stars", "5", "1 star"], ["1 star", "5"]),
        (["4/5", "4", "4/10", "4 / 10"], ["4", "4/10"]),
        (["allstar50 rating", "5", "allstar45", "comment-star sml-str10"], ["1", "4.5", "5"]),
    ],
)
def test_spellings_of_one_label_merge(spellings, labels, labelled):
    assert read_corpus(labelled(*spellings)).labels == labels


@pytest.mark.parametrize(
    "labels",
    [
        "1=neg,2=neg,3=,4=pos,5=pos",
        "1=neg， 2 = neg，3=，4=pos，5=pos",
        {1: "neg", 2: "neg", 3: None, 4: "pos", 5: "pos"},
    ],
)
def test_labels_rename_merge_and_drop(labels, labelled):
    corpus = read_corpus(labelled("1", "2.0", "3", "★★★★☆", "5星"), ReadOptions(labels=labels))
    assert corpus.splits["all"]["label"].to_pylist() == ["neg", "neg", "pos", "pos"]
    assert corpus.labels == ["neg", "pos"]
    assert corpus.skipped.counts == {"label dropped by --labels": 1}


def test_labels_can_swap(labelled, read):
    assert read(labelled(0, 1), labels="0=1,1=0") == [("r0", "1"), ("r1", "0")]


@pytest.mark.parametrize(
    ("labels", "message"), [("pos,neg", "old=new"), ("0=a,0=b", "two names"), ("pos=good", "labels are '0', '1'")]
)
def test_a_mistaken_renaming_is_refused(labels, message, labelled, read):
    with pytest.raises(UserError, match=message):
        read(labelled(0, 1), labels=labels)


@pytest.mark.parametrize("unrated", ["0", "-1"])
def test_an_unrated_review_among_stars_is_queried(unrated, save):
    path = save("a.csv", "text,stars\n" + "".join(f"Review,{stars}\n" for stars in [1, 3, 5, unrated]))
    with pytest.raises(UserError, match=f"'{unrated}' in 1 row.*--labels={unrated}= "):
        read_corpus(path)
    assert read_corpus(path, ReadOptions(labels=f"{unrated}=")).labels == ["1", "3", "5"]
    assert read_corpus(path, ReadOptions(labels=f"{unrated}={unrated}")).labels == [unrated, "1", "3", "5"]


@pytest.mark.parametrize("labels", [range(6), range(5), range(-1, 2)])
def test_classes_numbered_from_zero_are_not_queried(labels, labelled):
    assert read_corpus(labelled(*labels)).labels == list(map(str, labels))


def test_a_thousand_classes_need_not_recur_in_the_first_rows(labelled):
    assert len(read_corpus(labelled(*[*range(1_000)] * 2)).labels) == 1_000


def test_ids_are_not_labels(labelled):
    with pytest.raises(UserError, match="nearly all different"):
        read_corpus(labelled(*range(100, 130)))


def test_numbered_names_sort_by_number():
    assert natural_order(["LABEL_10", "LABEL_2"]) == ["LABEL_2", "LABEL_10"]


def test_labels_match_a_model_by_name_and_never_by_position():
    assert match_labels(["negative", "positive"], ["POSITIVE", "NEGATIVE"]) == [1, 0]
    assert match_labels(["2"], ["1 star", "2 stars"]) == [1]
    with pytest.raises(UserError, match=r"'0', '1'.*'neg', 'pos'.*--labels 0=NAME,1=NAME"):
        match_labels(["0", "1"], ["neg", "pos"])


def test_language_goes_by_the_script_that_says_most():
    texts = ["iPhone 很好用", "The 包子 were cold and late", "房間乾淨", "👍", ""]
    assert is_chinese(texts).tolist() == [True, False, True, False, False]
    assert (detect_language(texts[:3]), detect_language(texts), detect_language([])) == ("zh", "en", "en")
