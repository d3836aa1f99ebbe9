"""Numbers as people write them."""

import re
import unicodedata
from math import inf

_CURRENCY = r"(?:US|R|A|C|NZ|HK)?\$|[€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|CHF|JPY) "
_NUMERAL = re.compile(
    rf"(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<late>[-+])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<power>[eE][-+]?[0-9]{1,4})?(?P<minus>-)?"
    rf" ?(?P<after>%|‰|{_CURRENCY}|°?[^\W\d_]{{1,8}}[23]?(?:/[^\W\d_]{{1,8}}[23]?)?|°)?"
)
_INFINITE = {"inf": inf, "infinity": inf, "∞": inf}


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}([{thousands}' ])[0-9]{{3}}(?:\1[0-9]{{3}})*"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    return re.compile(rf"(?:[0-9]*|{grouped}{lakhs})(?:[{decimal}][0-9]*)?")


_POINT, _COMMA = _grammar(".", ","), _grammar(",", ".")
_AS_POINT = str.maketrans("", "", ",' ")
_AS_COMMA = str.maketrans(",", ".", ".' ")


def read_number(text: str) -> tuple[float | None, float | None, str]:
    """The value of clean text if the decimal mark is a point, its value if that is a comma, and its unit."""
    if not text.isascii():
        if any(unicodedata.category(c) == "No" for c in text[:-1]) or text[-2:-1].isdigit() & (text[-1] in "¹²³⁴⁵⁶⁷⁸⁹"):
            return None, None, ""  # Normalising would turn 10² into 102.
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").replace("’", "'")
    if len(text) > 400:
        return None, None, ""
    if (bare := text.lower().removeprefix("+")).removeprefix("-") in _INFINITE:
        return _INFINITE.get(bare, -inf), _INFINITE.get(bare, -inf), ""
    bracketed = text.startswith("(") and text.endswith(")")
    match = _NUMERAL.fullmatch(text[1:-1] if bracketed else text)
    if match is None:
        return None, None, ""
    signs = [sign for sign in (*match.group("sign", "late", "minus"), bracketed and "-") if sign]
    if len(signs) > 1 or (match["before"] and match["after"]):
        return None, None, ""
    sign, digits, power = "".join(signs), match["digits"], match["power"] or ""
    point = float(sign + digits.translate(_AS_POINT) + power) if _POINT.fullmatch(digits) else None
    comma = float(sign + digits.translate(_AS_COMMA) + power) if _COMMA.fullmatch(digits) else None
    if power and point is not None and comma is not None:  # No one groups thousands before an exponent.
        point, comma = (None, comma) if "," in digits else (point, None if "." in digits else comma)
    return point, comma, (match["before"] or match["after"] or "").strip()
