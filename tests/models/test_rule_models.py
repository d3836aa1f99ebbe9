"""Lists, trees and rule sums as values: what they predict, print and export."""

import sqlite3
from itertools import product

import naive_rules as naive
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import asdict

import cubelearn as cl
from cubelearn.models.conjunctions import Literal
from cubelearn.models.links import Identity, Logit, Probability, Softmax
from cubelearn.models.rule_list import RuleList
from cubelearn.models.rule_sum import RuleSum
from cubelearn.models.tree import Tree
from cubelearn.tables import Column, Encoding, Target

CUBE = np.array(list(product([0, 1], repeat=4)))
LIST = RuleList.of(4, [({0: 1, 2: 0}, 0.9), ({1: 1}, 0.2)], 0.5)
TREE = Tree.of(4, (0, 0.1, (2, 0.3, 0.8)))
SUM = RuleSum.of(4, [({0: 1, 2: 0}, 0.6), ({1: 1}, 0.3)], 0.05)
TARGETS = [Target("y"), Target("y", (False, True)), Target("y", ("a'b", 'c"d', "e f"))]


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (LIST, lambda a, b, c, _: 0.9 if a and not c else 0.2 if b else 0.5),
        (TREE, lambda a, _, c, __: (0.8 if c else 0.3) if a else 0.1),
        (SUM, lambda a, b, c, _: 0.05 + 0.6 * (a and not c) + 0.3 * b),
    ],
)
def test_a_model_written_by_hand_and_its_spectrum_give_its_probabilities(model, truth):
    expected = [truth(*row) for row in CUBE]
    np.testing.assert_allclose(model.probability(CUBE), expected)
    np.testing.assert_allclose(model.to_spectrum()(CUBE), expected)


def test_models_print_their_rules():
    assert str(LIST).splitlines() == [
        "Rule list for y: 2 rules, 3 conditions",
        " P(1)  rule",
        "0.900  if x0 and not x2",
        "0.200  else if x1",
        "0.500  else",
    ]
    assert str(TREE).splitlines()[2:] == ["       ├─ x0", "0.800  │  ├─ x2", "0.300  │  └─ not x2", "0.100  └─ not x0"]
    assert str(SUM).splitlines()[2:] == ["+0.050  always", "+0.600  x0 and not x2", "+0.300  x1"]
    assert [model.summary(1).splitlines()[-1] for model in (LIST, TREE, SUM)] == [
        "… and 1 more",
        "… and 2 more",
        "… and 1 more",
    ]


def test_only_the_first_rule_of_a_list_fires_and_all_of_a_sum():
    bits = cl.BitMatrix.from_rows([[1, 1, 0, 0], [0, 0, 0, 0]])
    assert LIST.fired(bits) == [["x0 and not x2"], ["otherwise"]]
    assert SUM.fired(bits) == [["x0 and not x2", "x1"], []]


@pytest.mark.parametrize("model", [LIST, SUM])
def test_a_set_of_levels_is_one_condition_with_an_exact_spectrum(model):
    encoding = Encoding((Column("job", "category", ("a", "b", "c")), Column("rich")))
    rules = ((Literal((0, 2)), Literal((3,))), (Literal((1, 2), False),))
    model = type(model)(**asdict(model) | {"encoding": encoding, "rules": rules})
    assert (model.texts[:2], model.n_conditions) == (("job in {a, c} and rich", "job not in {b, c}"), 3)
    np.testing.assert_allclose(model.to_spectrum()(CUBE), model.probability(CUBE))


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (LIST, {"rules": ((Literal((4,)),), (Literal((0,)),))}),
        (LIST, {"rules": ((Literal((0, 1)),), (Literal((0,)),))}),
        (LIST, {"values": LIST.values[:2]}),
        (LIST, {"values": 2 * LIST.values}),
        (TREE, {"nodes": TREE.nodes[:-1]}),
        (TREE, {"nodes": (*TREE.nodes, None)}),
        (SUM, {"link": Identity()}),
        (SUM, {"values": SUM.values * np.nan}),
    ],
)
def test_an_inconsistent_model_is_refused(model, change):
    with pytest.raises(cl.InputError):
        type(model)(**asdict(model) | change)


