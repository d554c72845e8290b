import zipfile

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter

from hf_sentiment.data.annotate import annotate_file
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.preview import preview
from hf_sentiment.errors import UserError

ROWS = [("The kettle boils in a minute", "pos"), ("Its lid broke on day two", "neg")]
TABLE = [("text", "label"), *ROWS]
NOTES = [("field", "comment"), ("source", "Exported from the shop last week")]


def annotated(source, **columns):
    output = source.with_name("out.xlsx")
    schema = pa.schema({name: pa.array(values).type for name, values in columns.items()})
    annotate_file(
        source, output, lambda texts: {name: values[: len(texts)] for name, values in columns.items()}, schema
    )
    return openpyxl.load_workbook(output)


def test_a_workbook_is_read_from_the_sheet_with_reviews(save_workbook, read, caplog):
    table = [[], ["", "March"], ["", "评论", "标签"], ["", "很好", 1], ["", 666, 1.0], ["", "太差", "0"]]
    path = save_workbook("a.xlsx", cover=[["Exported on a Monday"]], Info=NOTES, data=table, empty=[])
    assert read(path) == [("很好", "1"), ("666", "1"), ("太差", "0")]
    assert "Did not read 'cover', 'Info' in" in caplog.text


def test_sheets_with_the_same_columns_are_one_table(save_workbook):
    path = save_workbook("a.xlsx", March=TABLE[:2], April=[row[::-1] for row in TABLE])
    rows = read_corpus(path, keep_columns=["sheet"], numbered=True).splits["all"].to_pydict()
    assert rows["label"] == ["pos", "pos", "neg"]
    assert (rows["row"], rows["sheet"]) == (["March:2", "April:2", "April:3"], ["March", "April", "April"])


def test_sheets_whose_names_of_columns_differ_in_case_are_one_table(save_workbook, read):
    assert read(save_workbook("a.xlsx", March=TABLE[:2], April=[("Label ", "TEXT"), ROWS[1][::-1]])) == ROWS


def test_a_sheet_for_each_label(save_workbook, read):
    assert read(save_workbook("a.xlsx", pos=[[ROWS[0][0]]], neg=[[ROWS[1][0]]])) == ROWS


def test_two_unlike_sheets_of_reviews_need_the_option(save_workbook, read):
    unclear = [("n", "a", "b"), *[(n, ROWS[0][0] + "!" * n, ROWS[1][0] + "!" * n) for n in range(20, 25)]]
    path = save_workbook("a.xlsx", March=unclear, April=TABLE)
    with pytest.raises(UserError, match=r"'March', 'April'.*--sheet"):
        read(path)
    assert read(path, sheet="april") == read(path, sheet="2") == ROWS
    with pytest.raises(UserError, match="no sheet 'May'"):
        read(path, sheet="May")
    found = preview(path)
    assert (found.sheets, found.columns, found.refusal.option) == (["March", "April"], ["n", "a", "b"], "sheet")


@pytest.mark.parametrize("rows", [[["x" * 30_000]], [["x" * 3_000]] * 10], ids=["one long text", "a repeated text"])
def test_an_oversized_workbook_is_refused(rows, save_workbook, read, monkeypatch):
    monkeypatch.setattr("hf_sentiment.data.xlsx.MAX_WORKBOOK_BYTES", 25_000)
    with pytest.raises(UserError, match="limit of 25,000 bytes"):
        read(save_workbook("a.xlsx", data=rows))


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576"])
def test_a_far_cell_is_refused_by_name_unless_it_is_only_a_format(cell, tmp_path, read):
    for name, value in (("stray.xlsx", "x"), ("formatted.xlsx", "")):
        with xlsxwriter.Workbook(tmp_path / name) as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_row(0, 0, ROWS[0])
            sheet.write(cell, value, workbook.add_format({"bold": True}))
    assert read(tmp_path / "formatted.xlsx") == ROWS[:1]
    with pytest.raises(UserError, match=f"limit of 20,000,000 cells.*{cell}"):
        read(tmp_path / "stray.xlsx")


