"""A table as people save it reads as the clean one does, or is refused with the cause."""

import gzip
import json
import subprocess
import sys
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pytest

from treelemma import InputError
from treelemma.tables import Reading, read_table, task_of
from treelemma.tables.targets import feature_columns, target_column, target_numbers

CLEAN = "size,weight,town\n0.1,1200.5,Köln\n-2,3,São Paulo\n1.5,45000,Köln\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
COLUMNS = {"size": [0.1, -2, 1.5], "weight": [1200.5, 3, 45000], "town": ["Köln", "São Paulo", "Köln"]}


@pytest.fixture
def read(tmp_path):
    def from_content(content, **options):
        path = tmp_path / "table [*].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, Reading(**options))

    return from_content


def assert_clean(table):
    assert (len(table.names), table.rows) == (3, 3)
    assert table.column("size").fractions() == [Fraction(1, 10), -2, Fraction(3, 2)]
    assert table.column("weight").numbers().tolist() == COLUMNS["weight"]
    assert table.column("town").values.tolist() == COLUMNS["town"]


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("45000", "45.000"),
    "thousands spaces": EUROPEAN.replace("45000", "45\u00a0000"),
    "thousands commas": CLEAN.replace("45000", '"45,000"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows": ("Report, March\n\n" + EUROPEAN).replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "separate accents": CLEAN.replace("ö", "o\u0308"),
    "title": "Towns,,\n,,\n" + CLEAN,
    "title as wide as the table": "Towns, sizes, weights\n\n" + CLEAN,
    "notes": "# Exported: 2020\nYear:,2020\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "capitals": CLEAN.replace("size", "SIZE ").replace("town", "Town"),
    "spaces": CLEAN.replace(",", ", "),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "quotes and semicolons": "\n".join(
        '"' + line.replace(";", '";"') + '"' for line in EUROPEAN.splitlines()
    ),
    "quotes and tabs": "\n".join('"' + line.replace(";", '"\t"') + '"' for line in EUROPEAN.splitlines()),
    "spaces around quotes": CLEAN.replace("Köln", ' "Köln" '),
    "some trailing separators": CLEAN.replace("Paulo", "Paulo,,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row labels": pd.DataFrame(COLUMNS).to_csv(),
    "two levels of row labels": pd.DataFrame(COLUMNS, index=[list("aab"), list("pqp")]).to_csv(),
    "two levels of numbered rows": pd.DataFrame(COLUMNS, index=[[0, 0, 1], [0, 1, 0]]).to_csv(),
    "title with a comma": "Survey, spring\n" + CLEAN,
    "note as wide as the table": "# Towns, sizes, weights\n" + CLEAN,
    "pounds": CLEAN.replace("0.1", "£0.1").replace("-2", "-£2").replace("1.5", "£1.5"),
    "dollars": CLEAN.replace("1200.5", '"$1,200.50"').replace(",3,", ",$3,").replace("45000", "$ 45000"),
    "euros": EUROPEAN.replace(";K", " €;K").replace(";S", "\u00a0€;S"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "exponent and minus sign": CLEAN.replace("0.1", "1E-1").replace("-2", "−2"),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms(form, read):
    assert_clean(read(SAVED[form]))


@pytest.mark.parametrize("make", [dict, pd.DataFrame, lambda columns: pd.DataFrame(columns).convert_dtypes()])
def test_tables_in_memory(make):
    assert_clean(read_table(make(COLUMNS)))


def test_units_after_a_comma_in_the_header(read):
    table = read("height, cm;class\n170,5;a\n181,5;b\n")
    assert table.column("height, cm").numbers().tolist() == [170.5, 181.5]


@pytest.mark.parametrize("content", ["x, y\n1,2\n3,4\n", "x, y\n\n1,a\n3,a\n", 'x,"town, state"\n1,a\n3,b\n'])
def test_a_header_with_a_space_after_a_comma_above_plain_data(content, read):
    assert read(content).column("x").values.tolist() == [1, 3]


def test_a_cell_of_several_lines(read):
    assert read('x,y\n1,"a\n\n""b"""\n2,c\n').column("y").values.tolist() == ['a\n\n"b"', "c"]


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
def test_a_file_of_many_blocks(dialect, tmp_path):
    generator, rows = np.random.default_rng(0), 300_000
    frame = pd.DataFrame({"x": generator.normal(size=rows), "t": generator.choice(["a b", "c,d"], rows)})
    frame["late gap"], frame["none"] = frame["x"].where(frame.index < rows - 1), np.nan
    frame.to_csv(tmp_path / "t.csv", index=False, **dialect)
    table = read_table(tmp_path / "t.csv")
    for name in frame:
        np.testing.assert_array_equal(table.column(name).values, frame[name].to_numpy())


def test_the_kinds_of_parquet_column(tmp_path):
    columns = {
        "flag": [True, None],
        "day": [date(2020, 1, 2), None],
        "list": [[1], [2]],
        "none": [None, None],
    }
    frame = pl.DataFrame(columns).with_columns(kind=pl.Series(["b", "a"], dtype=pl.Categorical))
    frame.write_parquet(path := tmp_path / "t.parquet")
    table = read_table(path)
    np.testing.assert_array_equal(table.column("flag").numbers(), [1, np.nan])
    assert table.labels("day", None).values.tolist() == ["2020-01-02", None]
    assert table.column("kind").values.tolist() == ["b", "a"]
    assert table.column("none").missing.all()
    with pytest.raises(InputError, match="flat"):
        table.column("list")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(path := tmp_path / "t.csv", "wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(InputError, match="over 2 GiB"):
        read_table(path)


def test_polars_and_parquet(tmp_path):
    frame = pl.DataFrame(COLUMNS, strict=False).with_columns(pl.col("size").cast(pl.Float32))
    frame.write_parquet(path := tmp_path / "t[1].parquet")
    for source in (frame, frame.lazy(), path):
        assert_clean(read_table(source))


def test_gaps_from_every_source(read, tmp_path):
    columns = {"n": [1, None, 3], "t": ["b", None, "a"]}
    pl.DataFrame(columns).write_parquet(path := tmp_path / "t.parquet")
    frame = pd.DataFrame(columns)
    sources = [
        columns,
        frame,
        frame.convert_dtypes(),
        frame.convert_dtypes().to_numpy(),
        pl.DataFrame(columns),
        frame.astype({"t": "category"}),
        path,
    ]
    for table in [*map(read_table, sources), read("n,t\n1,b\nNA,\n3,a\n")]:
        number, text = map(table.column, table.names)
        np.testing.assert_array_equal(number.numbers(), [1, np.nan, 3])
        assert (text.coded()[0].tolist(), text.coded()[1]) == ([1, -1, 0], ["a", "b"])


def test_numbers_keep_digits_that_floats_lose(read, tmp_path):
    digits = ["0.10000000000000000001", "9007199254740993"]
    pl.DataFrame({"x": list(map(Decimal, digits))}).write_parquet(path := tmp_path / "t.parquet")
    for table in (
        read("\n".join(["x", *digits])),
        read_table({"x": list(map(Decimal, digits))}),
        read_table(path),
    ):
        assert table.column("x").fractions() == list(map(Fraction, digits))
    large = read("x\n9007199254740992\n9007199254740993\n").column("x")
    assert large.coded()[1] == [2**53, 2**53 + 1]
    (frame := pl.DataFrame({"x": [2**53, None, 2**53 + 1]})).write_parquet(path)
    for source in (frame, path, pd.DataFrame(frame.to_dict(as_series=False), dtype="Int64")):
        assert read_table(source).column("x").coded()[1] == [2**53, 2**53 + 1]


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("x,y\n1.234,1\n", 1.234),
        ('x,y,z\n1.234,,"a, b"\n', 1.234),
        ("x;y\n1.234;1\n1.234,5;1\n", 1234),
        ("x\ty\n1.234\t1\n0.5\t1\n", 1.234),
        ("x;y\n1,234;0.5\n0,5;1\n", 1.234),
        ('x,y\n"1,234",1\n0.5,1\n', 1234),
        ('x,y\n"1,2",1\n"0,25",1\n', 1.2),
        ("x;y\n0,234;1\n", 0.234),
        ("x,y\n£12,a\n£5,b\n", 12),
        ("x,y\n€1.250,a\n€1.25,b\n", 1.25),
    ],
)
def test_a_column_settles_its_own_mark(content, value, read):
    assert read(content).column("x").numbers()[0] == value


@pytest.mark.parametrize(
    ("content", "message", "options", "values"),
    [
        ("x;y\n1.234;1\n", "'1.234' in row 0.*`decimal=", {"decimal": ","}, [1234]),
        ('x,y\n"1,234",1\n', "'1,234' in row 0.*`decimal=", {"decimal": "."}, [1234]),
        (
            "x;Tag;y\n1.250;14.03;a\n990;15.03;b\n",
            "'1.250' in row 0.*`decimal=",
            {"decimal": ","},
            [1250, 990],
        ),
        ("x;y\n1,250;0,5\n990;1\n", "'1,250' in row 0.*`decimal=", {"decimal": ","}, [1.25, 990]),
        ("x\ty\n1.250\ta\n990\tb\n", "'1.250' in row 0.*`decimal=", {"decimal": ","}, [1250, 990]),
        ("x|y\n990|a\n1.250|b\n", "'1.250' in row 1.*`decimal=", {"decimal": "."}, [990, 1.25]),
        ("x\n1.250\n990\n", "'1.250' in row 0.*`decimal=", {"decimal": ","}, [1250, 990]),
        ("x;y\n£1.250;a\n£990;b\n", "'1.250' in row 0.*`decimal=", {"decimal": ","}, [1250, 990]),
        ('x,y\n"1,250","1,2"\n990,"2,3"\n', "'1,250' in row 0.*`decimal=", {"decimal": "."}, [1250, 990]),
        ('x,y\n"1,2",a\n"1,250",b\n', "'1,250' in row 1.*`decimal=", {"decimal": ","}, [1.2, 1.25]),
        ('x,y\n1.250,"0,5"\n990,1\n', "'1.250' in row 0.*`decimal=", {"decimal": ","}, [1250, 990]),
        ("x;y\n1.5;a\n2,5;b\n", "'2,5' in row 1.*one way", {"text": ["x"]}, ["1.5", "2,5"]),
        ("Survey, spring\nx,y\n1,a\n2,b\n", "Line 1 or line 2.*`header_line=", {"header_line": 2}, [1, 2]),
        ("Survey, spring\nx,y\nu,a\nv,b\n", "Line 1 or line 2", {"header_line": 2}, ["u", "v"]),
        ("x, y\n\nred,a\nblue,b\nred,b\n", "Line 1 or line 3", {"header_line": 1}, ["red", "blue", "red"]),
        ("x, y\n\nred,a\nblue,b\n", "Line 1 or line 3.*`header_line=", {"header_line": 1}, ["red", "blue"]),
        ("x, y\n\na,none\nb,1\na,2\n", "Line 1 or line 3", {"header_line": 1}, ["a", "b", "a"]),
        ("x,y\n\na,none\nb,1\nc,2\n", "Line 1 or line 3", {"header_line": 1}, ["a", "b", "c"]),
        ("# y, x\nred,a\nblue,b\n", "Line 1 or line 2", {"header_line": 1}, ["a", "b"]),
        ("Pop, by year\nx,2019\nfr,1\nde,3\n", "Line 1 or line 2", {"header_line": 2}, ["fr", "de"]),
        ("Pop, by year\n\nx,2019\nfr,1\nde,3\n", "Line 1 or line 3", {"header_line": 3}, ["fr", "de"]),
        ("Survey, spring\nx,24h\na,1\nb,3\n", "Line 1 or line 2", {"header_line": 2}, ["a", "b"]),
        ("x,y\n€1.250,a\n€990,b\n", "'1.250' in row 0.*`decimal=", {"decimal": ","}, [1250, 990]),
        ("x,y\n2 €,a\n1.259 €,b\n", "'1.259' in row 1.*`decimal=", {"decimal": "."}, [2, 1.259]),
        ("\nSurvey;2020\nx;y\n1;£2\n", "Line 2 or line 3", {"header_line": 3}, [1]),
        (",a,a\n,x,y\n0,1,2\n1,3,4\n", "Line 1 or line 2", {"header_line": 2}, [1, 3]),
        ("Sales\nx,2019\nu,5\n", "Line 2 holds data", {"header_line": 2}, ["u"]),
        ("Sales, May\n\nx;mass, kg\n1;2,5\n2;3,5\n", "`separator=", {"separator": ";"}, [1, 2]),
        ("x,y\n1,0\n2,0\n3+,1\n", r"'3\+' in row 2.*`text=", {"text": ["X"]}, ["1", "2", "3+"]),
        ("x\ty\tz\n1.234\t0,5\t0.5\n", "'1.234' in row 0.*`decimal=", {"decimal": ","}, [1234]),
        ("Sales, May\n\nx\tmass, kg\na\tb\n", "`separator=", {"separator": "tab"}, ["a"]),
        ("x,y\n12 US dollars,0\n", "lose their order", {"text": ["x"]}, ["12 US dollars"]),
        ("x,y\n1,0\nmany,0\n", "'many' in row 1.*`text=", {"text": ["x"]}, ["1", "many"]),
        ("x,y\nKöln,1\n".encode("cp1252"), "`encoding=.cp1252.`", {"encoding": "cp1252"}, ["Köln"]),
        ("x,y\nŁódź,1\n".encode("cp1250"), "`encoding=", {"encoding": "cp1250"}, ["Łódź"]),
        ("x\n0,5\n1,5\n", "`separator=", {"separator": ";"}, [0.5, 1.5]),
        (
            "x,рост,класс\nда,1,2\nнет,3,4\n".encode("cp1251"),
            "`encoding=",
            {"encoding": "cp1251"},
            ["да", "нет"],
        ),
    ],
)
def test_two_readings_are_refused_until_an_option_settles_it(content, message, options, values, read):
    with pytest.raises(InputError, match=message):
        read(content).column("x")
    assert read(content, **options).column("x").values.tolist() == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("1.5,2\n3,4\n", "Add a header"),
        ("1.5,a\n3,b\n4,a\n", "Add a header"),
        ('"x","y"\n"r1",1,"a"\n"r2",2,"b"\n', "Row 0 .* more cells"),
        ("x,y\ncm,kg\n1,2\n3,4\n", "Line 1 or line 2.*units"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "ended before"),
        ("x,x\n1,2\n", "2 columns are named 'x'"),
        ("x,,z\n1,2,3\n", "Column 2 of the file has values but no name"),
        ("x,y\n1,2\n3\n", "Row 1 .* fewer cells"),
        ("x,y\n1,2,,4\n", "Row 0 .* more cells"),
        ("x,y\n1,2,,,,,,8\n", "Row 0 .* more cells"),
        ('x,y\n0,0\n"1,1\n2,2\n', "never closed"),
        ('y,x\n0,3\n0,"1"2\n', "row 1 .*never closed"),
        ('y,x\n0,a\n0,"b\n', "row 1 .*never closed"),
        ('y,x\n0,"1\n0,2\n', "row 0 .*never closed"),
        ('y,x\n0,1\n0,"a\n0,"b\n', "row 1 .*never closed"),
        ("x,y\n" + "1,2\n" * 300_000 + "1," + "2" * 2**24 + "\n", "row 300000 .*over 131,072"),
        ("x," * 2**22, "line has over"),
        ("x\n" + "\n", "no rows"),
        (",".join(f"x{place}" for place in range(10_001)), "at most 10,000"),
        ("x,y\n1,2\n3,ab\0cd\n", "Line 3 holds a NUL"),
        ("x,y\n2020_01,1\n", "holds text"),
        ("x,y\n1e-999999999,1\n", "at most 400 digits"),
        ("x,y\ninf,1\n", "finite"),
        ("xx,y\n1,1\n", r"Did you mean 'xx'\?"),
        ("y,x_length_mm\n1,1\n", r"Did you mean 'x_length_mm'\?"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1\0\0", "not a well-formed table"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_refusals(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content).column("x").fractions()


@pytest.mark.parametrize("source", [[1, 2], [[1], [2, 3]], {"a": [1], "b": [1, 2]}, None, "no such file.csv"])
def test_what_is_not_a_table(source):
    with pytest.raises(InputError):
        read_table(source)


@pytest.mark.parametrize(
    "options",
    [{"separator": ";;"}, {"separator": "§"}, {"separator": '"'}, {"decimal": "'"}, {"header_line": 9}],
)
def test_options_that_cannot_be(options, read):
    with pytest.raises(InputError, match="Give"):
        read(CLEAN, **options)


def test_ascii_in_utf16_with_no_mark(read):
    assert read("x,y\n1,2\n".encode("utf-16-le"), encoding="utf-16-le").column("y").values.tolist() == [2]


def test_rows_may_lack_the_headers_trailing_separator(read):
    assert read("x,y,\n1,2\n3,4,\n").column("y").values.tolist() == [2, 4]


def test_labels_that_look_missing(read):
    content = "x,y\nNA,1\nnull,2\n,3\n"
    assert read(content).labels("x", ["NA"]).values.tolist() == ["NA", None, None]
    assert read(content).labels("x", None).values.tolist() == ["NA", "null", None]
    assert read(content, text=["x"]).labels("x", ["NA"]).values.tolist() == ["NA", "null", None]


def test_the_task_follows_the_target():
    def task(values, given=None):
        return task_of(read_table({"y": values}).column("y"), given)

    assert task(["a", "b"]) == task([0.0, 1.0]) == task([True, False]) == "classification"
    assert task([0.5, 1]) == task([0, 1], "regression") == "regression"
    assert task(range(30), "classification") == "classification"
    with pytest.raises(InputError, match="`task="):
        task(range(30))


@pytest.mark.parametrize("slip", ["YES", "yes.", "ｙｅｓ"])
def test_classes_spelled_two_ways(slip, read):
    content = f"y\nyes\nno\n{slip}\n"
    with pytest.raises(InputError, match=r"holds both .*`text="):
        task_of(read(content).column("y"), None)
    assert task_of(read(content, text=["y"]).column("y"), None) == "classification"


def test_more_notes_than_rows_above_the_header(tmp_path):
    (tmp_path / "t.csv").write_text("a note\n" * 10 + "x,y\n0,0\n1,1\n")
    table = read_table(tmp_path / "t.csv")
    assert (list(table.names), table.rows) == (["x", "y"], 2)


ORDERED = {
    "percentages": ["44.3%", "5%", "12 %"],
    "two currencies": ["£12", "$5", "£7"],
    "currency codes": ["USD 12", "USD 5", "R$ 7"],
    "crowns": ["kr 12", "kr. 5", "Kr 7"],
    "rupees": ["Rs 12", "Rs.5", "Rs. 1,200"],
    "Canadian dollars": ["CAD 12", "CAD 5.50", "CAD -7"],
    "units": ["12 kg", "5kg", "7.5 m²"],
    "accountants' negatives": ["(12)", "(5)", "7-"],
    "ISO dates": ["2020-01-02", "2020-03-04", "2021-01-01"],
    "months": ["2020-01", "2020-02", "2020-03"],
    "local dates": ["14/03/2020", "15.03.2020", "3/16/20"],
    "dates in words": ["2 Jan 2020", "March 3 2020", "04-Apr-20"],
    "times": ["2020-01-02T03:04:05Z", "9:30", "10:15 PM"],
    "mostly question marks": ["?"] * 2000 + ["1.5", "2"],
    "mostly dashes": ["-"] * 9 + ["1"],
    "mostly a word": ["unknown"] * 9 + ["1", "2"],
    "mostly one number": ["few", "some", "many"] + ["0"] * 9,
}


@pytest.mark.parametrize("kind", ORDERED)
def test_ordered_values_never_pass_for_labels(kind, read, tmp_path):
    cells = ORDERED[kind]
    frame = pl.DataFrame({"x": cells, "y": range(len(cells))})
    frame.write_csv(text := tmp_path / "t.csv")
    frame.write_parquet(parquet := tmp_path / "t.parquet")
    for source in (text, parquet, frame, {"x": cells}):
        with pytest.raises(InputError, match=r"in row 0 .*lose their order.*`text='x'`"):
            read_table(source).column("x")
        assert read_table(source, Reading(text=["x"])).column("x").values.tolist() == cells
        assert read_table(source).labels("x", cells).values.tolist() == cells
    frame = frame.cast({"x": pl.Categorical})
    frame.write_parquet(parquet)
    for source in (frame, parquet):
        assert read_table(source).column("x").values.tolist() == cells


@pytest.mark.parametrize("cells", [[date(2020, 1, 2), date(2020, 1, 3)], [timedelta(2), timedelta(hours=3)]])
def test_stored_dates_never_pass_for_labels(cells, tmp_path):
    pl.DataFrame({"x": cells}).write_parquet(path := tmp_path / "t.parquet")
    for source in (path, pd.DataFrame({"x": cells}), {"x": cells}):
        with pytest.raises(InputError, match="a date or a time as a number"):
            read_table(source).column("x")


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["<18", "18-64", "65+"],
        ["<=50K", ">50K"],
        ["A11", "site 3", "market 2"],
        ["Room 12", "Room 3"],
        ["LOT 12", "TOP 10"],
        ["rs123", "rs456"],
        ["RS 3", "RS 4"],
        ["CAD-12", "CAD-13"],
        ["$", "$$", "?"],
        ["4", "f", "r"],
    ],
)
def test_labels_with_digits_or_signs_stay_labels(cells, read):
    assert read("x,y\n" + "".join(f"{cell},1\n" for cell in cells)).column("x").values.tolist() == cells


def test_codes_that_a_frame_keeps_as_text_stay_labels():
    assert read_table({"x": ["01", None, "-1"]}).column("x").values.tolist() == ["01", None, "-1"]


def workbook(*sheets, settings="", merged=""):
    """An .xlsx file. A cell is a number, a text, None, or a tuple of its attributes and its XML."""

    def cell(place, value):
        if isinstance(value, str):
            value = 't="inlineStr"', f"<is><t>{value}</t></is>"
        attributes, inner = value if isinstance(value, tuple) else ("", f"<v>{value}</v>")
        return "" if value is None else f'<c r="{place}" {attributes}>{inner}</c>'

    schema, file = "http://schemas.openxmlformats.org/officeDocument/2006/relationships", BytesIO()
    link, listed, links = f'<Relationship Id="r{{}}" Type="{schema}/{{}}" Target="{{}}.xml"/>', "", ""
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for k, rows in enumerate(sheets, 1):
            body = ""
            for n, row in enumerate(rows, 1):
                cells = "".join(cell(f"{'ABCDE'[place]}{n}", value) for place, value in enumerate(row))
                body += f'<row r="{n}">{cells}</row>'
            merges = merged and f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
            archive.writestr(
                f"xl/worksheets/{k}.xml", f"<worksheet><sheetData>{body}</sheetData>{merges}</worksheet>"
            )
            listed += f'<sheet name="Sheet{k}" sheetId="{k}" r:id="r{k}"/>'
            links += link.format(k, "worksheet", f"worksheets/{k}")
        parts = {
            "_rels/.rels": f"<Relationships>{link.format(0, 'officeDocument', 'xl/workbook')}</Relationships>",
            "xl/workbook.xml": f'<workbook xmlns:r="{schema}"><sheets>{listed}</sheets>{settings}</workbook>',
            "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
            "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
        }
        for name, part in parts.items():
            archive.writestr(name, part)
    return file.getvalue()


SHEET = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
FORMULA = "", "<f>1+1</f><v>2</v>"


def test_a_workbook(read):
    assert_clean(read(workbook(SHEET)))
    assert_clean(read(workbook([["Towns"], [], *([None, *row] for row in SHEET)])))
    assert_clean(read(workbook([["x"], [1]], SHEET), sheet="sheet2"))
    merged = workbook([["x", "y"], ["a", FORMULA], [None, 3], ["b", 4]], merged="A2:A3")
    assert read(merged).column("x").values.tolist() == ["a", "a", "b"]
    assert read(merged, text=["y"]).column("y").values.tolist() == ["2", "3", "4"]


@pytest.mark.parametrize("decimal", [None, ".", ","])
def test_a_workbooks_numbers_are_never_in_doubt(decimal, read):
    table = read(workbook([["x", "y"], [1.234, 1.5e-7], [990, -2e30]]), decimal=decimal)
    assert [table.column(name).values.tolist() for name in "xy"] == [[1.234, 990], [1.5e-7, -2e30]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook(SHEET, SHEET), "'Sheet1', 'Sheet2'.*`sheet="),
        (workbook([]), "empty"),
        (workbook([["x", "y"], ["1.250", 1], ["990", 2]]), "'1.250' in row 0.*`decimal="),
        (workbook([["x", "y"], [1, 1], [('t="e"', "<v>#DIV/0!</v>"), 2]]), "'#DIV/0!' in row 1"),
        (workbook([["x", "y"], [('s="1"', "<v>43832</v>"), 1]]), "'2020-01-02' in row 0"),
        (workbook([["x"], [FORMULA]], settings='<calcPr fullCalcOnLoad="1"/>'), "never calculated"),
        (workbook(SHEET)[:-30], "not an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0", "Save the table as .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_workbooks_that_are_refused(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content).column("x")


def test_nothing_unpacks_without_bound(read, monkeypatch):
    monkeypatch.setattr("treelemma.tables.MOST_BYTES", 10_000)
    monkeypatch.setattr("treelemma.tables.workbook.MOST_UNPACKED", 10_000)
    with pytest.raises(InputError, match="holds over"):
        read(gzip.compress(b"x\n" + b"1\n" * 10_000))
    with pytest.raises(InputError, match="unpacks to over"):
        read(workbook([["x"], ["a" * 20_000]]))


def capped(script):
    """Runs a line of shell with 2 GB of address space, where `enumerate` reads standard input."""
    command = '"$0" -c "from treelemma.commands import main; main()" enumerate - --target y --trees 3 --json'
    line = f"ulimit -v 2000000; {script} | {command}"
    return subprocess.run(["sh", "-c", line, sys.executable], capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_a_piped_table_under_a_cap_on_memory():
    ran = capped(r"printf 'x,y\n0,a\n1,b\n'")
    assert ran.returncode == 0, ran.stderr
    assert len(json.loads(ran.stdout)["rows"]) == 2
    for script, message in (("cat /dev/zero", "does not fit in memory"), ("true", "Standard input is empty")):
        ran = capped(script)
        assert (ran.returncode, message in ran.stderr) == (2, True), ran.stderr


def test_one_name_will_do_for_the_text_columns(tmp_path):
    (path := tmp_path / "t.csv").write_text("size,y\n1,0\n2,0\n3+,1\n")
    with pytest.raises(InputError, match="`text='size'`") as refusal:
        read_table(path).column("size")
    assert "treelemma.Reading" in refusal.value.__notes__[0]
    assert read_table(path, Reading(text="size")).column("size").values.tolist() == ["1", "2", "3+"]


def test_the_target_and_the_features_of_a_table():
    table = read_table({"a": [1, 2], "b": ["u", None], "y": [0.5, 1e300]})
    target = target_column(table, "Y")
    assert [own.name for own in feature_columns(table, None, target)] == ["a", "b"]
    assert [own.name for own in feature_columns(table, ["B", "y", "b"], target)] == ["b"]
    np.testing.assert_array_equal(table.column("b").codes()[0], [0, np.nan])
    with pytest.raises(InputError, match="No column is left"):
        feature_columns(table, "y", target)
    with pytest.raises(InputError, match="2 rows but 3 targets"):
        target_column(table, [1, 2, 3])
    with pytest.raises(InputError, match="holds a number past"):
        target_numbers(target)
