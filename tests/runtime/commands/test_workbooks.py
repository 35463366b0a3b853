import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import Font
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.table import Table

from tests.shop_files import from_csv

OLIVE, BLACK = "Vesna Loafer in Olive", "Kanoa Loafer in Black"
SHEET = "xl/worksheets/sheet1.xml"


def new_sheet(*rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def filled(fill, sheet, attributes="Color", *more):
    sheet.parent.save("in.xlsx")
    assert fill("in.xlsx", "out.xlsx", attributes, *more) == 0
    return openpyxl.load_workbook("out.xlsx").worksheets[0]


def save_edited(sheet, old, new):
    """Saves the workbook with XML that openpyxl cannot write."""
    sheet.parent.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("in.xlsx", "w") as edited:
        for name in plain.namelist():
            edited.writestr(name, plain.read(name).replace(old.encode(), new.encode()))


def test_an_excel_table_grows_and_its_totals_row_is_left_alone(fill):
    sheet = new_sheet(["Stock list"], [None, "title", "qty"], [None, OLIVE, 2], [None, "All Black lines", 2])
    sheet.add_table(Table(displayName="Stock", ref="B2:C4", totalsRowCount=1, autoFilter=AutoFilter("B2:C3")))
    sheet = filled(fill, sheet, "Color,Brand")
    table = sheet.tables["Stock"]
    assert (table.ref, table.autoFilter.ref) == ("B2:E4", "B2:E3")
    assert table.column_names == ["title", "qty", "Color", "Brand"]
    assert [row[3:] for row in sheet.values][2:] == [("Olive", "Vesna"), (None, None)]


def test_an_excel_table_does_not_grow_over_a_note(fill, capsys):
    sheet = new_sheet(["title"], [OLIVE, "ask Ann"])
    sheet.add_table(Table(displayName="Stock", ref="A1:A2"))
    sheet.parent.save("in.xlsx")
    assert fill("in.xlsx", "out.xlsx", "Color") == 1
    assert "in the way of its new columns" in capsys.readouterr().err


def test_a_filter_grows_and_a_sum_below_it_is_no_product(fill):
    sheet = new_sheet(["title", "qty"], [OLIVE, 2], ["All Black lines", "=SUM(B2:B2)"])
    sheet.auto_filter.ref = "A1:B2"
    sheet = filled(fill, sheet)
    assert (sheet.auto_filter.ref, [cell.value for cell in sheet["C"]]) == ("A1:C2", ["Color", "Olive", None])
    with zipfile.ZipFile("out.xlsx") as book:
        assert b"!$A$1:$C$2<" in book.read("xl/workbook.xml")


@pytest.mark.parametrize("styled", ["B1", "K1", "XFD1"])
def test_new_columns_go_next_to_the_data_whatever_is_formatted(fill, styled):
    sheet = new_sheet(["title"], [OLIVE])
    sheet[styled].font = Font(bold=True)
    sheet = filled(fill, sheet)
    assert (sheet["B1"].value, sheet["B2"].value) == ("Color", "Olive")


@pytest.mark.parametrize(("note", "column"), [("B2", "C"), ("C3", "B")])
def test_a_note_beside_the_table_stays_a_note(fill, note, column):
    sheet = new_sheet(["title"], [OLIVE], [BLACK])
    sheet[note] = "ask Ann"
    sheet = filled(fill, sheet)
    assert [cell.value for cell in sheet[column]] == ["Color", "Olive", "Black"]
    assert (sheet[note].value, sheet[f"{note[0]}1"].value) == ("ask Ann", None)


def test_merged_cells_are_not_written(fill):
    sheet = new_sheet(["title", "Brand", "Color"], [OLIVE], [BLACK], [OLIVE])
    sheet.merge_cells("C2:C3")
    sheet.merge_cells("B4:C4")
    filled(fill, sheet, "Brand,Color", "--review", "review.csv")
    with zipfile.ZipFile("out.xlsx") as book:
        assert book.read(SHEET).count(b"Olive<") == 2  # in the titles
    assert sorted(line[:2] for line in from_csv(Path("review.csv")) if line[5] == "the cell is merged") == [
        ["2", "Color"],
        ["3", "Color"],
        ["4", "Brand"],
        ["4", "Color"],
    ]


@pytest.mark.parametrize("source", ['"Sand,OLIVE"', "'Our lists'!$B$1:$B$2", "'Our lists'!$B:$B", "Shades"])
def test_a_dropdown_limits_and_spells_the_values(fill, source):
    sheet = new_sheet(["title", "Color"], [OLIVE], [BLACK])
    lists = sheet.parent.create_sheet("Our lists")
    lists["A1"], lists["B1"], lists["B2"] = "Black", "Sand", "OLIVE"
    sheet.parent.defined_names["Shades"] = DefinedName("Shades", attr_text="'Our lists'!$B$1:$B$2")
    sheet.add_data_validation(DataValidation("list", formula1=source, sqref="B2:B50"))
    assert [cell.value for cell in filled(fill, sheet)["B"]] == ["Color", "OLIVE", None]


def test_a_dropdown_that_is_stored_as_an_extension_counts_and_gives_no_warning(fill, recwarn):
    sheet = new_sheet(["title", "Color"], [OLIVE], [BLACK])
    sheet.parent.create_sheet("Shades")["A1"] = "black"
    extension = (
        '<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}" xmlns:a="urn:a"><a:dataValidations>'
        '<a:dataValidation type="list"><a:formula1><a:f>Shades!$A$1</a:f></a:formula1><a:sqref>B2:B9</a:sqref>'
        "</a:dataValidation></a:dataValidations></ext></extLst></worksheet>"
    )
    save_edited(sheet, "</worksheet>", extension)
    assert fill("in.xlsx", "out.csv", "Color") == 0
    assert [row[1] for row in from_csv(Path("out.csv"))] == ["Color", "", "black"]
    assert not [warning for warning in recwarn if "openpyxl" in warning.filename]


def test_excels_escape_for_a_carriage_return_is_decoded(fill):
    save_edited(new_sheet(["title"], ["Vesna Loafer in Olive@\nNew"]), "Olive@", "Olive_x000D_")
    assert fill("in.xlsx", "out.csv", "Color") == 0
    assert from_csv(Path("out.csv"))[1] == ["Vesna Loafer in Olive\r\nNew", "Olive"]


def test_a_strict_workbook_gets_a_line_on_how_to_save_it(fill, capsys):
    usual = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    save_edited(new_sheet(["title"], [OLIVE]), usual, "http://purl.oclc.org/ooxml/officeDocument/relationships")
    assert fill("in.xlsx", "out.xlsx", "Color") == 1
    assert 'save it as "Excel Workbook (.xlsx)"' in capsys.readouterr().err
