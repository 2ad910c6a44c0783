"""Cells as people see them, in each kind of workbook, and the limits on workbooks."""

import io
import json
import tracemalloc
import zipfile
from datetime import datetime

import openpyxl
import pytest
import xlsxwriter
import xlwt

from pseudoipd import DataError
from pseudoipd.reading.files import Grid, limits, load

THIRD = 0.333333333333333
SEEN = (
    ("", "", "", ""),
    ("", "12.5%", "7%", str(THIRD)),
    ("", "24¹", "26", "1.250"),
    ("", "#DIV/0!", "2024-03-05", "TRUE"),
    ("", "0.6", "", "9"),
    ("", "", "", "old"),
)


def xlsx():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet, style = book.add_worksheet("Data"), book.add_format
        struck = style({"font_strikeout": True})
        for column, (value, code) in enumerate([(0.125, "0%"), (7, '0"%"'), (THIRD, "0.0")], 1):
            sheet.write(1, column, value, style({"num_format": code}))
        sheet.write_rich_string(2, 1, "24", style({"font_script": 1}), "1")
        sheet.write_rich_string(2, 2, struck, "62", style(), " 26")
        sheet.write_string(2, 3, "1.250")
        sheet.write_formula(3, 1, "=1/0", None, "#DIV/0!")
        sheet.write_datetime(3, 2, datetime(2024, 3, 5), style({"num_format": "d-mmm"}))
        sheet.write_boolean(3, 3, True)
        sheet.merge_range(4, 1, 5, 2, 0.6)
        sheet.write_column(4, 3, [9, "old"], struck)
        sheet.write_blank(900_000, 9000, None, struck)
        sheet.write_comment(1, 1, "From figure 2")
        sheet.set_row(3, options={"hidden": True})
        sheet.set_column(2, 16_000, options={"hidden": True})
        book.add_worksheet("Old").hide()
    return content.getvalue()


def xls():
    book, style = xlwt.Workbook(), xlwt.easyxf
    sheet = book.add_sheet("Data")
    for column, (value, code) in enumerate([(0.125, "0%"), (7, '0"%"'), (THIRD, "0.0")], 1):
        sheet.write(1, column, value, style(num_format_str=code))
    sheet.write_rich_text(2, 1, ["24", ("1", xlwt.easyfont("escapement superscript"))])
    sheet.write_rich_text(2, 2, [("62", xlwt.easyfont("struck_out on")), (" 26", xlwt.Font())])
    sheet.write(2, 3, "1.250")
    sheet.row(3).set_cell_error(1, "#DIV/0!")
    sheet.write(3, 2, datetime(2024, 3, 5), style(num_format_str="d-mmm"))
    sheet.write(3, 3, True)
    sheet.write_merge(4, 5, 1, 2, 0.6)
    for row, value in enumerate([9, "old"], 4):
        sheet.write(row, 3, value, style("font: struck_out on"))
    sheet.row(3).hidden = sheet.col(2).hidden = sheet.col(3).hidden = True
    book.add_sheet("Old").visibility = 1
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def cell(text="", kind="string", more="", **value):
    values = "".join(f' office:{name.replace("_", "-")}="{own}"' for name, own in value.items())
    return f'<table:table-cell office:value-type="{kind}"{values} {more}><text:p>{text}</text:p></table:table-cell>'


def row(*cells, more=""):
    return f"<table:table-row {more}><table:table-cell/>{''.join(cells)}</table:table-row>"


