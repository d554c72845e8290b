import csv
import io
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.limits import MAX_TEXT_CHARACTERS
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.readers.decoding import read_text
from hf_sentiment.errors import UserError

ROWS = [
    ("房间很干净，服务也很周到", "pos"),
    ("Noisy, small; never again", "neg"),
    ("早餐不错,下次还来", "pos"),
    ("空调坏了，前台没有人管", "neg"),
]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def lines(pattern):
    return "".join(pattern.format(text=text, label=label) + "\n" for text, label in ROWS)


TABLE = [("text", "label"), *ROWS]
FILES = {
    "plain.csv": delimited(TABLE),
    "capitals.CSV": delimited([(" Review ", "SENTIMENT"), *ROWS]),
    "prefixed-names.csv": "airline,reviews.text,airline_sentiment\n" + lines('{label},"{text}",{label}'),
    "chinese-names.csv": delimited([("评论内容", "情感标签"), *ROWS]),
    "verdict-named-like-text.csv": delimited([("评论", "评价"), *ROWS]),
    "unknown-names.csv": delimited([("What did you think?", "verdict"), *ROWS]),
    "semicolons.csv": "sep=;\n" + delimited(TABLE, delimiter=";"),
    "bars.txt": delimited(TABLE, delimiter="|"),
    "tabs.xls": delimited(TABLE, delimiter="\t"),
    "old-mac.csv": delimited(TABLE, lineterminator="\r"),
    "padded.csv": "label, text\n" + lines('{label}, "{text}"'),
    "titles.csv": "Reviews,\nExported,2024-03-01\n,\n" + delimited([*TABLE[:3], (), ("", ""), *TABLE[3:]]),
    "extra.csv": ",id,hotel,label,review,\n" + lines('0,7,Inn,{label},"{text}",'),
    "unquoted-first.csv": "label,text\n" + lines("{label},{text}"),
    "unquoted-last.csv": "text,label\n" + lines("{text},{label}"),
    "headerless.csv": delimited(ROWS),
    "headerless-ids.tsv": delimited([(n, label, text) for n, (text, label) in enumerate(ROWS)], delimiter="\t"),
    "label-tab.txt": lines("{label}\t{text}"),
    "tab-label.txt": lines("{text}\t{label}"),
    "label-comma.txt": lines("{label},{text}"),
    "label-space.txt": lines("{label} {text}"),
    "space-label.txt": lines("{text} {label}"),
    "fasttext.train": lines("__label__{label} {text}"),
    "fasttext-last.txt": lines("{text}\t__label__{label}"),
    "array.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "api.json": json.dumps({"message": "all went well", "data": {"page": 1, "comments": RECORDS}}),
    "nested.json": json.dumps({"rateDetail": {"paginator": {"page": 1}, "rateList": RECORDS}}),
    "at-sign.txt": lines("{text}@{label}"),
    "numbered-by-pandas.csv": delimited([(0, 1), *ROWS]),
    "columns.json": json.dumps({key: dict(enumerate(row[key] for row in RECORDS)) for key in RECORDS[0]}),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "array.jsonl": json.dumps(RECORDS),
}


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_text_file_gives_the_same_rows(name, save, read):
    assert read(save(name, FILES[name])) == ROWS


def test_parquet(tmp_path, read):
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "gb18030", "utf-16"])
def test_encodings_need_no_option(encoding, save, read):
    assert read(save("a.csv", FILES["plain.csv"], encoding)) == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("房間很乾淨，服務人員也很親切，早餐要價 20€", "cp950"),
        ("The café wasn’t worth £40", "cp1252"),
        ("The café wasn’t worth it and we didn’t like the “fresh” rolls", "mac-roman"),
        ("방이 깨끗하고 직원들이 친절했어요", "euc-kr"),
    ],
)
def test_other_code_pages_are_not_garbled(text, encoding, save, read):
    assert read(save("a.csv", f"text,label\n{text},1\n", encoding)) == [(text, "1")]


def test_chinese_late_in_an_english_file_is_not_garbled(save, read):
    content = "text,label\n" + "The room was fine,pos\n" * 5_000 + lines('"{text}",{label}') * 5
    assert read(save("a.csv", content, "gbk"))[-4:] == ROWS


def test_unusual_labels_after_a_semicolon_need_no_option(save, read):
    content = "what a treat it was;joy\nit is a scam;anger\nI love it so;joy\nnever again I say;anger\n"
    assert read(save("a.txt", content))[:2] == [("what a treat it was", "joy"), ("it is a scam", "anger")]


