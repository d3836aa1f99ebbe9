"""Dates and times of day as people write them."""

import re
from datetime import UTC, datetime

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = {spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3], name[:4])}

_CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d{1,9})?))? ?(?P<half>[ap]m)?"
_REST = rf"(?:(?:t|,? ){_CLOCK} ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _NAME, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?", r"(?P<year>\d{4}|\d\d)"

_TIME = re.compile(_CLOCK, re.ASCII)
_EITHER_ORDER = re.compile(rf"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark){_YEAR}{_REST}", re.ASCII)
_ONE_ORDER = [
    re.compile(pattern + _REST, re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"{_WEEKDAY}{_DAY}[- /]{_NAME},?[- /]{_YEAR}",
        rf"{_WEEKDAY}{_NAME}[- ]{_DAY},?[- ]{_YEAR}",
    )
]


def read_date(text: str) -> tuple[float | None, float | None]:
    """Seconds since 1970 (UTC) if the day comes before the month, and if it comes after."""
    text = text.lower()
    if match := _EITHER_ORDER.fullmatch(text):
        day, month = int(match["day"]), int(match["month"])
        if match["mark"] != ".":
            return _moment(match, month, day), _moment(match, day, month)
        if len(match["year"]) == 4 or len(match["day"] + match["month"]) == 4:  # 1.2.10 is a version.
            return _moment(match, month, day), None
    for pattern in _ONE_ORDER:
        if match := pattern.fullmatch(text):
            month = int(match["month"]) if match["month"].isdigit() else _MONTH.get(match["month"], 0)
            moment = _moment(match, month, int(match["day"]))
            return moment, moment
    return None, None


def read_time(text: str) -> float | None:
    """Seconds since midnight."""
    match = _TIME.fullmatch(text.lower())
    return None if match is None else _seconds(match)


def _seconds(match: re.Match[str]) -> float | None:
    hour, minute = int(match["hour"] or 0), int(match["minute"] or 0)
    second = float((match["second"] or "0").replace(",", "."))
    if hour > (12 if match["half"] else 23) or minute > 59 or second >= 60:
        return None
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "pm")
    return hour * 3600 + minute * 60 + second


def _moment(match: re.Match[str], month: int, day: int) -> float | None:
    year = int(match["year"])
    if len(match["year"]) == 2:
        year += 2000 if year < 69 else 1900  # As POSIX has it.
    try:
        midnight = datetime(year, month, day, tzinfo=UTC).timestamp()
    except ValueError:
        return None
    seconds, zone = _seconds(match), (match["zone"] or "+00").replace(":", "")
    ahead = int(zone[0] + "1") * (3600 * int(zone[1:3]) + 60 * int(zone[3:] or 0))
    return None if seconds is None else midnight + seconds - ahead