@pytest.fixture(scope="module")
def awkward():
    """An encoding of every kind of column, and rows with gaps and levels that it has not seen."""
    rng = np.random.default_rng(0)
    X = naive.awkward_table(rng, 600)
    encoding = cl.TreeRegressor(0, max_thresholds=4).fit(X, rng.random(600)).model_.encoding
    assert {column.kind for column in encoding.columns} == {
        "number",
        "category",
        "binary",
        "flag",
        "date",
        "ordinal",
        "mutation",
    }
    new = naive.awkward_table(rng, 200).astype({"hours": float, "size": object, "flag": object})
    for name in new:
        new.loc[rng.random(200) < 0.1, name] = None
    for name, value in product(("job's kind", "colour", "smokes", "owner", "size"), ("unseen", " ")):
        new.loc[rng.random(200) < 0.08, name] = value
    return encoding, new


def random_rules(rng, encoding, count):
    def literal():
        column = rng.integers(len(encoding.columns))
        bits = np.flatnonzero(encoding.bit_columns == column)
        return Literal(tuple(np.unique(rng.choice(bits, rng.integers(1, 3))).tolist()), bool(rng.integers(2)))

    return tuple(tuple(literal() for _ in range(rng.integers(1, 4))) for _ in range(count))


def random_models(rng, encoding):
    for target in TARGETS:
        classes, shared = len(target.classes or [0]), {"encoding": encoding, "target": target}
        values = rng.dirichlet(np.ones(classes), 5) if target.classes else rng.normal(size=(5, 1))
        yield RuleList(rules=random_rules(rng, encoding, 4), values=values, **shared)
        yield RuleList(rules=(), values=values[:1], **shared)
        a, b, c, d = (rule[0] for rule in random_rules(rng, encoding, 4))
        yield Tree(nodes=(a, b, None, None, c, None, d, None, None), values=values, **shared)
        for link, count in product([[Identity()], [Logit(), Probability(0.01)], [Softmax()]][classes - 1], (0, 80)):
            weights = rng.normal(0, 0.1, (count + 1, 3 if classes == 3 else 1))
            yield RuleSum(rules=random_rules(rng, encoding, count), values=weights, link=link, **shared)


def test_rules_fire_exactly_where_their_conditions_hold(awkward):
    encoding, X = awkward
    bits = encoding.transform(X)
    for model in random_models(np.random.default_rng(1), encoding):
        holds = np.array([naive.holds(conjunction, bits.to_rows()) for conjunction in model.conjunctions]).T
        expected = holds if model.additive else holds & (holds.cumsum(axis=1) == 1)
        np.testing.assert_array_equal(model.firing(bits).to_rows(), expected)


def test_sqlite_predicts_what_the_model_does(awkward):
    encoding, X = awkward
    database = sqlite3.connect(":memory:")
    X.assign(s0=range(len(X))).to_sql('my "data"', database, index=False)
    for model in random_models(np.random.default_rng(2), encoding):
        result = pd.read_sql(model.to_sql('my "data"', keep=["s0"]), database)
        expected, classes = model.predict(encoding.transform(X)), model.target.classes
        assert result["s0"].tolist() == list(range(len(X)))
        np.testing.assert_allclose(
            result[[f"p_{own}" for own in classes] if classes else "prediction"], expected, atol=1e-12
        )
        if classes:
            assert result["prediction"].tolist() == [classes[code] for code in expected.argmax(axis=1)]
    database.close()


def test_the_python_function_predicts_what_the_model_does(awkward):
    encoding, X = awkward
    for model in random_models(np.random.default_rng(3), encoding):
        scope, classes = {}, model.target.classes
        exec(model.to_python("score"), scope)
        results = [scope["score"](row) for row in X.to_dict("records")]
        found = [[result[label] for label in classes] for result in results] if classes else results
        np.testing.assert_allclose(found, model.predict(encoding.transform(X)), atol=1e-12)


def test_a_function_name_must_be_one():
    with pytest.raises(cl.InputError, match="name of a Python function"):
        LIST.to_python("f(): pass #")


def test_a_branch_admits_missing_values_only_if_they_can_reach_it():
    age = Column("age", "number", thresholds=(20, 40, 60), values=(70,), missing=True)
    nodes = (Literal((1,)), Literal((2,)), None, None, Literal((0,)), None, None)
    tree = Tree(encoding=Encoding((age,)), target=Target("y"), nodes=nodes, values=np.zeros((4, 1)))
    assert [line.partition("─ ")[2] for line in str(tree).splitlines()[2:]] == [
        *("age > 40", "age > 60", "age ≤ 60"),
        *("(age ≤ 40 or missing)", "age > 20", "(age ≤ 20 or missing)"),
    ]
