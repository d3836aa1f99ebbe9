import json
import random
from typing import Any

import msgspec
import numpy as np
import pytest
from naive_encode import mixed_table, mixed_target
from numpy.typing import NDArray

import cubelearn as cl
from cubelearn.arrays import Floats, Ints
from cubelearn.store import file
from cubelearn.store.arrays import decode_array, encode_array
from cubelearn.store.schema import ESTIMATORS
from cubelearn.tables.files import Reading

TABLE = mixed_table(150)
COST = mixed_target(TABLE)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "model.json"
    cl.TreeRegressor(n_jobs=1).fit(TABLE[["age", "job", "smoker"]], COST).save(path)
    return path.read_bytes()


def load(tmp_path, data):
    (tmp_path / "m.json").write_bytes(data)
    return cl.load(tmp_path / "m.json")


def resealed(document):
    return json.dumps(document | {"checksum": file.checksum(json.dumps(document["content"]).encode())}).encode()


@pytest.mark.parametrize("name", sorted(ESTIMATORS))
def test_a_loaded_estimator_is_the_saved_one(name, tmp_path):
    classifier = name.endswith("Classifier")
    estimator = getattr(cl, name)(
        random_state=np.int64(3), n_jobs=1, **{"class_weight": {0: 1.5}} if classifier else {}
    )
    y = np.digitize(COST, [0.5, 1.5]) if classifier else COST
    estimator.fit(TABLE, y)
    estimator.scores_, estimator.reading_ = estimator.evaluate(TABLE, y), Reading(";")
    estimator.save(tmp_path / "m.json")
    loaded, new = cl.load(tmp_path / "m.json"), mixed_table(50, seed=1)
    assert type(loaded) is type(estimator)
    assert loaded.get_params() == estimator.get_params()
    assert (loaded.scores_, loaded.reading_) == (estimator.scores_, estimator.reading_)
    assert str(loaded.model_) == str(estimator.model_)
    for method in ("predict", "predict_proba") if classifier else ("predict",):
        np.testing.assert_array_equal(getattr(loaded, method)(new), getattr(estimator, method)(new), strict=True)


@pytest.mark.parametrize(
    "array",
    [
        np.array([[0.1, np.nan], [-np.inf, 5e-324]]),
        np.float32([0.1, np.inf]),
        np.zeros((0, 3), np.int32),
        np.array([2**63 - 1, -1]),
        np.array([[2**64 - 1], [1]], np.uint64),
        np.arange(22).reshape(2, 11).T % 3 == 0,
    ],
)
def test_arrays_are_stored_exactly(array):
    stored = json.loads(msgspec.json.encode(array, enc_hook=encode_array))
    np.testing.assert_array_equal(decode_array(NDArray[Any], stored), array, strict=True)


@pytest.mark.parametrize(
    ("annotation", "dtype", "shape", "data"),
    [
        (Floats, "int64", [1], [1]),
        (Ints, "int8", [1], [300]),
        (Ints, "int8", [1], [0.5]),
        (Floats, "float64", [2], [1]),
    ],
)
def test_an_array_of_the_wrong_type_or_size_is_refused(annotation, dtype, shape, data):
    with pytest.raises((ValueError, msgspec.ValidationError)):
        decode_array(annotation, {"dtype": dtype, "shape": shape, "data": data})


def test_a_file_that_an_editor_has_laid_out_again_still_opens(saved, tmp_path):
    pretty = json.dumps(json.loads(saved), indent=2, sort_keys=True).replace(".0,", ",").replace("\n", "\r\n")
    assert np.array_equal(
        load(tmp_path, pretty.encode("utf-8-sig")).predict(TABLE), load(tmp_path, saved).predict(TABLE)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "is not a cubelearn model file"),
        (lambda data: b"a,b\n1,2\n", "is not a cubelearn model file"),
        (lambda data: b'{"a": 1}', "is not a cubelearn model file"),
        (lambda data: data[:300], "is damaged"),
        (lambda data: data.replace(b"admin", b"admit"), "content has changed"),
        (lambda data: b'{"format": "cubelearn model", "version": 99, "all": "new"}', "newer release.*version 99"),
        (lambda data: b'{"a":' + b"[" * 100_000, "deeper than the limit of 32"),
        (lambda data: b'{"a":[' + b"[]," * 5_000_000, "limit of 5,000,000 lists"),
        (lambda data: resealed(json.loads(data.replace(b"TreeRegressor", b"os.system"))), "no estimator named"),
        (lambda data: resealed(json.loads(data.replace(b'"tree"', b'"rule_sum"'))), r"damaged.*\$\.model\.type"),
        (lambda data: resealed(json.loads(data.replace(b'"fill":', b'"fill":9'))), "damaged.*inconsistent"),
    ],
)
def test_a_file_that_cannot_be_used_gets_one_clear_error(saved, tmp_path, change, message):
    with pytest.raises(cl.InputError, match=rf"m\.json .*{message}"):
        load(tmp_path, change(saved))


def test_no_changed_byte_gives_another_model(saved, tmp_path):
    rng, expected, refused = random.Random(0), load(tmp_path, saved).predict(TABLE), 0
    for _ in range(1000):
        at = rng.randrange(len(saved))
        try:
            estimator = load(
                tmp_path, saved[:at] + rng.choice([b"", b"7", b'"', b"\xff", b"e9", b"["]) + saved[at + 1 :]
            )
        except cl.InputError:
            refused += 1
        else:
            assert np.array_equal(estimator.predict(TABLE), expected)
    assert refused > 900


def test_a_model_past_the_size_limit_is_neither_written_nor_read(saved, tmp_path, monkeypatch):
    estimator = load(tmp_path, saved)
    monkeypatch.setattr(file, "MAX_BYTES", 100)
    with pytest.raises(cl.InputError, match=r"Cannot save.*larger than the limit"):
        estimator.save(tmp_path / "m.json")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [saved]
    with pytest.raises(cl.InputError, match="larger than the limit"):
        cl.load(tmp_path / "m.json")
