"""Parquet, workbooks, pipes, several files, limits and streaming."""

import gzip
import io
import os
import pickle
import sys
import tempfile
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cubelearn.errors import InputError
from cubelearn.tables.files import Request, limits, open_table, spool
from cubelearn.tables.files.request import Expected
from cubelearn.tables.limits import MAX_COLUMNS


def parquet(columns, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue()


def workbook(far=None, **sheets):
    book, sink = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if far:
            sheet[far] = 1
    book.save(sink)
    return sink.getvalue()


def test_parquet_keeps_its_types_and_tidies_its_text(read):
    columns = {
        "flag": [True, None, False],
        "price": [Decimal("1.10"), Decimal("0.07"), None],
        "day": [date(2024, 1, 2)] * 3,
        "word": pa.array(["Yes", "yes ", "NA"]).dictionary_encode(),
        "code": pa.array(["0010", None, "0100"], pa.large_string()),
        "list": [[1], [2], []],
        "nothing": [None] * 3,
        "y": [1, 2, 3],
    }
    table = read(parquet(columns, row_group_size=2))
    assert table.columns == {
        "flag": [True, None, False],
        "price": [1.1, 0.07, None],
        "day": [date(2024, 1, 2)] * 3,
        "word": ["Yes", "Yes", None],
        "code": ["0010", None, "0100"],
        "y": [1, 2, 3],
    }
    assert "'list'" in table.notes and "'nothing'" in table.notes


def test_parquet_is_read_as_a_model_expects(read):
    expected = {"a": Expected("text", ("1", "more")), "b": Expected("text", ("u", "v")), "c": Expected("number")}
    table = read(parquet({"a": [1.0, None], "b": [None, None], "c": [None, None]}), expected=expected)
    assert table.columns == {"a": ["1", None], "b": [None, None], "c": [None, None]}


def test_damaged_parquet_is_named(read):
    whole = parquet({"x": [f"n{i}" for i in range(999)], "y": range(999)}, compression="none")
    for damaged in whole[:-20], whole[:8] + bytes(200) + whole[208:], whole.replace(b"n500", b"\xff500"):
        with pytest.raises(InputError, match=r"a\.csv cannot be read as Parquet"):
            read(damaged)


def test_a_workbook_s_table_is_found_among_sheets_and_titles(read):
    rows = [[], [None, "Trial"], [None, "x", "when", "text", "y"], [None, 1.234, date(2024, 1, 2), "0,5", True]]
    content = workbook(Notes=[["about y"]], Data=rows, Other=[["x", "y"], [8, 9]])
    table = read(content)
    assert table.columns == {"x": [1.234], "when": [datetime(2024, 1, 2)], "text": [0.5], "y": ["True"]}
    assert "'Notes', 'Other'" in table.notes
    assert read(content, sheet="other").columns == read(content, sheet="3").columns == {"x": [8], "y": [9]}
    with pytest.raises(InputError, match=r"no sheet 'Z'\. Its sheets are 'Notes', 'Data', 'Other'"):
        read(content, sheet="Z")


def test_a_stray_word_in_a_workbook_names_its_row(read):
    with pytest.raises(InputError, match="9: 'oops'"):
        read(workbook(Data=[[], [], ["x", "y"], *[[1, 2]] * 5, ["oops", 2]]))


def test_several_files_in_any_format_and_column_order(read):
    table = read("x,y\n1,a\n", "Y;X\nb;2,5\n", parquet({"y": ["c"], "x": [3]}), workbook(S=[["x", "y"], [4, "d"]]))
    assert table.columns == {"x": [1, 2.5, 3, 4], "y": ["a", "b", "c", "d"]}


@pytest.mark.parametrize(
    ("second", "message"),
    [("y,z\n1,2\n", "b.csv lacks 'x'"), ("x,y,z\n1,2,3\n", "b.csv has 'z'"), ("1,2\n3,4\n", "b.csv has no header")],
)
def test_files_must_agree(read, second, message):
    with pytest.raises(InputError, match=message):
        read("x,y\n1,2\n", second)


def test_folders_globs_and_partitions(tmp_path):
    for site in "ab":
        (tmp_path / f"site={site}").mkdir()
        (tmp_path / f"site={site}" / "0.parquet").write_bytes(parquet({"y": [ord(site)]}))
    (tmp_path / "_SUCCESS.csv").touch()
    for given in [tmp_path], [tmp_path / "*" / "*.parquet", tmp_path]:
        with open_table(given) as table:
            assert table.to_arrow().to_pydict() == {"y": [97, 98], "site": ["a", "b"]}
    with pytest.raises(FileNotFoundError), open_table([tmp_path / "*.xlsx"]):
        pass


TEXT = b"x,y\n" + b"".join(b"%d.5,%s\n" % (i, b"ab"[i % 2 :]) for i in range(300))
FORMATS = {
    "csv": b"\xef\xbb\xbf" + TEXT,
    "gzip": gzip.compress(TEXT),
    "parquet": parquet({"x": [i + 0.5 for i in range(300)], "y": ["ab", "b"] * 150}),
    "xlsx": workbook(S=[["x", "y"], *([i + 0.5, "ab"[i % 2 :]] for i in range(300))]),
}
VALUES = {"x": [i + 0.5 for i in range(300)], "y": ["ab", "b"] * 150}


@pytest.mark.parametrize("name", FORMATS)
def test_standard_input(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMATS[name])))
    with open_table(["-"]) as table:
        assert table.to_arrow().to_pydict() == VALUES


