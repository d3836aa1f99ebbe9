"""Numbers, dates, levels and missing values."""

import math
import random
from datetime import datetime, time

import pytest

from cubelearn.errors import InputError
from cubelearn.tables.files import Reading
from cubelearn.tables.files.forms import form_of
from cubelearn.tables.files.request import Expected
from cubelearn.tables.files.spelling import Spelling


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1\u00a0234,5", "1 000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1,250", "999"], [1250, 999]),
        (["$1,200", "-$5", "($7.50)", "0"], [1200, -5, -7.5, 0]),
        (["5,5 €", "6 €"], [5.5, 6]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["\u22125", "5-", "+5", "１２"], [-5, -5, 5, 12]),
        (["1e3", "1.5E-2", ".5", "2."], [1000, 0.015, 0.5, 2]),
        (["1,5e3", "2"], [1500, 2]),
        (["1", "inf", "-Inf"], [1, math.inf, -math.inf]),
        (["1", "", "NA", "n/a", "NaN", "?", "-", ".", "None", "#DIV/0!", "nULL"], [1] + [None] * 10),
        ([f"{i} kg" for i in range(20)], list(range(20))),
        ([f"{i:02}" for i in range(1, 32)], list(range(1, 32))),
        (["7", "05", "31", "118"], [7, 5, 31, 118]),
        (["123456789012345", "1"], [123456789012345, 1]),
        (["TRUE", "false", ""], [True, False, None]),
    ],
)
def test_numbers(column, cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["0010", "1100", "0001"],
        ["00", "01", "10", "11"],
        ["10010", "11100", "10001"],
        ["12345678901234567", "12345678901234568"],
        ["2", "4", "more"] * 9,
        ["2A", "3A", "4A"],
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "aabb", "Aabb"],
        ["A/A", "A/a", "a/a"],
        ["NA", "NN", "AA"],
        ["NAN", "ADK", "INF"],
        ["Na", "Ca", "K"],
        ["none", "some", "None of these"],
        ["+", "-"],
        ["A", "-", "C"],
        ["A108D,N144D", "WT", "A108D"],
        ["1.2.10", "1.2.11"],
        ["40-49", "10-14", "3-5"],
        ["1:10", "1:20"],
    ],
)
def test_codes_stay_as_written(column, cells):
    assert column(cells) == cells


def test_missing_words_among_levels(column):
    assert column(["yes", "no", "NA", "?", "nan", "NULL", "-", ""]) == ["yes", "no"] + [None] * 6
    assert column(["YES", "NO", "NA"]) == ["YES", "NO", None]


def test_declared_missing_values(column):
    assert column(["1.5", "-200", "-200.0", "n.d."], missing=["-200", "n.d."]) == [1.5, None, None, None]
    assert column(["NN", "NA"], missing=["NA"]) == ["NN", None]


def test_spellings_of_a_level_are_merged_and_reported(read):
    table = read("x,y\nYes,1\nyes ,1\nYES,1\nYes,1\nNo,1\nno,1\nNo,1\nYes.,1\n")
    assert table.columns["x"] == ["Yes"] * 4 + ["No"] * 3 + ["Yes"]
    assert "'YES', 'Yes.', 'yes' as 'Yes'" in table.notes


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["0", "1"] * 5 + ["x"], "line 12: 'x' in column 'x' is not a number"),
        (["about 3"] + [f"{i}.5" for i in range(9)], "line 2: 'about 3'"),
        ([f"{i}.5" for i in range(60)] + ["<LOD"] * 30, "line 62: '<LOD'.*nor are 29 other"),
        ([f"{i}.5" for i in range(9)] + ["low", "high", "void"], "line 11: 'low'"),
        (["1.5", "2.5", "3,5"], "line 4: '3,5'.*decimal point"),
        (["5%", "6%", "7%", "0.08"], "line 5: '0.08'.*unit %"),
        ([f"{i} kg" for i in range(20)] + ["5 g"], "line 22: '5 g'.*unit kg"),
        (["01/02/2024", "03/04/2024"], "line 2.*--dates dmy"),
        (["13/02/2024", "14/02/2024", "02/13/2024"], "line 4.*day first"),
        (["2024-01-02"] * 5 + ["2024-02-30"], "line 7.*not a date"),
    ],
)
def test_a_cell_that_does_not_fit_is_named(column, cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


def test_numbers_that_become_levels_are_reported(read):
    assert (
        "'x': read as text, as numbers mix with words such as 'more'" in read("x,y\n" + "2,1\n4,1\nmore,1\n" * 9).notes
    )


def test_a_target_s_labels_keep_their_spelling(read):
    assert read("x,y\nTRUE,TRUE\nFALSE,FALSE\n").columns == {"x": [True, False], "y": ["TRUE", "FALSE"]}


def test_categorical_lets_words_and_numbers_mix(column):
    cells = ["0", "1"] * 5 + ["x"]
    assert column(cells, categorical=["x"]) == cells


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_an_unclear_mark_needs_evidence_or_an_option(read, column, cell):
    with pytest.raises(InputError, match="--decimal"):
        column([cell], ";")
    for decimal in ".,":
        value = 1.234 if decimal in cell else 1234
        assert column([cell], ";", decimal=decimal) == [value]
        assert read(f"x;y\n{cell};0{decimal}5\n").columns["x"] == [value]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024", "31-jan-24"),
        *("January 31st, 2024", "Wed, 31 Jan 2024", "2024-01-31T00:00:00Z", "2024-01-31 05:30+05:30"),
        *("2024-01-30T19:00:00-0500", "1/31/2024 12:00 AM"),
    ],
)
def test_dates(column, cell):
    assert column([cell, ""]) == [datetime(2024, 1, 31), None]


