import csv
import datetime
import io
import json
import re
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from hf_sentiment.data.annotate import annotate_file, write_table
from hf_sentiment.data.limits import MAX_TEXT_CHARACTERS
from hf_sentiment.errors import UserError

COLUMNS = pa.schema({"size": pa.int64()})
ORDER_ID = 123456789012345678


def sizes(texts):
    return {"size": [len(text) for text in texts]}


def never(texts):
    pytest.fail("the refusal came after the work began")


@pytest.fixture
def annotated(tmp_path):
    def annotated(source, suffix):
        annotate_file(source, tmp_path / f"out{suffix}", sizes, COLUMNS)
        return tmp_path / f"out{suffix}"

    return annotated


@pytest.fixture
def limit_chunks(monkeypatch):
    def limit_chunks(name, value):
        for module in ("table", "readers.grid"):
            monkeypatch.setattr(f"hf_sentiment.data.{module}.{name}", value)

    return limit_chunks


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def sheet_rows(path):
    with CalamineWorkbook.from_path(path) as workbook:
        return workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_every_row_and_column_comes_back_in_order(save, tmp_path, limit_chunks):
    limit_chunks("CHUNK_ROWS", 2)
    long, output, progress = "x" * (MAX_TEXT_CHARACTERS + 1), tmp_path / "out.csv", []
    source = save("in.csv", f"id,评论,delta\n007,很好,-5\n{ORDER_ID}, a ,\n3,,1.50\n4,{long},\n\n6,ok\n")
    result = annotate_file(source, output, sizes, COLUMNS, on_progress=lambda *step: progress.append(step))
    assert output.read_bytes().startswith(b"\xef\xbb\xbf")
    assert csv_rows(output) == [
        ["id", "评论", "delta", "size"],
        ["007", "很好", "-5", "2"],
        [str(ORDER_ID), " a ", "", "3"],
        ["3", "", "1.50", ""],
        ["4", long, "", ""],
        ["", "", "", ""],
        ["6", "ok", "", "2"],
    ]
    assert (result.rows, result.blanks.counts) == (6, {"empty text": 2, "text over 100,000 characters": 1})
    assert progress == [(0, 6), (2, 6), (4, 6)]


def test_clashing_names_and_surplus_fields_lose_nothing(save, annotated):
    assert csv_rows(annotated(save("in.csv", "text,size,size\nFine,S,M\nSo, so,L,XL\n"), ".csv")) == [
        ["text", "size", "size_2", "unread", "size_3"],
        ["Fine", "S", "M", "", "4"],
        ["So", " so", "L", "XL", ""],
    ]


def test_only_what_would_run_as_a_formula_is_escaped(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "-太差了", "@SUM(A1)", "\t=1"]
    harmless = ["-5", "+3.5", "-1e-3", "-5%", "-", "--", "a=b", "'quoted"]
    write_table(pa.table({"=name": formulas + harmless}), tmp_path / "out.csv")
    assert [cell for (cell,) in csv_rows(tmp_path / "out.csv")] == ["'=name", *("'" + f for f in formulas), *harmless]


def test_json_lines_keep_their_own_spelling(save, annotated):
    source = save("in.jsonl", '{"text":"好","n":1.10,"tags":[{"a":null}]}\n{}\nbroken\n{"late":1e999,"text":"ab"}\n')
    assert annotated(source, ".jsonl").read_text(encoding="utf-8").splitlines() == [
        '{"text":"好","n":1.10,"tags":[{"a":null}], "size": 1}',
        '{"size": null}',
        '{"unread": "broken", "size": null}',
        '{"late":1e999,"text":"ab", "size": 2}',
    ]


def test_late_keys_and_types_reach_parquet(save, annotated, limit_chunks):
    limit_chunks("CHUNK_ROWS", 1)
    records = [
        {"text": "a", "id": 1, "n": 1, "mix": 1},
        {"text": "b", "id": ORDER_ID, "n": 0.5, "mix": "x", "new": True},
    ]
    assert pq.read_table(annotated(save("in.jsonl", "\n".join(map(json.dumps, records))), ".parquet")).to_pylist() == [
        {"text": "a", "id": 1, "n": 1.0, "mix": "1", "new": None, "size": 1},
        {"text": "b", "id": ORDER_ID, "n": 0.5, "mix": "x", "new": True, "size": 1},
    ]


def test_parquet_keeps_its_types(tmp_path, annotated):
    stamps = pa.array([1, None], pa.timestamp("ns", "UTC"))
    table = pa.table({"text": ["ab", None], "at": stamps, "tags": [["a"], []], "n": pa.array([1, 2], pa.uint8())})
    pq.write_table(table, tmp_path / "in.parquet")
    result = pq.read_table(annotated(tmp_path / "in.parquet", ".parquet"))
    assert result.equals(table.append_column("size", pa.array([2, None])))


def test_a_workbook_keeps_dates_and_numbers_typed(save_workbook, annotated):
    day, moment = datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 2, 9, 30)
    source = save_workbook("in.xlsx", data=[["text", "at", "code"], ["Fine", day, "007"], [666, moment, 1.5]])
    assert sheet_rows(annotated(source, ".xlsx"))[1:] == [["Fine", day, "007", 4], [666, moment, 1.5, 3]]
    assert pq.read_table(annotated(source, ".parquet"))["at"].to_pylist() == [datetime.datetime(2024, 3, 1), moment]