@pytest.mark.parametrize("name", FORMATS)
def test_pickled_parts_outlive_the_table(tmp_path, small_chunks, name):
    (tmp_path / "t").write_bytes(FORMATS[name])
    with open_table([tmp_path / "t"], Request(target="y")) as table:
        pickled = [pickle.dumps(part) for part in table.parts()]
    batches = [batch for data in pickled for batch in pickle.loads(data).batches()]
    assert pa.Table.from_batches(batches).to_pydict() == VALUES
    assert name == "parquet" or len(pickled) > 2


def test_what_does_not_fit_in_memory_goes_to_a_file_with_no_name(tmp_path, monkeypatch, small_chunks):
    (tmp_path / "t").write_bytes(FORMATS["gzip"])
    monkeypatch.setattr(spool, "MEMORY_BYTES", 500)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with open_table([tmp_path / "t"]) as table:
        assert table.to_arrow().to_pydict() == VALUES
        assert os.name == "nt" or [path.name for path in tmp_path.iterdir()] == ["t"]
        last = pickle.dumps(table.parts()[-1])
    assert next(pickle.loads(last).batches())["x"][-1].as_py() == 299.5
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="Set TMPDIR"), open_table([tmp_path / "t"]):
        pass


def test_limits_on_text(read):
    with pytest.raises(InputError, match="line 3: a cell is longer"):
        read(f"x,y\na,1\n{'b' * (limits.CELL_LENGTH + 1)},2\n")
    with pytest.raises(InputError, match="line 2 is longer than the limit"):
        read("x,y\n" + "1," * limits.LINE_BYTES)
    with pytest.raises(InputError, match="200,001 columns, and the limit"):
        read("a," * MAX_COLUMNS + "y\n")


def test_a_gzip_file_that_expands_without_end_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "GZIP_FREE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="expands to more than"):
        read(gzip.compress(b"x,y\n" + b"0,0\n" * (4 << 20)))


def test_limits_on_workbooks(read, monkeypatch):
    with pytest.raises(InputError, match="spans 1,048,576 rows and 16,384 columns"):
        read(workbook(far="XFD1048576", S=[["x", "y"], [1, 2]]))
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        archive.writestr("a.csv", TEXT)
    with pytest.raises(InputError, match="If it is a zip, unpack it"):
        read(sink.getvalue())
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="expands to more than"):
        read(FORMATS["xlsx"])