def ods_of(**sheets):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "style", "table", "text")
    )
    tables = "".join(
        f'<table:table table:name="{name}" table:style-name="{name}">{rows}</table:table>'
        for name, rows in sheets.items()
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(
            "content.xml",
            f"""<office:document-content {spaces}><office:automatic-styles>
            <style:style style:name="up"><style:text-properties style:text-position="33% 58%"/></style:style>
            <style:style style:name="out"><style:text-properties style:text-line-through-style="solid"/></style:style>
            <style:style style:name="Old"><style:table-properties table:display="false"/></style:style>
            </office:automatic-styles><office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>
            </office:document-content>""",
        )
    return content.getvalue()


def ods():
    comment = "<office:annotation><text:p>From figure 2</text:p></office:annotation><text:p>"
    covered, struck = "<table:covered-table-cell/>", 'table:style-name="out"'
    spans = 'table:number-rows-spanned="2" table:number-columns-spanned="2"'
    rows = (
        '<table:table-column table:number-columns-repeated="2"/>',
        '<table:table-column table:number-columns-repeated="1000" table:visibility="collapse"/>',
        row(),
        row(
            cell("13%", "percentage", value=0.125).replace("<text:p>", comment),
            cell("7%", "float", value=7),
            cell("0,3", "float", value=THIRD),
        ),
        row(
            cell('24<text:span text:style-name="up">1</text:span>'),
            cell('<text:span text:style-name="out">62</text:span><text:s/>26'),
            cell("1.250"),
        ),
        row(
            cell("#DIV/0!"),
            cell("5-Mar", "date", date_value="2024-03-05"),
            cell("WAHR", "boolean", boolean_value="true"),
            more='table:visibility="filter"',
        ),
        row(cell("0.6", "float", spans, value=0.6), covered, cell("9", "float", struck, value=9)),
        row(covered, covered, cell("old", more=struck)),
        row(more='table:number-rows-repeated="1048000"'),
    )
    return ods_of(Data="".join(rows), Old=row())


@pytest.mark.parametrize("make", [xlsx, xls, ods])
def test_cells_as_people_see_them(make):
    grid, old = load(make())
    assert grid.rows == SEEN
    assert grid.cells[4:, 1:3].tolist() == [["0.6"] * 2] * 2
    assert grid.has_decimal_point[1:3, 3].tolist() == [True, False]
    assert grid.struck == ((4, 3), (5, 3))
    assert (grid.hidden_rows, grid.hidden_columns) == ((3,), (2, 3))
    assert [(sheet.name, sheet.hidden) for sheet in (grid, old)] == [("Data", False), ("Old", True)]
    assert grid.comments == (() if make is xls else ((1, 1, "From figure 2"),))  # xlwt writes no comments
    saved = Grid.from_dict(json.loads(json.dumps(grid.to_dict())))
    assert saved == grid and hash(saved) == hash(grid)
    assert not grid.cells.flags.writeable


def saved_by_openpyxl(*sheets):
    book = openpyxl.Workbook()
    for cells in sheets:
        sheet = book.create_sheet()
        for place, value in cells.items():
            sheet[place] = value
    del book["Sheet"]
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_a_formula_that_was_never_calculated_is_not_empty():
    assert load(saved_by_openpyxl({"A1": 2, "B1": "=A1*3"}))[0].rows == (("2", "=A1*3"),)


def peak_of(source):
    tracemalloc.start()
    try:
        return load(source), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


GOOD = {"A1": "Study", "B2": 3}


def test_stray_cells_do_not_refuse_a_good_sheet_or_take_memory():
    content = saved_by_openpyxl(*[{"CV99999": "x"}] * 30, {"XFD1048576": "x"}, GOOD)
    load(saved_by_openpyxl(GOOD))
    grids, peak = peak_of(content)
    assert grids[-1].rows == (("Study", ""), ("", "3"))
    assert sum(len(grid.rows) * grid.shape[1] for grid in grids) <= limits.MAX_CELLS
    assert [grid.refusal.facts["unit"] for grid in grids[-3:-1]] == ["cells", "rows"]
    assert peak < 20e6
    assert len(json.dumps([grid.to_dict() for grid in grids])) < 1e6
    assert Grid.from_dict(json.loads(json.dumps(grids[-2].to_dict()))) == grids[-2]


@pytest.mark.parametrize(
    ("rows", "columns", "unit"),
    [(10**9, 1, "rows"), (1, 10**9, "columns"), (90_000, 1000, "cells"), (90_000, 100, "filled cells")],
)
def test_repeats_in_ods(rows, columns, unit):
    block = row(
        cell("1", more=f'table:number-columns-repeated="{columns}"'),
        more=f'table:number-rows-repeated="{rows}"',
    )
    (large, good), peak = peak_of(ods_of(Large=block + row(cell("x")), Good=row(cell("y"))))
    assert (large.refusal.sheet, large.refusal.facts["unit"], good.rows) == ("Large", unit, (("", "y"),))
    assert peak < 5e6


def test_the_only_sheet_is_refused_aloud():
    with pytest.raises(DataError, match="stray cell"):
        load(saved_by_openpyxl({**GOOD, "XFD1048576": "x"}))


def test_filled_cells_count_over_the_whole_workbook(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILLED", 5)
    assert [bool(grid.refusal) for grid in load(saved_by_openpyxl(GOOD, GOOD, GOOD))] == [False, False, True]


def test_what_a_workbook_unpacks_to(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(DataError, match="unpacks"):
        load(saved_by_openpyxl(GOOD))


@pytest.mark.parametrize("make", [xlsx, xls, ods])
def test_a_download_cut_short(make):
    with pytest.raises(DataError, match="damaged"):
        load(make()[:900])
