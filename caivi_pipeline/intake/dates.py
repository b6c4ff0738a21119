"""Dates and times as people and spreadsheets write them. The order of day and month is never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import polars as pl

from caivi_pipeline.intake.faults import Finding
from caivi_pipeline.intake.rules import Parsed, Rule
from caivi_pipeline.intake.sheet import Sheet

Days = dict[str, date | None]

_TIME = pl.Datetime("us")
_FIRST_YEAR = 1990
_AHEAD_OF_UTC = timedelta(days=1)  # a time with no offset may be local, anywhere
_NO_VALUE = "[not completed]"  # REDCap's time for a survey that was left unfinished
# Hours from UTC. Google Forms writes these, and where one has two meanings it means North America's.
_ZONES = {"NST": -3.5, "NDT": -2.5, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7}
_ZONES |= {"MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "WET": 0, "WEST": 1, "BST": 1}
_ZONES |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10}
_ZONES |= {"AEDT": 11, "NZST": 12, "NZDT": 13, "Z": 0, "UTC": 0, "GMT": 0}
_ZONE_MINUTES = {zone: round(60 * hours) for zone, hours in _ZONES.items()}

_ISO = ("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f%#z")
_CLOCK = r"(?i)(?:T|,?\s+(?:at\s+)?)(\d{1,2}:\d\d.*|\d{1,2}\s*[ap]m)$"
_CLOCK_PARTS = (
    r"(?i)^(?<hour>\d{1,2})(?::(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:[.,]\d+)?))?)?\s*(?:(?<half>[ap])\.?m\.?)?"
    rf"\s*(?<zone>{'|'.join(_ZONES)})?\s*(?:(?<sign>[+-])(?<zone_hours>[01]?\d):?(?<zone_minutes>[0-5]\d)?)?$"
)
_YEAR_FIRST: tuple[str, ...] = ("%Y %m %d", "%Y%m%d", "%Y %b %d", "%Y %B %d")
_NAMED_MONTH = tuple(f"{order} {year}" for year in ("%Y", "%y") for order in ("%d %b", "%d %B", "%b %d", "%B %d"))
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_NOISE = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b")


def parse_time(sheet: Sheet, name: str) -> Parsed:
    """A time in UTC, without a zone. One that cannot be read is parsed to a year that the rule refuses."""
    cells, date_format = sheet[name], sheet.layout.source.date_format
    if name not in sheet.columns:
        return Parsed(pl.Series(name, dtype=_TIME).clear(len(sheet.row_numbers)))
    texts = cells.texts.replace(_NO_VALUE, None)
    times = pl.repeat(None, len(texts), dtype=_TIME, eager=True)
    for form in (date_format, *_ISO) if date_format else _ISO:
        left = (times.is_null() & texts.is_not_null()).arg_true()
        if left.is_empty():
            break
        if form == date_format or _in_format(texts.gather(left.head(1)), form)[0]:  # a form that fails is slow to fail
            times.scatter(left, _in_format(texts.gather(left), form))
    if (times.is_null() & texts.is_not_null()).any():
        times = times.fill_null(_as_people_write(texts.set(times.is_not_null(), None), sheet, name))
    cause = "is not a date. Write it as 2026-03-31, or give the file's own form as date_format in a [[source]]"
    latest = datetime.now(UTC).replace(tzinfo=None) + _AHEAD_OF_UTC
    is_a_date = Rule(pl.col(name) >= pl.datetime(_FIRST_YEAR, 1, 1), cause)
    return Parsed(cells.spread(times).alias(name), (is_a_date, Rule(pl.col(name) <= latest, "is in the future")))


def _in_format(texts: pl.Series, form: str) -> pl.Series:
    times = texts.str.to_datetime(form, time_unit="us", strict=False, cache=False).dt.replace_time_zone(None)
    return times.set(times.dt.year() < _FIRST_YEAR, None)  # polars takes the 03 of 03-04-26 for a year


def _as_people_write(texts: pl.Series, sheet: Sheet, name: str) -> pl.Series:
    """There are few distinct days, which are parsed one by one, and there may be many clock times."""
    days = texts.str.replace(_CLOCK, "")
    is_number = texts.str.contains(r"^(\d{5}|\d{10}|\d{13})([.,]\d+)?$")
    readings = _read_days(days.set(is_number.fill_null(False), None), sheet, name)
    parts = pl.DataFrame({
        "day": days.replace_strict(readings, default=None, return_dtype=pl.Date).cast(_TIME),
        "clock": texts.str.extract(_CLOCK),
        "is_filled": texts.is_not_null(),
        "number": texts.set(~is_number.fill_null(False), None).str.replace(",", ".").cast(pl.Float64, strict=False),
    })  # fmt: skip
    since_midnight = pl.when(pl.col("clock").is_null()).then(timedelta()).otherwise(_clock(pl.col("clock")))
    from_number = _number(pl.col("number"), sheet.table.day_zero)
    unreadable = pl.when("is_filled").then(pl.datetime(1, 1, 1))
    return parts.select(pl.coalesce(pl.col("day") + since_midnight, from_number, unreadable)).to_series()


def _clock(text: pl.Expr) -> pl.Expr:
    parts = text.str.extract_groups(_CLOCK_PARTS).struct

    def number(name: str) -> pl.Expr:
        return parts.field(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    hour, half = parts.field("hour").cast(pl.Int32, strict=False), parts.field("half").str.to_lowercase()
    hour = pl.when(half.is_null() & (hour < 24)).then(hour).when(hour <= 12).then(hour % 12 + 12 * (half == "p"))
    sign = pl.when(parts.field("sign") == "-").then(-1).otherwise(1)
    named_zone = parts.field("zone").str.to_uppercase().replace_strict(_ZONE_MINUTES, default=0)
    zone = named_zone + sign * (60 * number("zone_hours") + number("zone_minutes"))
    seconds = 60 * (60 * hour + number("minute") - zone) + number("second")
    return pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))


def _number(number: pl.Expr, day_zero: date) -> pl.Expr:
    """A spreadsheet's count of days, or Unix time in seconds or milliseconds. Their ranges do not overlap."""
    days_to_1970 = (date(1970, 1, 1) - day_zero).days
    from_days = ((number - days_to_1970) * 86_400).round()
    seconds = pl.when(number < 1e5).then(from_days).when(number < 1e10).then(number).otherwise(number / 1000)
    return (seconds * 1e6).round().cast(pl.Int64).cast(_TIME)