def test_an_annotated_workbook_keeps_all_that_it_had(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as workbook:
        workbook.add_worksheet("Info").write("A1", "Exported on Monday")
        sheet = workbook.add_worksheet("评论 & more")
        sheet.write("B1", "March")
        sheet.write_row("B3", ["code", "review", "share", "page", "double"])
        sheet.write("B4", 2, workbook.add_format({"num_format": "000000"}))
        sheet.write_column("C4", [ROWS[0][0], "", ROWS[1][0]])
        sheet.write("D4", 0.85, workbook.add_format({"num_format": "0%"}))
        sheet.write_url("E4", "https://example.com/1", string="open")
        sheet.write_formula("F4", "=2*D4")
        sheet.write_blank("G4", None, workbook.add_format({"bold": True}))
    result = annotated(tmp_path / "in.xlsx", verdict=["=<b>&", "neg"], score=[0.5, None])
    assert result.sheetnames == ["Info", "评论 & more"]
    assert list(result["Info"].values) == [("Exported on Monday",)]
    sheet = result["评论 & more"]
    assert [sheet[cell].number_format for cell in ("B4", "D4")] == ["000000", "0%"]
    assert (sheet["B1"].value, sheet["E4"].hyperlink.target) == ("March", "https://example.com/1")
    assert [row[5:] for row in sheet.values][2:] == [
        ("double", "verdict", "score"),
        ("=2*D4", "=<b>&", 0.5),
        (None, None, None),
        (None, "neg", None),
    ]
    assert sheet["G4"].data_type == "s"


def test_filters_and_tables_take_in_the_new_columns(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as workbook:
        filtered, listed = workbook.add_worksheet("filtered"), workbook.add_worksheet("listed")
        for number, row in enumerate(TABLE):
            filtered.write_row(number, 0, row)
        filtered.autofilter("A1:B3")
        listed.add_table("A1:B3", {"data": ROWS, "columns": [{"header": name} for name in TABLE[0]]})
    result = annotated(tmp_path / "in.xlsx", n=[1, 2])
    (table,) = result["listed"].tables.values()
    assert result["filtered"].auto_filter.ref == table.ref == table.autoFilter.ref == "A1:C3"
    assert [(column.id, column.name) for column in table.tableColumns] == [(1, "text"), (2, "label"), (3, "n")]


def test_a_bare_list_of_reviews_gets_a_header(save_workbook):
    result = annotated(save_workbook("in.xlsx", data=[row[:1] for row in ROWS]), n=[1, 2])
    assert list(result.active.values) == [("text", "n"), (ROWS[0][0], 1), (ROWS[1][0], 2)]


def test_each_sheet_gets_its_own_answers(save_workbook):
    result = annotated(save_workbook("in.xlsx", March=TABLE[:2], April=TABLE), n=[1, 2])
    assert [[row[2] for row in sheet.values] for sheet in result] == [["n", 1], ["n", 1, 2]]


def test_a_workbook_with_prefixed_tags_and_no_cell_addresses_is_annotated(save_workbook, tmp_path):
    cells = "".join(f'<x:row><x:c t="inlineStr"><x:is><x:t>{row[0]}</x:t></x:is></x:c></x:row>' for row in TABLE)
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    xml = f'<x:worksheet xmlns:x="{space}"><x:sheetData>{cells}</x:sheetData></x:worksheet>'
    with zipfile.ZipFile(save_workbook("a.xlsx", data=[])) as old, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as new:
        for part in old.namelist():
            new.writestr(part, xml if part.endswith("sheet1.xml") else old.read(part))
    expected = [("text", "n"), (ROWS[0][0], 1), (ROWS[1][0], 2)]
    assert list(annotated(tmp_path / "in.xlsx", n=[1, 2]).active.values) == expected
