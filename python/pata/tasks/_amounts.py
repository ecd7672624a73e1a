"""Amounts, which are numbers with a unit, such as 150 °C or 0:05:00."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from pata import support  # Its durations load pandas.
from pata.support import InputError, Record, is_number, places_of

SHORT_FORMS = ("h:mm", "mm:ss")  # They say what 12:30 means.
CLOCKS = (*SHORT_FORMS, "h:mm:ss")  # As units, these count in seconds.
_SECONDS = {
    r"s|sec(ond)?s?|h:mm|mm:ss|h:mm:ss": 1,
    r"min(ute)?s?": 60,
    r"h|(hr|hour)s?": 3600,
    r"d|days?": 86_400,
    r"(wk|week)s?": 604_800,
}
_PREFIXES = dict(
    zip([*"fpnuμmcdkKMG", ""], (-15, -12, -9, -6, -6, -3, -2, -1, 3, 3, 6, 9, 0), strict=True)
)
_METRIC = re.compile(  # ML and Mg are rather slips for mL and mg.
    r"(?![MG][mgslLMAVHF]$)([pnuμmckKMG]??|d(?=[lLN])|f(?=mol|M))"
    r"([mgslLMAVWNJKFHSTUΩ]|IU|kat|lm|lx|cd|mol|Pa|(?<=[kKMG])pa|[Bb]ar|[Tt]orr|Hz"
    r"|[Oo]hms?|[AW]h|eV|Da|N[·.* -]?m|Pa[·.* ]?s)"
)
_ALIASES = {
    "l": ("L", Fraction(1)),
    "M": ("mol/L", Fraction(1)),
    "Wh": ("J", Fraction(3600)),
    "IU": ("U", Fraction(1)),
    **dict.fromkeys(["Pas", "Pa.s", "Pa*s", "Pa s"], ("Pa·s", Fraction(1))),
    **dict.fromkeys(["Nm", "N.m", "N*m", "N m", "N-m"], ("N·m", Fraction(1))),
    "pa": ("Pa", Fraction(1)),
    **dict.fromkeys(["Bar", "bar"], ("Pa", Fraction(10**5))),
    **dict.fromkeys(["Torr", "torr"], ("Pa", Fraction(101_325, 760))),
    **dict.fromkeys(["Ohm", "ohm", "Ohms", "ohms"], ("Ω", Fraction(1))),
}
_INCH, _POUND, _GRAVITY = Fraction("0.0254"), Fraction("453.59237"), Fraction("0.00980665")
_CUSTOMARY = {  # in lower case, each with the unit that it counts in
    r"in(ch(es)?)?": ("m", _INCH),
    r"thou|mils?": ("m", _INCH / 1000),
    r"å|[aå]ngstr[oö]ms?": ("m", Fraction(1, 10**10)),
    r"kå": ("m", Fraction(1, 10**7)),
    r"btu": ("J", Fraction("1055.05585262")),
    r"microns?": ("m", Fraction(1, 10**6)),
    r"ft|f(oo|ee)t": ("m", 12 * _INCH),
    r"yds?|yards?": ("m", 36 * _INCH),
    r"in2": ("m2", _INCH**2),
    r"ft2": ("m2", (12 * _INCH) ** 2),
    r"yd2": ("m2", (36 * _INCH) ** 2),
    r"in3|cu\.? ?in": ("L", 1000 * _INCH**3),
    r"ft3|cu\.? ?ft": ("L", 1000 * (12 * _INCH) ** 3),
    r"[µμu]in": ("m", _INCH / 10**6),
    r"psf": ("Pa", _POUND * _GRAVITY / (12 * _INCH) ** 2),
    r"cc": ("L", Fraction(1, 1000)),
    r"lbs?|pounds?": ("g", _POUND),
    r"oz|ounces?": ("g", _POUND / 16),
    r"ppm": ("ppb", Fraction(1000)),
    r"lpm": ("L/s", Fraction(1, 60)),
    r"hl": ("L", Fraction(100)),
    r"hpa": ("Pa", Fraction(100)),
    r"tonnes?": ("g", Fraction(10**6)),
    r"gf": ("N", _GRAVITY),
    r"mcg": ("g", Fraction(1, 10**6)),
    r"a-?hrs?": ("Ah", Fraction(1)),
    r"kgf|kp": ("N", 1000 * _GRAVITY),
    r"lbf": ("N", _POUND * _GRAVITY),
    r"lbf?[·.* -]?in|in[·.* -]?lb[fs]?": ("N·m", _POUND * _GRAVITY * _INCH),
    r"lbf?[·.* -]?ft|ft[·.* -]?lb[fs]?": ("N·m", 12 * _POUND * _GRAVITY * _INCH),
    r"ozf?[·.* -]?in|in[·.* -]?ozf?": ("N·m", _POUND / 16 * _GRAVITY * _INCH),
    r"n[·.* -]?cm": ("N·m", Fraction(1, 100)),
    r"kgf?[·.* -]cm": ("N·m", 10 * _GRAVITY),
    r"kgf[·.* -]?m": ("N·m", 1000 * _GRAVITY),
    r"psi": ("Pa", _POUND * _GRAVITY / _INCH**2),
    r"ksi": ("Pa", 1000 * _POUND * _GRAVITY / _INCH**2),
    r"atm": ("Pa", Fraction(101_325)),
    r"mmhg": ("Pa", Fraction("133.322387415")),
    r"mph": ("m/s", 63_360 * _INCH / 3600),
    r"kph": ("m/s", Fraction(1000, 3600)),
    r"(knot|kt)s?": ("m/s", Fraction(1852, 3600)),
    r"(° ?|o|deg(rees?)?\.? ?)c|celsius": ("c", Fraction(1)),
    r"(° ?|deg(rees?)?\.? ?)f|fahrenheit": ("f", Fraction(1)),
    r"°|deg(ree)?s?": ("°", Fraction(1)),
    r"rad(ians?)?": ("°", Fraction(180 / np.pi)),
    r"msecs?": ("s", Fraction(1, 1000)),
    r"cp": ("Pa·s", Fraction(1, 1000)),
}
_PREFIX_NAMES = {"nano": "n", "micro": "u", "milli": "m", "centi": "c", "kilo": "k", "mega": "M"}
_UNIT_NAMES = {"gram": "g", "metre": "m", "meter": "m", "litre": "L", "liter": "L", "newton": "N"}
_UNIT_NAMES |= {"pascal": "Pa", "volt": "V", "amp": "A", "watt": "W", "joule": "J", "second": "s"}
_UNIT_NAMES |= {"lumen": "lm", "lux": "lx"}
_SPELT_OUT = re.compile(f"({'|'.join(_PREFIX_NAMES)})?({'|'.join(_UNIT_NAMES)})s?")
_REFERRED_PRESSURE = re.compile(r"(?i)(m?bar|[km]pa|psi) ?([ag]|\([ag]\))")  # absolute or gauge
_OTHER = re.compile(
    rf"{_REFERRED_PRESSURE.pattern}|[cf]|rpm|[ns]lp?m|ppb|phr|dbm?"
    r"|(?:wt|vol|mol|at)\.?[ -]?%|% ?(?:rh|[wv]/[wv])|eq(?:uiv)?\.?"
    r"|hp|gal(?:lon)?s?|sccm|gpm|(?:month|year|layer|cycle)s?|pass(?:es)?"
)
_HARDNESS = re.compile(r"HR[A-K]|HR\d\d[NT]|H(V|K|BW?)( ?[\d.]+)?|Shore [AD]")
_AKIN = {"gal": "L", "gallon": "L", "gpm": "L/s", "sccm": "L/s", "ppb": "g/L", "hp": "W"}
_AKIN |= dict.fromkeys(["slpm", "slm", "nlpm", "nlm"], "L/s")
_AMOUNT = re.compile(r"([+\u2212-]?[\d.,]*\d(?:[eE][+-]?\d+)?)(\s*)([^\d\s.,:+-].{,11})")
_NEGATIVE_POWER = re.compile(r"(.+)[ ·.*]([^\W\d]+)[\u2212-]([123])")  # as in mA cm-2
_OHM_METRE = re.compile(r"(?:Ω|[Oo]hm)[·.* -]?([cm]?m)$")
_IN_TWO_UNITS = re.compile(r"(\d+) ?([a-z]+) ?(\d+(?:\.\d+)?) ?([a-z]+)")  # as in 1 lb 4 oz


class Amount(NamedTuple):
    number: str | float  # A text has the user's decimal mark.
    gap: str
    unit: str

    def beside(self, unit: str) -> "Amount":
        """Beside seconds, minutes or hours, m is minutes."""
        is_minutes = self.unit == "m" and 0 < (unit_ratio(unit, "h") or 0) <= 1
        return self._replace(unit="min") if is_minutes else self


class Dimension(NamedTuple):
    """A unit, as a multiple of another."""

    base: str
    size: Fraction


def amount_in(text: str, short_form: str = "") -> Amount | None:
    """Its unit need not be a known one. 12:30 is an amount only with one of `SHORT_FORMS`."""
    parts = _IN_TWO_UNITS.fullmatch(text)
    if (
        parts
        and not support.is_duration(text)
        and (ratio := unit_ratio(parts[2], parts[4]) or 0) > 1
    ):
        return Amount(float(int(parts[1]) * ratio + Fraction(parts[3])), " ", parts[4])
    match = _AMOUNT.fullmatch(text)
    if match and dimension(match[3]):
        return Amount(*match.groups())
    if not support.is_duration(text) or (support.is_short(text) and short_form not in SHORT_FORMS):
        return Amount(*match.groups()) if match else None
    if support.is_short(text) and "." in text:  # Only seconds have decimals.
        short_form = "mm:ss"
    ticks = support.read_durations(
        [text],
        lambda _, fault: InputError(f"{text!r} {fault}"),
        has_minutes_first=short_form == "mm:ss",
    )
    if ":" not in text:  # such as 1 h 30 min
        return Amount(float(ticks[0] / (60 * support.SECOND)), " ", "min")
    unit = short_form if short_form in SHORT_FORMS else "h:mm:ss"
    return Amount(float(ticks[0] / support.SECOND), "", unit)


def duration_as_text(value: Any) -> Any:
    """Anything else stays as it is."""
    if not isinstance(value, timedelta | np.timedelta64):
        return value
    return f"{np.timedelta64(value, 'us') / np.timedelta64(1, 's')} s"


@lru_cache(maxsize=4096)
def dimension(unit: str) -> Dimension | None:
    """None if it is not known."""
    unit = unicodedata.normalize("NFKC", unit).replace("^", "")
    unit = _OHM_METRE.sub(r"Ω·\1", re.sub(r"(?<=/)(□|square|sq\.)$", "sq", unit))
    if match := _NEGATIVE_POWER.fullmatch(unit):
        return dimension(f"{match[1]}/{match[2]}{match[3].strip('1')}")
    if _HARDNESS.fullmatch(unit):  # Its scales are of one kind, but do not convert.
        return Dimension(f"hardness/{unit.replace(' ', '')}", Fraction(1))
    for form, seconds in _SECONDS.items():
        if re.fullmatch(form, unit.casefold() if unit[1:] else unit):
            return Dimension("s", Fraction(seconds))
    if match := _SPELT_OUT.fullmatch(unit.casefold()):
        unit = _PREFIX_NAMES.get(match[1], "") + _UNIT_NAMES[match[2]]
    unit = {"kn": "knot", "oF": "°F"}.get(unit, unit)  # unlike kN, and the word of
    for form, own in _CUSTOMARY.items():
        if re.fullmatch(form, unit.casefold()):
            return Dimension(*own)
    if _OTHER.fullmatch(unit) and (unit[1:] or not unit.islower()):
        return Dimension(re.sub(r"[ .()-]|s$", "", unit.casefold()), Fraction(1))
    if match := _METRIC.fullmatch(unit):
        base, size = _ALIASES.get(match[2], (match[2], Fraction(1)))
        return Dimension(base, size * Fraction(10) ** _PREFIXES[match[1]])
    if match := re.fullmatch(r"([μmcdk]?)m([23])", unit):
        size = Fraction(10) ** (_PREFIXES[match[1]] * int(match[2]))
        return Dimension("m2", size) if match[2] == "2" else Dimension("L", 1000 * size)
    if "/" not in unit and len(parts := [*map(dimension, unit.split("·") * ("·" in unit))]) == 2:
        a, b = parts
        return a and b and Dimension(f"{a.base}·{b.base}", a.size * b.size)
    upper, slash, lower = unit.rpartition("/")
    if slash and lower.isalnum() and (top := dimension(upper)):
        bottom = dimension(lower) or Dimension(lower, Fraction(1))  # such as rev or well
        return Dimension(f"{top.base}/{bottom.base}".replace("N/m2", "Pa"), top.size / bottom.size)
    return None


def unit_ratio(unit: str, to: str) -> Fraction | None:
    """None if the one cannot be converted to the other."""
    own, other = dimension(unit), dimension(to)
    return own.size / other.size if own and other and own.base == other.base else None


def may_be_akin(unit: str, other: str) -> bool:
    """Whether two units may measure one thing, as mg/L and ppm do. An unknown one may."""
    found = (
        own and _REFERRED_PRESSURE.sub("Pa", own.base) for own in map(dimension, (unit, other))
    )
    bases = [own and _AKIN.get(own, own) for own in found]
    return None in bases or bases[0] == bases[1]


def typed_value(number: str | float, text: str) -> float:
    """Of the number of an amount that is typed outside a sheet, where the mark is a point."""
    if isinstance(number, str) and re.fullmatch(r".*,.*|.*\..*\..*|-?[1-9]\d{,2}\.\d\d0", number):
        raise InputError(
            f"{text!r} is ambiguous; write it with a decimal point, and without groups of "
            "thousands or zeros at the end"
        )
    return float(str(number).replace("\u2212", "-"))


def converted(number: float, ratio: Fraction) -> float:
    """Without rounding, so that 1.1 h is just 66 min."""
    return float(Fraction(repr(float(number))) * ratio)


@dataclass(frozen=True)
class Notation:
    """The unit that a parameter counts in, and how its sheets write it."""

    unit: str
    gap: str
    is_evident: bool  # Every amount so far had that unit, so a bare number has it too.
    is_stated: bool = False  # by the sheet, for its bare numbers
    spans_days: bool = False  # so that 3m may be months

    @property
    def counts_in(self) -> str:
        return "s" if self.unit in CLOCKS else self.unit

    def write(self, value: float) -> str:
        if self.unit not in CLOCKS:
            return f"{value:.10g}{self.gap}{self.unit}"
        ticks = np.array([round(float(f"{value:.10g}") * support.SECOND)])
        return support.write_durations(ticks, has_minutes_first=self.unit == "mm:ss")[0]

    def parts(self, text: str, short_form: str = "") -> tuple[str | float, Fraction]:
        """An amount's number, and the factor to this unit."""
        own = amount_in(text, short_form or self.unit)
        if own is None and support.is_short(text) and unit_ratio(self.unit, "s"):
            raise InputError(f"{text!r} may be hours or minutes; write it in full, as in 0:12:30")
        if own and own.unit == "m" and self.spans_days:
            raise InputError(f"{text!r} {support.MINUTES_OR_MONTHS}")
        own = own and own.beside(self.unit)
        if own is None or (ratio := unit_ratio(own.unit, self.unit)) is None:
            unit = "a unit of time" if self.unit in CLOCKS else self.unit
            raise InputError(f"{text!r} is not in {unit}, as the other values are; convert it")
        return own.number, ratio

    def value(self, text: str) -> float:
        number, ratio = self.parts(text)
        return converted(typed_value(number, text), ratio)

    def among(self, ratios: Iterable[Fraction]) -> "Notation":
        """Once it has met amounts with those factors to its unit."""
        are_alike = all(own == 1 for own in ratios)
        return replace(self, is_evident=self.is_stated or (self.is_evident and are_alike))

    def require_evident(self, number: float) -> None:
        if number and not self.is_evident:
            example = f"{number:g} {'min' if self.unit in CLOCKS else self.unit}"
            raise InputError(
                f"{number:g} needs its unit, since the other values leave that open; write the one "
                f"that you mean after the number, as in {example}"
            )