def _read_days(days: pl.Series, sheet: Sheet, name: str) -> Days:
    """Each text's day, in the one order of day and month that the column allows."""
    texts = days.drop_nulls().unique().to_list()
    order = " ".join(
        re.findall("%[dmy]", (sheet.layout.source.date_format or "").replace("%Y", "%y").replace("%-", "%"))
    )
    if order.count("%") == 3:
        return {text: _day(text, (order.replace("%y", "%Y"), order)) for text in texts}
    day_first = {text: _day(text, _DAY_FIRST) for text in texts}
    month_first = {text: _day(text, _MONTH_FIRST) for text in texts}
    if len(sheet.file_names) > 1:  # no file may lean on another's dates
        for own in sheet.by_file(sheet[name].spread(days)):
            _choose_order(own, day_first, month_first, sheet, name)
    return _choose_order(texts, day_first, month_first, sheet, name)


def _choose_order(texts: list[str], day_first: Days, month_first: Days, sheet: Sheet, name: str) -> Days:
    needs_day_first = any(day_first[text] and not month_first[text] for text in texts)
    needs_month_first = any(month_first[text] and not day_first[text] for text in texts)
    if needs_day_first != needs_month_first or all(day_first[text] == month_first[text] for text in texts):
        days = {text: (day_first if needs_day_first else month_first)[text] for text in texts}
        if _year_may_be_first(days):
            cause = 'the year may be first. Say where it is with date_format, such as "%y-%m-%d", in a [[source]]'
            sheet.layout.faults.add(Finding(cause, column=name, text=min(texts)))
        return days
    problem = (
        "some dates put the day first and some the month" if needs_day_first else "the day or the month may be first"
    )
    cause = f'{problem}. Say which with date_format = "%d/%m/%Y" or "%m/%d/%Y" in a [[source]]'
    example = min(text for text in texts if day_first[text] != month_first[text])
    sheet.layout.faults.add(Finding(cause, column=name, text=example))
    return {text: day_first[text] or month_first[text] for text in texts}


def _year_may_be_first(days: Days) -> bool:
    """26-03-31 and 26-04-01 are more likely a day apart than thirty years."""
    short = {text: day for text, day in days.items() if day and re.fullmatch(r"\d\d\D\d\d\D\d\d", text)}
    year_first = [day for text in short if (day := _day(text, ("%y %m %d",)))]
    if not short or len(year_first) < len(short):
        return False
    return max(year_first) - min(year_first) + timedelta(days=366) < max(short.values()) - min(short.values())


def _day(text: str, numeric_forms: tuple[str, ...]) -> date | None:
    plain = " ".join(re.findall(r"\d+|[^\d\s,./-]+", _NOISE.sub("", text)))
    if not re.fullmatch(r"\w{1,9} \w{1,9} \d{1,4}|\d{8}", plain):
        return None
    year_last = numeric_forms if plain.replace(" ", "").isdigit() else _NAMED_MONTH
    for form in _YEAR_FIRST if plain[:4].isdigit() else year_last:
        with suppress(ValueError):
            return date.strptime(plain, form)
    return None