def test_big5_means_what_windows_saves(save, read):
    assert read(save("a.csv", "text,label\n要價 20€,1\n", "cp950"), encoding="big5") == [("要價 20€", "1")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_word_lists_are_decoded_like_reviews(encoding, save):
    assert read_text(save("stop.txt", "我们\n你们\n但是\n因为\n所以\n", encoding)).split()[::4] == ["我们", "所以"]


def test_accents_late_in_an_ascii_file_are_read(save, read):
    assert read(save("a.csv", "text,label\n" + "a fine room,1\n" * 20_000 + "café,0\n"))[-1] == ("café", "0")


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_damaged_file_is_refused_until_its_encoding_is_named(encoding, save, read, caplog):
    path = save("a.csv", FILES["plain.csv"].encode(encoding) + b"so\xffso,neg\n")
    with pytest.raises(UserError, match=r"a\.csv.*--encoding"):
        read(path)
    assert read(path, encoding=encoding) == [*ROWS, ("so\ufffdso", "neg")]
    assert "1 damaged character" in caplog.text


def test_values_that_look_missing_or_numeric_stay_text(save, read):
    texts = ["NA", "null", "None", "007", "1.50"]
    assert read(save("a.csv", "text,label\n" + "".join(f"{text},1\n" for text in texts))) == [(t, "1") for t in texts]


@pytest.mark.parametrize(
    ("separator", "texts"),
    [
        (",", ['"Cosy', "Loud", 'A 40" screen', '"Suite" it was not', '"Never closed']),
        ("\t", ['"Cosy', "Loud", 'The screen was 40"']),
    ],
)
def test_stray_quotes_merge_no_rows(separator, texts, save, read):
    content = f"label{separator}text\n" + "".join(f"1{separator}{text}\n" for text in texts)
    assert read(save("a.csv", content)) == [(text, "1") for text in texts]


def test_a_quoted_review_keeps_lines_that_look_like_rows(save, read):
    assert read(save("a.csv", 'label,text\n1,"Pros:\n1,clean\n2,cheap"\n')) == [("Pros:\n1,clean\n2,cheap", "1")]


def test_commas_in_every_review_of_a_headerless_file_do_not_cut_it(save, read):
    path = save("a.txt", "1,Clean room, kind staff\n0,Cold, and very far from the station\n")
    assert read(path) == [("Clean room, kind staff", "1"), ("Cold, and very far from the station", "0")]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("header", ["", "review\n"])
def test_unlabelled_lines_are_read_whole(name, header, save):
    texts = ["Good room, good bed", "Bad", "5 stars; no doubt", "很好，很干净"]
    corpus = read_corpus(save(name, header + "\n".join(texts)), labelled=False)
    assert corpus.splits["all"].to_pydict() == {"text": texts}


def test_skipped_rows_are_counted_with_their_lines(save, caplog):
    long = "x" * (MAX_TEXT_CHARACTERS + 1)
    content = f'text,label,id\n"two\nlines",1,a\n ,1,b\n\nfine,,c\n{long},0,d\ntext,label,id\nso, so,0,e\n,0,f\n'
    corpus = read_corpus(save("a.csv", content))
    assert len(corpus.splits["all"]) == 1
    assert corpus.skipped.places == {
        "empty text": [4, 10],
        "empty label": [6],
        "text over 100,000 characters": [7],
        "repeated header": [8],
        "more fields than the header": [9],
    }
    assert "Skipped 2 rows: empty text (lines 4, 10)." in caplog.text


def test_a_broken_json_line_or_half_an_emoji_costs_only_itself(save, read, caplog):
    path = save("a.jsonl", '{"text": "ok \\ud83d", "label": 1.0}\n{"text": "cut sho\n{"label": 1, "text": "fine"}')
    assert read(path) == [("ok \ufffd", "1"), ("fine", "1")]
    assert "not a JSON object (line 2)" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "no rows"),
        ("a.csv", b"text,label\n", "no rows"),
        ("a.jsonl", b"", "no rows"),
        ("a.json", b'[{"text": "a",\n', "not valid JSON"),
        ("a.json", b'{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "not one list"),
        ("a.xlsx", b"PK\x03\x04cut short", "as a workbook"),
        ("a.xls", b"<html><table></table></html>", "not a table of reviews"),
        ("a.parquet", b"PAR1cut short", "as Parquet"),
        ("a.csv.gz", b"\x1f\x8b\x08", "Cannot unpack"),
        ("a.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table of reviews.*image/png"),
        ("a.pdf", b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\n", "not a table of reviews.*pdf"),
        ("a.json", b'[{"text": "a", "x": ' + b"[" * 1000 + b"]" * 1000 + b"}]", "limit of 100 levels"),
        ("a.json", b'[{"text": "a", "x": ' + b"[" * 500 + b"]" * 500 + b"}]", "limit of 100 levels"),
        ("a.csv", b"text,label\n,1\n", "empty text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_gets_its_cause(name, content, message, save, read):
    with pytest.raises(UserError, match=message):
        read(save(name, content))


def test_a_line_past_the_limit_is_refused(save, read, monkeypatch):
    monkeypatch.setattr("hf_sentiment.data.readers.files.MAX_LINE_BYTES", 50)
    assert len(read(save("a.csv", "text,label\n" + ("x" * 48 + ",1\n") * 3))) == 3
    with pytest.raises(UserError, match="limit of 50 bytes in one line"):
        read(save("b.csv", "text,label\n" + "x" * 49 + ",1\n"))


def test_a_deeply_nested_json_line_costs_only_itself(save):
    deep = '{"text": "Deep", "label": 0, "x": ' + "[" * 1000 + "]" * 1000 + "}"
    corpus = read_corpus(save("a.jsonl", f'{deep}\n{{"text": "Fine", "label": 1}}'))
    assert (len(corpus.splits["all"]), corpus.skipped.places) == (1, {"JSON nested over 100 deep": [1]})


def test_an_unknown_encoding_is_refused(save):
    with pytest.raises(UserError, match="--encoding ansi-x"):
        read_corpus(save("a.csv", "text,label\n"), ReadOptions(encoding="ansi-x"))


def test_options_import_no_heavy_library_and_reading_no_model_library(save):
    script = (
        "import sys, hf_sentiment.data.options, hf_sentiment.data.limits\n"
        "assert not {'pyarrow', 'numpy'} & set(sys.modules)\n"
        "import hf_sentiment.data.annotate, hf_sentiment.data.inspection as inspection\n"
        "inspection.inspect(sys.argv[1])\n"
        "assert not {'torch', 'transformers', 'datasets', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, save("a.csv", FILES["plain.csv"])], check=True)
