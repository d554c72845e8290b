import bz2
import gzip
import io
import lzma
import shutil
import zipfile

import pyarrow as pa
import pytest

from hf_sentiment.data.annotate import annotate_file
from hf_sentiment.errors import UserError

CSV = b"text,label\nCold,neg\nWarm,pos\n"
ROWS = [("Cold", "neg"), ("Warm", "pos")]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


PACKED = {
    "a.csv.gz": gzip.compress(CSV),
    "a.csv.bz2": bz2.compress(CSV),
    "a.csv.xz": lzma.compress(CSV),
    "gzip-in-disguise.csv": gzip.compress(CSV),
    "a.zip": zipped({"export/train.csv": CSV, "export/README.md": "About", "__MACOSX/._a.csv": "x"}),
    "nested.zip": zipped({"a.csv.gz": gzip.compress(CSV)}),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_file_is_read_and_annotated(name, save, read, tmp_path):
    path = save(name, PACKED[name])
    assert read(path) == ROWS
    annotate_file(path, tmp_path / "out.csv", lambda texts: {"n": [1, 2]}, pa.schema({"n": pa.int64()}))
    assert (tmp_path / "out.csv").read_text("utf-8-sig").split() == ["text,label,n", "Cold,neg,1", "Warm,pos,2"]


@pytest.mark.parametrize("format", ["zip", "tar", "gztar"])
def test_a_packed_folder_reads_like_the_folder(format, save, read, tmp_path):
    for name, text in {"neg/1": "Cold", "pos/1": "Warm", "pos/2": "Warm"}.items():
        save(f"data/set/{name}.txt", text)
    assert read(shutil.make_archive(tmp_path / "a", format, tmp_path / "data")) == [*ROWS, ROWS[1]]


def test_names_in_a_zip_from_chinese_windows_are_labels(save, read):
    content = zipped({"AAAA.txt": "房间很干净", "BBBB.txt": "空调坏了"})
    content = content.replace(b"AAAA", "好评".encode("gbk")).replace(b"BBBB", "差评".encode("gbk"))
    assert read(save("a.zip", content)) == [("房间很干净", "好评"), ("空调坏了", "差评")]


def test_archives_beside_a_file_are_read_too_but_not_twice(save, read, tmp_path, caplog):
    save("jan.csv", CSV)
    save("jan.zip", zipped({"jan.csv": CSV}))
    save("feb.csv.gz", gzip.compress(CSV))
    save("march.zip", zipped({"march.csv": CSV}))
    assert read(tmp_path) == ROWS * 3
    assert "already unpacked: 'jan.zip'" in caplog.text


def test_the_name_of_an_archive_can_give_the_split(save, read, tmp_path):
    save("train.zip", zipped({"data.csv": CSV}))
    save("test.zip", zipped({"test/neg/1.txt": "Cold", "test/pos/1.txt": "Warm"}))
    assert read(tmp_path, "train") == read(tmp_path, "test") == ROWS


def test_archives_within_archives_have_an_end(save, read):
    content = zipped({"a.csv": CSV})
    for _ in range(3):
        content = zipped({"a.zip": content})
    with pytest.raises(UserError, match="limit of 3 archives"):
        read(save("a.zip", content))


def test_a_refusal_names_the_file_inside_its_archive(save, read):
    with pytest.raises(UserError, match=r"a\.zip.b\.csv has no rows"):
        read(save("a.zip", zipped({"b.csv": "text,label\n"})))


def test_a_member_stays_in_the_temporary_folder_which_is_removed(save, read, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert read(save("a.zip", zipped({"../../escaped.csv": CSV}))) == ROWS
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.gz": gzip.compress(data)})])
def test_an_archive_that_grows_too_much_is_refused(pack, save, read, monkeypatch):
    monkeypatch.setattr("hf_sentiment.data.readers.archives.MAX_ARCHIVE_GROWTH", 2)
    with pytest.raises(UserError, match="limit of 2,000,000 unpacked bytes"):
        read(save("a.zip", pack(CSV * 100_000)))


def test_a_word_document_is_not_a_table(save, read):
    with pytest.raises(UserError, match="not a table of reviews"):
        read(save("a.docx", zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": "<w/>"})))
