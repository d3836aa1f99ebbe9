import numpy as np
from naive_encode import mixed_table, mixed_target

from cubelearn.tables.copies import copies_of_target
from cubelearn.tables.ingest import survey
from cubelearn.tables.notes import Notes

TABLE = mixed_table(400)
COST = np.exp(mixed_target(TABLE))


def copies(table, y):
    found = survey(table, y)
    encoding, target = found.encoding(16), found.target(found.task)
    return copies_of_target(found.sample(encoding, target), encoding, target)


def test_a_column_that_all_but_copies_the_target_is_found():
    assert copies(TABLE, COST) == ()
    assert copies(TABLE.assign(rebate=-np.log(COST).round(1)), COST) == ("rebate",)
    band = np.array(["low", "mid", "high"])[np.digitize(COST, [1.5, 4])]
    assert copies(TABLE.assign(code=np.where(np.arange(400) % 100, band, "?")), band) == ("code",)


def test_many_levels_alone_do_not_make_a_copy():
    assert copies(TABLE[:30].assign(town=[f"t{min(row, 25)}" for row in range(30)]), COST[:30]) == ()


def test_notes_say_what_was_read():
    found = survey(TABLE.assign(lab="north"), COST)
    notes = Notes(400, 2, found.encoding(2), found.target("regression"), ("age",))
    assert notes.lines() == [
        "Using 400 rows and 8 columns, as 36 bits.",
        "  yes/no: flag",
        "  number: age, income",
        "  category: job",
        "  two-valued: smoker",
        "  ordered category: size",
        "  date: day",
        "  sequences of 5 sites: dna",
        "Left out (constant): lab",
        "Left out 2 rows with no target (no value for cost).",
        "Warning: age all but copies the target cost. Leave out any column that will not be known when predicting.",
    ]
