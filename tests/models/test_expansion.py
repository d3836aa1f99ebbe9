import numpy as np
import pytest
from naive import cube, transform

from cubelearn import InputError
from cubelearn.models.expansion import Subcubes

N = 7


def random_case(seed, kind):
    """Rules that overlap, repeat a variable and contradict themselves, and their function on the whole cube."""
    rng = np.random.default_rng(seed)
    rules = [list(zip(rng.integers(0, N, k), rng.random(k) < 0.5, strict=True)) for k in rng.integers(1, 5, 6)]
    values = rng.normal(size=7)
    holds = [np.all([cube(N)[:, v] == value for v, value in rule], axis=0) for rule in rules]
    if kind == "list":
        return Subcubes.of_list(N, rules, values), np.select(holds, values[:-1], values[-1])
    return Subcubes.of_sum(N, rules, values[:-1], values[-1]), values[:-1] @ holds + values[-1]


@pytest.mark.parametrize("kind", ["list", "sum"])
@pytest.mark.parametrize("seed", range(8))
def test_equals_the_transform_and_leaves_out_at_most_the_tolerance(seed, kind):
    subcubes, values = random_case(seed, kind)
    expected = transform(values)
    assert subcubes.energy == pytest.approx(np.mean(values**2))
    assert {term: subcubes.coefficient(term) for term in expected} == pytest.approx(expected, abs=1e-12)
    for tolerance in (0, 1e-30, 1e-3, 0.05, np.inf):
        kept = dict(subcubes.to_spectrum(tolerance).items())
        assert kept == pytest.approx({term: expected[term] for term in kept}, abs=1e-12)
        left_out = sum(a**2 for term, a in expected.items() if term not in kept)
        assert left_out <= tolerance + 1e-20
        assert left_out + min((a**2 for a in kept.values()), default=np.inf) >= tolerance


def test_a_list_of_200_rules_gives_its_leading_terms_and_refuses_to_give_all():
    subcubes = Subcubes.of_list(200, [[(v, True)] for v in range(200)], np.arange(201) % 2)
    spectrum = subcubes.to_spectrum(1e-3)
    assert len(spectrum) <= 2**8
    assert subcubes.energy - spectrum.energy_by_degree().sum() <= 1e-3
    assert subcubes.coefficient(range(200)) == -(2.0**-200)
    with pytest.raises(InputError, match="larger tolerance"):
        subcubes.to_spectrum()


def test_the_zero_function_has_no_terms():
    assert len(Subcubes.of_partition(2, [[(0, False)], [(0, True)]], [0, 0]).to_spectrum()) == 0
