import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from naive_encode import Pieces, mixed_table
from scipy import sparse

import cubelearn as cl
from cubelearn.tables.inputs import as_table, batches

TABLE = mixed_table(300)
NUMBERS = np.random.default_rng(0).integers(0, [2, 2, 5, 40], (300, 4)).astype(float)

FRAMES = {
    "arrow": pa.Table.from_pandas,
    "batch": pa.RecordBatch.from_pandas,
    "reader": lambda table: pa.Table.from_pandas(table).to_reader(max_chunksize=37),
    "polars": pl.from_pandas,
    "nullable": pd.DataFrame.convert_dtypes,
    "arrow dtypes": lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda table: table.astype(dict.fromkeys(["flag", "age", "income", "job", "day"], object)),
    "columns": lambda table: dict(table.items()),
    "source": lambda table: Pieces(table, [0, 1, 64, 64, 299]),
}
ARRAYS = {
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "uint8": lambda X: X.astype(np.uint8),
    "float16": lambda X: X.astype(np.float16),
    "big-endian": lambda X: X.astype(">f8"),
    "frame": pd.DataFrame,
    "csr": sparse.csr_array,
    "coo": sparse.coo_matrix,
}


@pytest.mark.parametrize("kind", [*FRAMES, *ARRAYS])
def test_every_container_gives_the_same_encoding_and_bits(kind):
    X, convert = (TABLE, FRAMES[kind]) if kind in FRAMES else (NUMBERS, ARRAYS[kind])
    if kind == "polars":  # Its categoricals have no order.
        X = X.drop(columns="size")
    expected, binarizer = cl.Binarizer().fit(X), cl.Binarizer().fit(convert(X))
    assert binarizer.encoding_ == expected.encoding_
    assert np.array_equal(binarizer.transform(convert(X)), expected.transform(X))


def test_a_polars_enum_is_ordinal():
    table = pl.DataFrame({"size": pl.Series(["L", "S", "M"], dtype=pl.Enum(["S", "M", "L"]))})
    assert cl.Binarizer().fit_transform(table).tolist() == [[1, 1], [0, 0], [1, 0]]


@pytest.mark.parametrize("offset", [0, 3, 8])
@pytest.mark.parametrize("rows", [1, 63, 64, 65])
def test_slices_of_arrow_booleans_are_packed_with_clean_padding(offset, rows):
    flags = np.random.default_rng(rows).random((100, 2)) < 0.8
    table = pa.table({"a": flags[:, 0], "b": flags[:, 1]}).slice(offset, rows)
    bits = cl.Binarizer().fit(table).pack(table)
    assert np.array_equal(bits.words, cl.BitMatrix.from_rows(flags[offset : offset + rows]).words)


