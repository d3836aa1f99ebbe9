"""One small table, saved in the ways that people save tables."""

import gzip

import pytest

from cubelearn.errors import InputError

CLEAN = "town,dose,y\nZoë,1.5,3\nBern,20,4\nZoë,0.25,5\nBern,7,9\nOslo,2,1\nOslo,3,2\n"
VALUES = {
    "town": ["Zoë", "Bern", "Zoë", "Bern", "Oslo", "Oslo"],
    "dose": [1.5, 20, 0.25, 7, 2, 3],
    "y": [3, 4, 5, 9, 1, 2],
}
HEAD, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)


def quoted(mark, gap=","):
    return "".join(gap.join(mark + cell + mark for cell in line.split(",")) + "\n" for line in CLEAN.splitlines())


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": CLEAN.replace(",", " \t  ").replace("\n", " \n  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "padded": CLEAN.replace(",", " , "),
    "double quotes": quoted('"'),
    "single quotes": quoted("'"),
    "quotes after spaces": quoted('"', ", "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": f"\n{HEAD}\n{ROWS[0]}  \n,,\n{''.join(ROWS[1:])}\n,,\n\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter in rows": HEAD + BODY.replace("\n", ",\n"),
    "trailing delimiter in header": HEAD.replace("\n", ",\n") + BODY,
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "title": "Trial 7, second run\n\n" + CLEAN,
    "title that is the target": "y,,\n" + CLEAN,
    "remarks": f"# made: today\n# by: a, b, c\n{HEAD}{ROWS[0]}# paused\n{''.join(ROWS[1:])}",
    "numpy header": "# " + CLEAN,
    "numpy header with spaces": "# " + CLEAN.replace(",", " "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "fence": f"```csv\n{CLEAN}```\n",
    "units": HEAD + ",mg,s\n" + BODY,
    "one unit": HEAD + ",(mg),\n" + BODY,
    "groups": "Where,Values,\n" + CLEAN,
    "totals": CLEAN + "Total,33.75,24\n",
    "subtotal": f"{HEAD}{''.join(ROWS[:2])}Subtotal,21.5,7\n{''.join(ROWS[2:])}",
    "bare totals": CLEAN + ",33.75,24\n",
    "totals and footnote": CLEAN + "\nMean,5.6,4\nSource: our lab,,\n",
    "footnote": CLEAN + "\nSource: our lab\n",
    "joined": f"{HEAD}{''.join(ROWS[:3])},,\nSecond site,,\n{HEAD}{''.join(ROWS[3:])}",
    "joined with marks": f"\ufeff{HEAD}{''.join(ROWS[:3])}\ufeff{HEAD}{''.join(ROWS[3:])}",
    "decomposed accents": CLEAN.replace("ë", "e\u0308", 1),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzipped utf-16": gzip.compress(CLEAN.encode("utf-16")),
}


@pytest.mark.parametrize("form", SAME)
def test_each_form_gives_the_clean_table(read, form):
    assert read(SAME[form]).columns == VALUES


@pytest.mark.parametrize("form", ["clean", "decimal commas", "spaces", "single quotes", "title", "units"])
def test_a_position_finds_the_header_if_there_is_one(read, form):
    assert read(SAME[form], target_index=3).columns == VALUES


@pytest.mark.parametrize("delimiter", ",;\t ")
def test_no_header(read, delimiter):
    table = read(BODY.replace(",", delimiter), target_index=3)
    assert list(table.columns.values()) == list(VALUES.values())
    assert table.target == "column 3"


def test_what_is_left_out_is_named(read):
    assert "line 8: left out a row of totals" in read(SAME["totals"]).notes
    assert "line 7: left out a repeated header" in read(SAME["joined"]).notes


def test_a_level_called_total_is_data(read):
    assert read("kind,y\ntotal,1\npartial,2\ntotal,3\n").columns["y"] == [1, 2, 3]


def test_repeated_names_are_told_apart(read):
    assert list(read("a,a,,y\n1,2,3,4\n").columns) == ["a", "a (2)", "column 3", "y"]
    two_rows = "counts,counts,light,,all\nred,blue,red,blue,y\n1,2,3,4,5\n6,7,8,9,0\n"
    assert list(read(two_rows).columns) == ["counts red", "counts blue", "light red", "light blue", "y"]
    assert read(two_rows, target="counts blue").columns["counts blue"] == [2, 7]


def test_row_names_from_r(read):
    assert read('"a" "y"\n"r1" 1 2\n"r2" 3 4\n').columns == {"column 1": ["r1", "r2"], "a": [1, 3], "y": [2, 4]}


def test_names_match_loosely_but_never_another_column(read):
    assert read("a,Run Time\n1,2\n", target="run_time").target == "Run Time"
    assert read("Y,y\n1,2\n").target == "y"
    with pytest.raises(InputError, match="no column 'CD4\\+'"):
        read("a,CD4-\n1,2\n", target="CD4+")


def test_one_column_keeps_its_gaps_and_commas(read):
    assert read("y\n1,5\n\n2,25\n\n").columns == {"y": [1.5, None, 2.25]}


def test_quotes_hold_delimiters_and_lines(read, small_chunks):
    text = "note,y\n" + '"one, ""two""\nthree",1\n' * 60 + '5" disk,2\n'
    assert read(text).columns == {"note": ['one, "two" three'] * 60 + ['5" disk'], "y": [1] * 60 + [2]}


@pytest.mark.parametrize("text", ["µm ℃ №", "€5 £3", "😀", "日本語", "é"])
def test_utf8_is_never_taken_for_another_encoding(read, text):
    assert read(f"x,y\n{text},1\n").columns["x"] == [text]


def test_an_accent_after_megabytes_of_ascii_decides_the_encoding(read):
    text = "x,y\n" + f"{'a' * 1000},1\n" * 2500 + "café,2\n"
    assert read(text.encode("cp1252")).columns["x"] == ["a" * 1000] * 2500 + ["café"]


def test_the_encoding_can_be_named(read):
    assert read("x,y\n日本,1\n".encode("cp932"), encoding="cp932").columns["x"] == ["日本"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        (HEAD, "a header but no rows"),
        (CLEAN.replace("y", "z"), "no column 'y'. Its columns are 'town', 'dose', 'z'"),
        (BODY, "no header.*--target-index"),
        ("y,y\n1,2\n", "more than one column 'y'"),
        (CLEAN.replace("20,4", "4"), "line 3 has 2 fields, but the table has 3"),
        (CLEAN.replace("0.25", "0,25"), "line 4 has 4 fields"),
        (CLEAN.replace(".", ",").replace("20", "2,0"), "line 2 has 4 fields"),
        (CLEAN + "Oslo", "line 8 has 1 field"),
        (CLEAN.replace("Bern,7", '"Bern,7'), "line 5: a quote opens"),
        (CLEAN.replace("Bern", '"Bern'), "line 3: a quote opens"),
        (CLEAN + 'Oslo,1,"2', "line 8: a quote opens"),
        ("".join(f'"{line}"\n' for line in CLEAN.replace(",", ";").splitlines()), "only one column.*semicolons"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or incomplete gzip"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (bytes(range(256)) * 4, "not a table"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old or password-protected Excel"),
        ('[{"y": 1}]', "is JSON"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_line_numbers_hold_across_chunks_blank_lines_and_quoted_lines(read, small_chunks, ending):
    text = "title\n\nx,note,y\n" + '1,"a\nb",2\n\n' * 100 + "oops,c,2\n" + "1,c,2\n" * 50
    with pytest.raises(InputError, match="line 304: 'oops'"):
        read(text.replace("\n", ending))


def test_a_caption_that_names_the_target_is_not_the_header(read):
    assert read("outcome,y,,\n\na,b,c,y\n1,2,3,4\n5,6,7,8\n").columns["y"] == [4, 8]


def test_short_lines_in_a_wide_table_are_not_filled_out(read):
    head = ",".join(f"x{i}" for i in range(999)) + ",y\n" + ("1," * 999 + "2\n") * 100
    assert read(head + "\n" * 200_000).columns["y"] == [2] * 100
    with pytest.raises(InputError, match="has 1 field"):
        read(head + "1\n" * 200_000)
