"""The numbers of a cleaned text, each with the words around it. Which of those are units is up to each column."""

import re
from bisect import bisect_left

import msgspec

from runtime._words import find_boundaries

_LETTER = r"[^\W\d_]"
# Only proper fractions in lowest terms: "20/40 GB" is two numbers.
_FRACTION = r"1/2|[12]/3|[13]/4|[1-4]/5|[15]/6|[1357]/8|[1379]/10|(?:1[135]|[13579])/16|[1-5]?[13579]/(?:32|64)"
_QUANTITY = re.compile(
    rf"""(?=[\d.])
    ( (?<!/) (?:(\d{{1,4}})[ -])? ({_FRACTION}) (?![.,/]?\d) | \d++(?:[.,]\d+)*+ | (?<![\w.])\.\d+ )
    (?= [ /-]? (?![xX]\ ?\.?\d)
        ( ''|["'%] | °[CF]?(?!{_LETTER}) | (?i:fl\.?\ ?oz) | [千毫厘公英]?[\u4e00-\u9fff] | [cm]?m[23]\b
        | (?<=\d){_LETTER}+?(?=[xX]\ ?\d) | {_LETTER}++(?:/[sh]\b)?(?!\d) )
        (?:\.?\ ?\(?({_LETTER}+))?
    )?""",
    re.VERBOSE,
)
_WORD_BEFORE = re.compile(rf"[ :.=-]{{0,3}}(\d?{_LETTER}{{1,20}})")
"""Matched on the reversed text, because a pattern cannot search backwards."""
_JOINER = re.compile(rf"\.? ?(?:\(?{_LETTER}\)? ?)??([xX*х]) ?| ?([-/]) ?")
_GROUPED = {
    ",": re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?"),
    ".": re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"),
}
_SPACED = re.compile(r"(?<![\w.,/-])[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d+)?")
_LONGEST_NUMBER = 15


class Quantity(msgspec.Struct, gc=False):
    start: int
    number_end: int
    end: int
    """After the unit, if the number has one of its own."""
    number: float
    comma_number: float
    """The number where the comma is the decimal mark. It differs only for such as "1,100" and "1.100"."""
    unit: str
    """The word or sign after the number, or after the last number of its run, in lower case."""
    after: str
    """The word after the unit."""
    before: str
    """The word before the number."""
    before_start: int
    place: str = ""
    """Its place in a run: "x 2/3" is the second number of "4 x 5 x 6 cm"."""


def find_quantities(text: str, boundaries: bytes | None = None) -> list[Quantity]:
    """The quantities of a document's text, in order. "1 100" may be one number or two, so it gives all three."""
    found: list[Quantity] = []
    backwards, size = text[::-1], len(text)
    for match in _QUANTITY.finditer(text):
        written, whole, fraction, unit, after = match.groups("")
        start, number_end = match.span()
        if fraction:
            numerator, denominator = fraction.split("/")
            number = comma_number = int(whole or 0) + int(numerator) / int(denominator)
        elif readings := _read_number(written):
            number, comma_number = readings
        else:
            continue
        end = match.end(4) if unit else number_end
        if text[end : end + 1].isalpha() and not (boundaries := boundaries or find_boundaries(text))[end]:
            end = number_end  # The unit of "4inx6in" ends inside a word.
        word = _WORD_BEFORE.match(backwards, size - start)
        before, before_start = (word[1][::-1].lower(), size - word.end()) if word else ("", start)
        unit, after = unit.lower(), after.lower()
        found.append(Quantity(start, number_end, end, number, comma_number, unit, after, before, before_start))
    if len(found) > 1:
        _mark_runs(text, found)
        found = _join_spaced(text, found)
    # "007" is a code, and the "000" of "10 000" is no number by itself.
    return [each for each in found if text[each.start] != "0" or not text[each.start + 1 : each.start + 2].isdecimal()]


def _read_number(written: str) -> tuple[float, float] | None:
    """The number with a decimal point, and with a decimal comma."""
    if len(written) > _LONGEST_NUMBER:
        return None
    if written.isdecimal():
        return (number := float(written)), number
    decimal = float(written.replace(",", ".")) if written.count(",") + written.count(".") == 1 else None
    if _GROUPED[","].fullmatch(written):
        number = float(written.replace(",", ""))
        return number, decimal or number
    if _GROUPED["."].fullmatch(written):
        number = float(written.replace(".", "").replace(",", "."))
        return decimal or number, number
    return None if decimal is None else (decimal, decimal)


def _mark_runs(text: str, quantities: list[Quantity]) -> None:
    """Number the members of "4 x 5 x 6 cm", "2x8GB" and "10-12 kg", and give them the unit that stands at the end."""
    first, sign = 0, ""
    for index, last in enumerate(quantities, 1):
        joiner = None
        if index < len(quantities) and quantities[index].start - last.end < 8:
            joiner = _JOINER.fullmatch(text, last.end, quantities[index].start)
        # The "4" of "DDR4-3200" belongs to a name.
        if joiner and (joiner[1] or not text[last.start - 1 : last.start].isalpha()):
            sign = joiner[2] or "x"
            continue
        if index - first > 1:
            for place, member in enumerate(quantities[first:index], 1):
                member.place = f"{sign} {place}/{index - first}"
                member.unit = member.unit or last.unit
        first = index


def _join_spaced(text: str, quantities: list[Quantity]) -> list[Quantity]:
    joined, starts = [], [each.start for each in quantities]
    for match in _SPACED.finditer(text):
        parts = quantities[bisect_left(starts, match.start()) : bisect_left(starts, match.end())]
        if len(parts) > 1 and parts[-1].number_end == match.end():
            first, number = parts[0], float(match[0].replace(" ", "").replace(",", "."))
            start = {"start": first.start, "before": first.before, "before_start": first.before_start}
            joined.append(msgspec.structs.replace(parts[-1], **start, number=number, comma_number=number, place=" "))
    return sorted(quantities + joined, key=lambda each: each.start) if joined else quantities