def test_a_sparse_matrix_is_never_made_dense():
    X = sparse.random_array((20_000, 2000), density=1e-3, rng=0, format="lil")
    X[X.nonzero()] = 1
    X[:3, 5] = [[2], [3], [4]]
    X = X.tocsr()
    tracemalloc.start()
    bits = cl.Binarizer().fit(X).pack(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert bits.counts().sum() == X.sum()
    assert peak < X.shape[0] * X.shape[1] / 2


def test_one_row_at_a_time_gives_the_bits_of_the_batch():
    train, new = NUMBERS.copy(), NUMBERS * 1.1 - 0.3
    train[::7, [1, 3]] = np.nan
    new[np.random.default_rng(1).random(new.shape) < 0.2] = np.nan
    binarizer = cl.Binarizer().fit(train)
    assert np.array_equal(np.vstack([binarizer.transform(row[None]) for row in new]), binarizer.transform(new))
    assert np.array_equal(binarizer.transform(np.ma.masked_invalid(new)), binarizer.transform(new))


def test_columns_are_matched_by_name():
    binarizer = cl.Binarizer().fit(TABLE)
    expected = binarizer.transform(TABLE)
    assert np.array_equal(binarizer.transform(TABLE.iloc[:, ::-1].assign(extra=[{}] * 300)), expected)
    assert np.array_equal(binarizer.transform(TABLE.to_numpy()), expected)
    with pytest.raises(cl.InputError, match="lacks the column 'age'"):
        binarizer.transform(TABLE.rename(columns={"age": "Age"}))
    numbered = pd.DataFrame(NUMBERS)
    binarizer.fit(numbered)
    assert np.array_equal(binarizer.transform(numbered[[3, 1, 0, 2]][:9]), binarizer.transform(NUMBERS[:9]))


def test_rows_can_be_dicts_or_records():
    binarizer, rows = cl.Binarizer().fit(TABLE), TABLE[:9].to_dict("records")
    expected = binarizer.transform(TABLE[:9])
    assert np.array_equal(binarizer.transform(rows), expected)
    assert np.array_equal(binarizer.transform(rows[0]), expected[:1])
    assert np.array_equal(binarizer.transform(TABLE[:9].to_records()), expected)


def test_renaming_and_reordering_columns_changes_no_bit():
    other = TABLE.iloc[:, ::-1].set_axis(["id", "y", "x0", "a b", "sequence", "<", "é", "index"], axis=1)
    first, second = (sorted(map(bytes, cl.Binarizer().fit(X).pack(X).words)) for X in (TABLE, other))
    assert first == second


def test_a_value_that_training_lacked_is_read_as_a_typical_one():
    train = pd.DataFrame({"on": [1, 1, 0], "n": [1, 5, 9], "sex": list("mmf"), "town": list("abc")})
    binarizer = cl.Binarizer().fit(train)
    new = pd.DataFrame({"on": [None, "false"], "n": [None, 100], "sex": [None, "x"], "town": [None, "z"]})
    assert binarizer.transform(new).tolist() == [[1, 1, 0, 1, 0, 0, 0], [0, 1, 1, 1, 0, 0, 0]]


def test_levels_are_found_when_another_reader_has_typed_them():
    binarizer = cl.Binarizer().fit(pd.DataFrame({"paid": ["TRUE", "FALSE", "FALSE"], "zip": ["021", "1.5", "n/k"]}))
    assert binarizer.transform(pd.DataFrame({"paid": [True], "zip": [21]})).tolist() == [[1, 0, 1, 0]]
    assert binarizer.transform(pd.DataFrame({"paid": [0], "zip": ["21"]})).tolist() == [[0, 0, 0, 0]]


def test_decoding_gives_rows_with_the_same_bits():
    binarizer = cl.Binarizer().fit(TABLE)
    bits = binarizer.transform(TABLE)
    decoded = binarizer.inverse_transform(bits)
    assert np.array_equal(binarizer.transform(decoded), bits)
    assert decoded[["job", "smoker", "size", "dna"]].equals(TABLE[["job", "smoker", "size", "dna"]])
    with pytest.raises(cl.InputError, match="no value of column 'income'"):
        binarizer.inverse_transform(np.ones_like(bits))


def test_mixed_objects_are_numbers_or_codes():
    rows = [[1, "a", 2, Decimal("1.5")], ["2.5", "b", "more", Decimal(2)], [None, "c", 4, 3]]
    kinds = cl.Binarizer().fit(rows).encoding_.input_kinds
    assert list(kinds.values()) == ["number", "text", "text", "number"]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3]], "differ in length"),
        ([1, 2, 3], "Reshape your data"),
        (7, "rows by columns"),
        (pd.Series({"a": 1, "b": 2}), r"X\.to_dict\(\) if it is one row"),
        ("table.csv", "X is a path .*open_table"),
        (["ACGT", "ACGA"], r"with \[\[x\] for x in X\] if it is one column, or \[X\] if"),
        (np.zeros((0, 3)), "no rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "Two columns are named 'a'"),
        (pd.DataFrame({"a": [*range(30), "oops"]}), "Column 'a', row 30: 'oops' is not a number"),
        (pa.table({"a": [[1], [2]]}), "Column 'a': it holds list"),
        (pl.DataFrame({"a": [1]}).lazy(), "collect it first"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(X, message):
    with pytest.raises(cl.InputError, match=message):
        cl.Binarizer().fit(X)


def test_a_value_of_the_wrong_kind_names_its_place():
    binarizer = cl.Binarizer().fit(TABLE)
    wrong = TABLE.astype({"age": str})
    wrong.loc[70, "age"] = "old"
    with pytest.raises(cl.InputError, match=r"Column 'age', t\.csv, line 72: 'old' is not a number"):
        binarizer.transform(Pieces(wrong, [50]))
    with pytest.raises(cl.InputError, match="Column 'day': expected dates, but it holds numbers"):
        binarizer.transform(TABLE.assign(day=3))


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32, np.float64])
def test_a_few_rows_give_the_bits_that_they_give_among_many(dtype):
    rng = np.random.default_rng(0)
    X = (np.round(rng.normal(size=(400, 4)), 1) * (rng.random((400, 4)) < 0.6)).astype(dtype)
    X[:, 0] = X[:, 0] > 0
    frame = pl.DataFrame(X)
    holed = frame.with_columns(pl.when(pl.int_range(400) % 7 > 0).then(pl.col("column_1")))
    mixed = frame.with_columns(pl.col("column_2").cast(pl.Float64))
    for table in (sparse.csr_array(X), frame, holed, mixed):
        encoding = cl.Binarizer().fit(table).encoding_
        expected = encoding.transform(table).to_rows()[:30]
        assert np.array_equal(encoding.transform(table[:30]).to_rows(), expected)
    assert np.array_equal(encoding.transform(mixed[:30, ::-1]).to_rows(), expected)