class Notations:
    """Those of a study's parameters whose cells carry a unit. The record is stored."""

    def __init__(self, record: Record) -> None:
        self._record = record

    @classmethod
    def of_study(cls, changes: Record) -> Self:
        return cls(changes.get("columns", {}).get("units", {}).get("notations", {}))

    def __bool__(self) -> bool:
        return bool(self._record)

    def __setitem__(self, name: str, notation: Notation) -> None:
        self._record[name] = asdict(notation)

    def get(self, name: Any) -> Notation | None:
        return Notation(**own) if (own := self._record.get(name)) else None

    def title(self, name: str) -> str:
        return f"{name} ({own.counts_in})" if (own := self.get(name)) else name

    def written(self, row: Mapping[str, Any]) -> Record:
        return {
            name: own.write(value) if (own := self.get(name)) and is_number(value) else value
            for name, value in row.items()
        }

    def numbers(self, config: Any) -> Any:
        """The inverse of `written`. What is no configuration is left for its own check."""
        if not (self and hasattr(config, "items")):
            return config
        found = dict(config.items())
        keys = [
            key for key, value in found.items() if isinstance(key, str) and isinstance(value, str)
        ]
        for name in self._record:
            for key in [name] if name in found else (keys[p] for p in places_of(name, keys)):
                if key in keys and (own := self.get(name)):
                    found[key] = own.value(found[key])
        return found
