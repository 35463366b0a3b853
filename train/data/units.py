"""The units that shops use. Their sizes and English names come from pint."""

from dataclasses import dataclass
from functools import cache

import pint

# All of pint would read "gb" as gilberts and "mb" as millibarns, so only these count. After each name of pint's
# come the spellings that it lacks.
_FAMILIES = (
    "millimeter millimetre millimètres мм 毫米; centimeter centimetre centimètres centímetros cms zentimeter см 厘米;"
    "meter metre mètre mètres metro metros metri mtr м 米; kilometer kilometre км; foot feet '; yard yds;"
    "inch inches \" '' zoll pouce pouces po pulgada pulgadas pollici polegadas дюйм дюймов 英寸",
    "milligram мг; gram gm gms gr grs gramm gramme gramos grammi gramas г гр 克; ounce onzas; pound lbs libras;"
    "kilogram kgs kilo kilogramm kilogramme kilogramos кг 千克 公斤",
    "milliliter millilitre mililitros мл 毫升; centiliter; deciliter; liter litre litro litri lt ltr л 升;"
    "fluid_ounce oz ounce fl_oz fl._oz fl.oz; pint; quart; gallon",
    "kilobyte ko кб; megabyte mo мб; gigabyte go гб; terabyte to тб",
    "kilobit_per_second kbps kbit/s; megabit_per_second mbps mbit/s mb/s; gigabit_per_second gbps gbit/s gb/s",
    "hertz гц; kilohertz; megahertz мгц; gigahertz ггц",
    "watt вт; kilowatt квт; horsepower",
    "millivolt; volt в; kilovolt",
    "milliampere; ampere amp",
    "milliampere_hour; ampere_hour",
    "watt_hour; kilowatt_hour",
    "millisecond; second sec; minute mins; hour hr hrs; day; week; month; year yr yrs",
    "bar; psi; kilopascal",
)
_BYTES = "kilobyte"


@dataclass(frozen=True, slots=True, eq=False)
class Unit:
    name: str
    symbol: str
    size: float
    """In the base unit of its family."""
    spellings: frozenset[str]
    """In lower case."""


Family = tuple[Unit, ...]
"""Units that convert into each other."""


@cache
def families() -> tuple[Family, ...]:
    registry: pint.UnitRegistry[float] = pint.UnitRegistry()

    def unit(name: str, *others: str) -> Unit:
        parsed = registry.Unit(name if "_per_" not in name else name.replace("_per_", "/"))
        symbol, size = f"{parsed:~C}", float(registry.Quantity(1.0, parsed).to_base_units().magnitude)
        words = {word.replace("_", " ") for word in (name, *others)}
        plurals = {word + "s" for word in words if len(word) > 2 and word.isascii() and word[-1] != "s"}
        return Unit(name.replace("_", " "), symbol, size, frozenset({symbol.lower(), *words, *plurals}))

    found = [tuple(unit(*entry.split()) for entry in family.split(";")) for family in _FAMILIES]
    # Some shops count 1024 megabytes to the gigabyte.
    decimal = next(family for family in found if family[0].name == _BYTES)
    binary = tuple(Unit(each.name, each.symbol, 1024.0**power, each.spellings) for power, each in enumerate(decimal))
    return (*found, binary)


@cache
def _by_spelling() -> dict[str, list[tuple[Family, Unit]]]:
    table: dict[str, list[tuple[Family, Unit]]] = {}
    for family in families():
        for unit in family:
            for spelling in unit.spellings:
                table.setdefault(spelling, []).append((family, unit))
    return table


def readings(spelling: str) -> list[tuple[Family, Unit]]:
    """The units that a spelling may mean: "oz" is a weight or a volume."""
    return _by_spelling().get(spelling.strip(" -_.").lower(), [])


def spell_like(suffix: str, model: Unit, unit: Unit) -> str:
    """Spell a unit in the style in which a cell's suffix spells the model: " Megabytes" gives " Kilobytes"."""
    word = suffix.strip(" -_.")
    if not word.lower().startswith(model.name):
        return suffix.replace(word, unit.symbol.lower() if word.islower() else unit.symbol)
    name = unit.name
    if len(word) > len(model.name):
        name = {"inch": "inches", "foot": "feet"}.get(name, name + "s")
    return suffix.replace(word, name.upper() if word.isupper() else name.title() if word.istitle() else name)
