import pytest
import xlsxwriter

from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.options import ReadOptions


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file under the test's folder."""

    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def save_workbook(tmp_path):
    def save_workbook(name, **sheets):
        with xlsxwriter.Workbook(tmp_path / name, {"default_date_format": "yyyy-mm-dd"}) as workbook:
            for title, rows in sheets.items():
                sheet = workbook.add_worksheet(title)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / name

    return save_workbook


@pytest.fixture(scope="session")
def read():
    """The (text, label) pairs of one split of a source."""

    def read(source, split="all", **options):
        rows = read_corpus(source, ReadOptions(**options)).splits[split]
        return [(row["text"], row["label"]) for row in rows.to_pylist()]

    return read