def test_one_date_settles_the_order_of_all(column):
    assert column(["01/02/2024", "13/02/2024"])[0] == datetime(2024, 2, 1)
    assert column(["01/02/2024", "02/13/2024"])[0] == datetime(2024, 1, 2)
    assert column(["01/02/2024"], dates="mdy") == [datetime(2024, 1, 2)]


def test_times_of_day(column):
    assert column([f"{hour}:30" for hour in range(20)]) == [time(hour, 30) for hour in range(20)]


@pytest.mark.parametrize(
    ("early", "late", "first"),
    [("1110", "0010", "1110"), ("1.250", "2,5", 1250), ("1,250", "2.5", 1250), ("1", "1.5", 1), ("7", "seven", "7")],
)
def test_the_last_rows_have_a_say_in_how_the_first_are_read(column, small_chunks, early, late, first):
    assert column([early] * 200 + [late] * 100, ";")[0] == first


def test_many_distinct_cells(column):
    assert column([f"${i:,}.50" for i in range(6000)]) == [i + 0.5 for i in range(6000)]
    assert column([f" id{i}" for i in range(6000)] + ["NA"]) == [f"id{i}" for i in range(6000)] + [None]


def test_a_model_s_kinds_and_spellings_overrule_the_file(column):
    def as_known(cells, kind, levels=(), **spelling):
        reading = Reading(";", spellings={"x": Spelling(**spelling)})
        return column(cells, ";", expected={"x": Expected(kind, levels)}, reading=reading)

    assert as_known(["1100", "1110"], "text") == ["1100", "1110"]
    assert as_known(["007"], "number") == [7]
    assert as_known(["1.234"], "number", decimal=",") == [1234]
    assert as_known(["1,234"], "number", decimal=",") == [1.234]
    assert as_known(["1.5"], "number", decimal=",") == [1.5]
    assert as_known(["01/02/2024"], "date", dates="mdy") == [datetime(2024, 1, 2)]
    assert as_known(["YES", "no", "maybe", "NA"], "text", ("No", "Yes")) == ["Yes", "No", "maybe", None]
    assert as_known(["NA"], "text", ("NA", "NN")) == ["NA"]
    assert as_known(["2.0", "more"], "text", ("2", "more")) == ["2", "more"]
    assert as_known(["True", "no", "1"], "flag") == [1, 0, 1]
    with pytest.raises(InputError, match="line 2: 'many'"):
        as_known(["many"], "number")
    with pytest.raises(InputError, match="unit kg"):
        as_known(["5 lb"], "number", unit="kg")


@pytest.mark.parametrize("seed", range(4))
def test_formatted_numbers_read_back_exactly(column, seed):
    random_ = random.Random(seed)
    values = [round(random_.uniform(-1, 1) * 10 ** random_.randint(0, 9), 2) for _ in range(200)]
    for thousands, decimal in ("", "."), (",", "."), (".", ","), (" ", ","), ("", ","), ("'", "."):
        cells = [f"{value:,.2f}".translate({44: thousands, 46: decimal}) for value in values]
        assert column(cells, ";") == values


def test_any_text_has_a_form_and_agrees_with_float():
    random_ = random.Random(0)
    for _ in range(20_000):
        text = "".join(random_.choices("0011223456789..,,-+eE %$'()/:²٣", k=random_.randint(1, 8)))
        form = form_of(text)
        try:
            value = float(text)
        except ValueError:
            continue
        if text.isascii() and math.isfinite(value) and value:
            assert (form.kind, form.first) == ("number", value), text