def coded_table(rows, seed):
    """Numbers that stand for a flag, amounts, levels and two-level columns, with gaps in every other column."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.choice(5 if seed else size, rows) for size in (2, 2, 5, 4, 4, 2, 2, 2)]) * 1.0
    X[:, 2] += rng.choice([0, 0.1, 0.25], rows)
    X[:, 7] = X[:, 7] + (rng.random(rows) < 0.5) > 0
    X[:, 1::2][rng.random((rows, 4)) < 0.1] = np.nan
    X[:, 7] = X[:, 7] if seed else np.nan_to_num(X[:, 7], nan=1)
    return X


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 300])
@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f8", "i8", "i1", "u2", "?"])
def test_rows_of_an_array_give_the_bits_of_its_columns(rows, dtype):
    binarizer = cl.Binarizer(categorical=range(3, 8)).fit(coded_table(200, 0))
    assert {column.kind for column in binarizer.encoding_.columns} == {"flag", "number", "category", "binary"}
    X = coded_table(rows, 1)
    X = (X if "f" in dtype else np.nan_to_num(X)).astype(dtype)
    columns = pa.table({f"x{index}": column.astype(dtype.lstrip(">")) for index, column in enumerate(X.T)})
    assert np.array_equal(binarizer.pack(X).words, binarizer.pack(columns).words)


@pytest.mark.parametrize("kind", [*FRAMES, *ARRAYS])
def test_a_packer_of_some_bits_gives_those_bits(kind):
    X, convert = (TABLE, FRAMES[kind]) if kind in FRAMES else (NUMBERS, ARRAYS[kind])
    encoding = cl.Binarizer().fit(X).encoding_
    for wanted in ([], [0], np.arange(1, encoding.width, 5)):
        packer = encoding.packer_of(np.array(wanted, int))
        bits = cl.BitMatrix.stack([packer.pack(batch) for batch in batches(as_table(convert(X)))])
        assert np.array_equal(bits.words[wanted], encoding.transform(X).words[wanted])


def test_a_bad_value_is_refused_in_a_column_that_no_rule_tests():
    table = TABLE[["flag", "age", "day"]]
    tree = cl.TreeClassifier().fit(table, table["flag"].to_numpy())
    with pytest.raises(cl.InputError, match="'age', row 0: 'old' is not a number"):
        tree.predict(table.assign(age="old"))
    with pytest.raises(cl.InputError, match="expected dates"):
        tree.predict(table.assign(day=3))


def test_repeated_and_zero_entries_of_a_sparse_matrix_add_up():
    entries, columns = [1, 1, 0, 0.5, 0.5, 1, 1, 1, 1], [0, 0, 1, 2, 2, 3, 0, 1, 3]
    X = sparse.csr_array((np.tile(entries, 200), np.tile(columns, 200), np.cumsum([0, *[6, 3, 0] * 200])))
    binarizer, expected = cl.Binarizer().fit(X), cl.Binarizer().fit(X.toarray())
    assert binarizer.encoding_ == expected.encoding_
    assert np.array_equal(binarizer.transform(X), expected.transform(X.toarray()))
    assert X.nnz == 1800
