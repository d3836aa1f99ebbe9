"""Text cells and names: when two spellings are one thing, and when one means missing."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches

from cubelearn.tables.phrases import listed

# Both in lower case. The first mean missing in any column; the second only among numbers and dates.
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "#na", "<na>", "n.a.", "nan", "-nan", "null", "\\n", "-", "--", "."})
MISSING_NUMBER = MISSING | {
    "none",
    "nil",
    "nat",
    "missing",
    "unknown",
    "(null)",
    "(blank)",
    "---",
    "–",
    "—",
    "undefined",
}
MISSING_NUMBER |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"}
TRUTHS = {"true": 1.0, "false": 0.0}
ANSWERS = {"yes": 1.0, "no": 0.0}

_SHORT_WORDS = {"no": "yes", "on": "off", "ja": "nein", "up": "down"}  # A word, not a code, beside its opposite.
_DIPLOID = re.compile(r"(?:([a-z])\1 ?)+")
_JOINS = re.compile(r"[\s_]+|(?<=\w)-(?=[^\W\d])")


def clean(cell: str) -> str:
    """A cell without padding or left-over quotes, with single spaces and composed accents."""
    text = " ".join(cell.replace("\0", "").split())
    if len(text) > 2 and text[0] == text[-1] == "'" and text.count("'") == 2:
        text = text[1:-1].strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text.replace("\ufeff", ""))


def fold(text: str) -> str:
    """What is left of clean text without case, letter width and typographic punctuation."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("–", "-").replace("−", "-")


def level_key(level: str, folded_levels: Collection[str]) -> str:
    """What all spellings of a level share. Short codes and genotypes such as `Aa` and `AaBb` keep their case."""
    level = level[:-1] if level.endswith(".") and level[-2:-1].isalpha() else level
    key = fold(level)
    is_code = sum(map(str.isalpha, key)) <= 2 or _DIPLOID.fullmatch(key) or re.fullmatch(r"\w[/|]\w", key)
    if is_code and key != "wt" and _SHORT_WORDS.get(key) not in folded_levels:
        return unicodedata.normalize("NFKC", level)
    return key


def spelling_groups(counts: Mapping[str, int]) -> list[list[str]]:
    """The spellings of each level, the commonest first."""
    folded = {fold(level) for level in counts}
    groups = defaultdict(list)
    for level in sorted(counts, key=lambda level: (-counts[level], level)):
        groups[level_key(level, folded)].append(level)
    return list(groups.values())


def real_values(levels: Iterable[str]) -> frozenset[str]:
    """The spellings of missing that are values among these levels: `NA` beside `NN` or `EU`, `-` beside `+`."""
    shapes = {_shape(level) for level in levels if level.lower() not in MISSING and level.lower() not in _NOT_CODES}
    real = {word for word in ("NA", "Na", "NAN", "NULL") if _shape(word) in shapes}
    if "a" in shapes or "A" in shapes or "+" in shapes:
        real |= {"-", "."}
    if "AA" in shapes or "++" in shapes:
        real.add("--")
    return frozenset(real)


_NOT_CODES = frozenset({"yes", "no", "on", "off", "ok", "true", "low", "high"})


def _shape(level: str) -> str:
    return "".join("A" if c.isupper() else "a" if c.islower() else c for c in level[:5])


def name_key(name: str) -> str:
    """What `Blood Type`, `blood_type` and `bloodType` share."""
    return _JOINS.sub("", fold(clean(name)))


def match_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, int]:
    """The position of each wanted name that is there: as written or else, where no other could be meant, loosely."""
    exact = {name: index for index, name in enumerate(names)}
    wanted = list(dict.fromkeys(wanted))
    found = {name: exact[name] for name in wanted if name in exact}
    rest = [name for name in wanted if name not in found]
    if rest:
        loose = defaultdict(list)
        for index, name in enumerate(names):
            if name not in found:
                loose[name_key(name)].append(index)
        claims = Counter(map(name_key, rest))
        for name in rest:
            key = name_key(name)
            if len(loose[key]) == claims[key] == 1:
                found[name] = loose[key][0]
    return found


def name_hint(name: str, names: Sequence[str]) -> str:
    """What to tell a user who asked for a column that is not there."""
    close = [other for other in names if name_key(name) in map(name_key, other.split())] or get_close_matches(
        name, [other[:100] for other in names[:2000]]
    )
    return f"Did you mean {listed(close).replace(', ', ' or ')}?" if close else f"Its columns are {listed(names, 20)}."
