import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.text.document import read_document
from runtime.values.conventions import Convention
from runtime.values.spelling import split_cell


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text(max_size=12))
def test_the_empty_convention_copies(phrase):
    assert Convention().convert(phrase) == [(phrase, 1.0)]
    assert split_cell(phrase, None) == [phrase]


def test_a_given_alias_is_found_and_trusted():
    convention = Convention(aliases={"s / steel": "Stainless Steel"})
    assert convention.convert("S/Steel") == [("Stainless Steel", 1.0)]
    assert convention.find_aliases(read_document("Pan, s/steel")) == [(5, 12, "Stainless Steel", 1.0)]


def test_a_decimal_comma_parts_no_values():
    assert split_cell("0,5 l, 1,5 l", ", ") == ["0,5 l", "1,5 l"]


def test_run_time_needs_no_unit_library():
    check = "import sys, runtime.values.conventions; sys.exit('pint' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
