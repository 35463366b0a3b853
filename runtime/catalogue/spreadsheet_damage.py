"""Undoing what a spreadsheet does to a CSV file: 00123 becomes 123, a barcode 8.71235E+12, and 1/2 a date."""

import math
import re

_NUMERIC = re.compile(r"[+-]?[\d.,/-]*\d([eE][+-]?\d+)?")
_SAFE_NUMBER = re.compile(r"0|[1-9]\d{0,10}")
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+(\.\d+)?")
_LIKE_A_DATE = re.compile(r"\d{1,4}([-/.]\d{1,4}){1,2}")
_WITH_MONTH = re.compile(r"\d{1,2}[-. ]+[^\W\d]{3,4}\.?([- ]\d+)?|[^\W\d]{3,4}[-. ]+\d{2}")
_FULL_DATE = re.compile(r"\d{1,4}([-/.]\d{1,4}){2}")
_CONVERTED = re.compile(r"[\d\W]+([AP]M|E[+-]\d+)?|#[A-Z/0]+[!?]")


def is_fragile(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell)) and not _SAFE_NUMBER.fullmatch(cell)


def undamaged(cell: str, original: str) -> str:
    """The original, if the cell is what a spreadsheet makes of it. Any other change is the user's."""
    if cell.casefold() == original.casefold() and (cell in ("TRUE", "FALSE") or _WITH_MONTH.fullmatch(cell)):
        return original
    return original if _is_same_number(cell, original) or _is_same_date(cell, original) else cell


def may_be_converted(cell: str, original: str) -> bool:
    """Whether a spreadsheet may have read text as a date, a time or a number, in a way that cannot be checked."""
    is_text = not _NUMERIC.fullmatch(original) and any(map(str.isdigit, original))
    return is_text and bool(_WITH_MONTH.fullmatch(cell) or _CONVERTED.fullmatch(cell))


def _is_same_number(cell: str, original: str) -> bool:
    if _THOUSANDS.fullmatch(original) and cell == original.replace(",", ""):
        return True
    try:
        shown, true = (float(it.replace(",", ".")) for it in (cell, original))
    except ValueError:
        return False
    if "e" in cell.lower():
        return math.isclose(shown, true, rel_tol=5e-3)
    # A spreadsheet keeps 15 digits.
    return math.isclose(shown, true, rel_tol=1e-14 * cell.endswith("0"))


def _is_same_date(cell: str, original: str) -> bool:
    if not _LIKE_A_DATE.fullmatch(original):
        return False
    shown, true = ({int(part) % 100 for part in re.findall(r"\d+", it)} for it in (cell, original))
    return bool(true & shown if _WITH_MONTH.fullmatch(cell) else _FULL_DATE.fullmatch(cell) and true <= shown)