def test_a_workbook_gets_formulas_and_long_ids_as_text(tmp_path):
    write_table(pa.table({"text": ["=1+1"], "id": [ORDER_ID]}), tmp_path / "out.xlsx")
    assert sheet_rows(tmp_path / "out.xlsx")[1] == ["=1+1", str(ORDER_ID)]


@pytest.mark.parametrize("piped", ["很好, ok\n", "text\n很好, ok\n", '{"text": "很好, ok"}\n'])
def test_stdin_to_stdout(piped, monkeypatch, capsysbinary):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    annotate_file("-", None, sizes, COLUMNS)
    assert capsysbinary.readouterr().out.decode().splitlines() == ["text,size", '"很好, ok",6']


@pytest.mark.parametrize(
    ("name", "overwrite", "message"),
    [
        ("in.csv", True, "the input itself"),
        ("old.csv", False, "--overwrite"),
        ("out.doc", False, "names no format"),
        ("missing/out.csv", False, "no folder"),
        ("out.xlsx", False, "Row 3 has a cell of 40,000 characters"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(name, overwrite, message, save, tmp_path):
    save("old.csv", "kept")
    source = save("in.csv", "text\nFine\n" + "x" * 40_000)
    with pytest.raises(UserError, match=message):
        annotate_file(source, tmp_path / name, never, COLUMNS, overwrite=overwrite)


def test_too_many_rows_for_a_workbook_are_refused_before_any_work(save, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_sentiment.data.writers._SHEET_ROWS", 3)
    with pytest.raises(UserError, match="at most 3 rows"):
        annotate_file(save("in.txt", "a\nb\nc\n"), tmp_path / "out.xlsx", never, COLUMNS)


def test_a_locked_output_is_refused_before_any_work(save, monkeypatch):
    source, output = save("in.txt", "Fine"), save("out.xlsx", "open in Excel")

    def locked(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "open", locked)
    with pytest.raises(UserError, match="Close it"):
        annotate_file(source, output, never, COLUMNS, overwrite=True)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_an_interrupted_run_leaves_the_old_output_and_nothing_else(name, save, tmp_path):
    def interrupt(texts):
        raise KeyboardInterrupt

    source, output = save("in.txt", "Fine"), save(name, "old")
    with pytest.raises(KeyboardInterrupt):
        annotate_file(source, output, interrupt, COLUMNS, overwrite=True)
    assert output.read_bytes() == b"old"
    assert set(tmp_path.iterdir()) == {source, output}


AWKWARD = [*"\"',;|\t\n\r =-@<>&\\01a好", "NA", "text", "label", "__label__", "_x0041_", "\u2028"]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), min_size=1, max_size=8).map("".join)
LABELS = st.sampled_from(["0", "1", "-1", "pos", "差评", "so, so", 'the "best"'])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    rows=st.lists(
        st.tuples(TEXTS.filter(lambda text: text.strip() and "\ufeff" not in text), LABELS), min_size=1, max_size=8
    )
)
@example(rows=[("<r>a & b</r>", "1"), ("a\rb\r\n", "0")])
def test_any_table_survives_writing_and_reading(suffix, rows, tmp_path_factory, read):
    def unescaped(rows):
        return [(re.sub(r"^'(?=\s*[=+@-])", "", text), label) for text, label in rows]

    rows = [*rows, ("A review that is more than digits", "1")]
    path = tmp_path_factory.getbasetemp() / f"round-trip{suffix}"
    write_table(pa.table(list(zip(*rows, strict=True)), ["text", "label"]), path, overwrite=True)
    if suffix in (".csv", ".tsv"):
        assert unescaped(read(path)) == unescaped(rows)
    else:
        assert read(path) == rows


def test_of_two_runs_to_one_output_neither_is_lost(save, tmp_path):
    def overtaken(texts):
        save("out.csv", "the other run")
        return sizes(texts)

    with pytest.raises(UserError, match="this result is in") as refusal:
        annotate_file(save("in.txt", "Fine"), tmp_path / "out.csv", overtaken, COLUMNS)
    (spare,) = tmp_path.glob("out-*.csv")
    assert spare.name in str(refusal.value)
    assert ((tmp_path / "out.csv").read_text(), csv_rows(spare)[1]) == ("the other run", ["Fine", "4"])


def test_the_check_sees_the_whole_file_before_any_work(save, tmp_path, limit_chunks):
    def check(texts):
        thirds = Counter(int(text.split()[1]) // 3_000 for text in texts)
        assert len(texts) <= 2_000
        assert min(thirds[third] for third in range(3)) > 0.3 * len(texts) > 200
        raise UserError("Not for this model.")

    limit_chunks("CHUNK_ROWS", 700)
    source = save("in.txt", "".join(f"Review {number} is here\n\n" for number in range(9_000)))
    with pytest.raises(UserError, match="Not for this model"):
        annotate_file(source, tmp_path / "out.csv", never, COLUMNS, check=check)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_chunks_are_bounded_by_characters_too(suffix, tmp_path, limit_chunks):
    write_table(pa.table({"text": ["long text " * 10] * 2_000}), tmp_path / f"in{suffix}")
    limit_chunks("CHUNK_CHARACTERS", 50_000)
    chunks = []
    annotate_file(
        tmp_path / f"in{suffix}", tmp_path / "out.csv", lambda texts: chunks.append(len(texts)) or sizes(texts), COLUMNS
    )
    assert (sum(chunks), max(chunks) <= 500) == (2_000, True)
