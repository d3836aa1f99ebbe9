from cubelearn.tables.phrases import counted, first_few


def test_a_count_agrees_with_its_noun():
    assert [counted(count, "row") for count in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]
    assert [counted(count, "leaf", "leaves") for count in (1, 2)] == ["1 leaf", "2 leaves"]


def test_a_long_list_is_cut_and_the_rest_counted():
    assert first_few(["a", "b"], 2) == "a, b"
    assert first_few(["a"] * 1002, 2) == "a, a and 1,000 more"
