import io

import numpy as np
import openpyxl
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foamwright import DesignError, FileError, Variable
from foamwright.files import designs as design_files
from foamwright.files.designs import parse_design, read_designs

X = Variable("x", "continuous", -5, 5, unit="m")
SPEED = Variable("speed", "continuous", 0, 5000)
SLOT = Variable("slot", "categorical", 0, 2, ("open", "shut", "half open"))
VARIABLES = [X, SPEED, SLOT]
WITH_UNITS = [
    Variable("flow", "continuous", 0, 9, unit="m²/s"),
    Variable("angle", "continuous", 0, 9, unit="°"),
]
DESIGNS = [[-0.25, 1234.5, "open"], [1.5, 20, 2]]


def read(content, variables=VARIABLES):
    content = content.encode() if isinstance(content, str) else content
    return read_designs(io.BytesIO(content), variables)


SAME = {
    "plain": "x,speed,slot\n-0.25,1234.5,open\n1.5,20,2\n",
    "no header": "-0.25, 1234.5, open\n1.5, 20, 2",
    "tabs": "-0.25\t1234.5\topen\r1.5\t20\t2\r",
    "spaces": "# x speed slot\n  -2.5e-01   1234.5 open\n# 0 0 0\n1.5\t20 2\n",
    "reordered": 'note,slot,Speed,X (m)\n"a, ""b""\nc",open,1234.5,-0.25\n,2,20,1.5\n',
    "german": "\ufeffsep=;\r\nVersuch 3;;\r\n;;\r\nx;speed;slot\r\n-0,25;1234,5;open\r\n1,5;20;2",
    "german, no header": "Versuch 3\n\n-0,25;1234,5;open\n;;\n1,5;20;2\n",
    "thousands": 'x,speed,slot\n-0.25,"1,234.5",open\n1.5,20,2',
    "german thousands": "-0,25;1.234,5;open\n1,5;20;2",
    "french thousands": "x;speed;slot\n-0,25;1\u202f234,5;open\n1,5;20;2",
    "swiss thousands": "x;speed;slot\n-0.25;1’234.5;open\n1.5;20;2",
    "full-width digits": "x,speed,slot\n－０．２５,1234.5,open\n1.5,２０,2",
    "quoted decimal commas": 'x,speed,slot\n"-0,25","1234,5",open\n"1,5",20,2\n',
    "title that names variables": 'x and "speed\nx,y\nx,speed,slot\n-0.25,1234.5,open\n1.5,20,2',
    "dated title": "2027-01-03\n-0.25,1234.5,open\n1.5,20,2",
    "units": "x,speed,slot\n[m],,-\n-0.25,1234.5,open\n1.5,20,2",
    "joined": "x,speed,slot\n-0.25,1234.5,open\n\ufeffx,speed,slot\n1.5,20,2",
    "joined, with notes": "a,b,c,x,speed,slot\np,q,r,-0.25,1234.5,open\n"
    + "a,b,c,x,speed,slot\np,q,r,1.5,20,2",
    "margin": ",-0.25,1234.5,open,,\n,1.5,20,2,,\n",
    "typography": 'x,speed,slot\n−0.25,\xa01234.5,\'open\n="1.5",+20,2',
    "pandas": ",0,1,2\n0,-0.25,1234.5,open\n1,1.5,20,2\n",
    "fenced": "```csv\n-0.25,1234.5,open\n1.5,20,2\n```\n",
    "utf-16": "x\tspeed\tslot\n-0.25\t1234.5\topen\n1.5\t20\t2\n".encode("utf-16"),
    "stray bytes": b"x,speed,slot,note\n-0.25,1234.5,open,caf\xe9\n1.5,20,2,a\0\n",
    "json": '\ufeff[[-0.25, 1234.5, "open"], {"slot": 2, "Speed": "20", "x": 1.5, "z": []}]',
    "json lines": '[-0.25, 1234.5, "open"]\n\n{"design": [1.5, 20, 2]}\n',
    "request": '{"problem": "p", "designs": [[-0.25, 1234.5, "open"], [1.5, 20, 2]]}',
    "json columns": '{"speed": [1234.5, 20], "x": [-0.25, 1.5], "slot": ["open", 2]}',
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them_give_the_same_designs(name):
    assert read(SAME[name]) == DESIGNS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Title\n\nx,speed,slot\n1,2,open\n\n9,2,open",
            "line 6: x is 9. Give a number from -5 to 5",
        ),
        ('n,x,speed,slot\n"a\nb",1,2,0\nc,1,2,ajar', "line 4: slot is 'ajar'.*open, shut"),
        ("x,speed,slot\n1,10²,open", "line 2: speed is '10²'"),
        ("x;speed;slot\n1;1.23.4;open", "line 2: speed is '1.23.4'"),
        ("x,speed,slot\n1,,open", "line 2: speed is empty"),
        ("x,speed,slot\n#N/A,1,open", "line 2: x is '#N/A'"),
        ("open;1;2\n1,1,open\n1,2,0", "line 1: The design has 1 value"),
        ("oops,1,open\n1,1,open", "line 1: x is 'oops'"),
        ("nan,nan,nan\n1,1,open", "line 1: x is 'nan'"),
        ("1,2\n1,2,open", "line 1: The design has 2 values"),
        ("1,2,0,7\n1,2,0,8", "line 1: It has 4 values. Give 3, or add a header"),
        ("x,speed,slot\n1,5,2,0", "line 2: .*decimal commas"),
        ("x,sped,slot\n1,2,0", "line 1: The header has no column for speed"),
        ("x,speed,slot,x\n1,2,0,3", "line 1: Columns 1 and 4 are both named x"),
        ("x (mm),speed,slot\n1,2,0", "line 1: The column x is in mm, but the variable is in m"),
        ("x (mm),speed (m/s),slot (-)\n1,2,0", "line 1: The column x is in mm, but"),
        ("x,speed,slot\nn/a,n/a,-\n1,2,0", "line 2: x is 'n/a'"),
        ("speed_ms,x_m,slot_no\n1,2,0", "line 1: speed_ms looks like speed, but .* place of x"),
        ("a,b,Inlet speed (m/s)\n1,2,0", "line 1: Inlet speed .* in the place of slot"),
        ("x;speed;slot\n1;1,234;0", "line 2: speed is 1,234, where ',' may mark"),
        ("x;speed;slot\n0,5;1.234;0", "line 2: speed is 1.234, where '.' may mark"),
        ('x,speed,slot,note\n1,2,0,"open\n1,2,0,b\n', "line 2: Its quotation marks"),
        ("run,x,speed,slot\na,1,2,0\nTotal,1,2,0", "line 3: Total looks like a summary"),
        ("run,x,speed,slot\n#1,1,2,0", "line 2: #1 may be a label"),
        ("run,x,speed,slot\na,1,2,0\n# 1 baseline,1,2,0", "line 3: # 1 baseline may be a label"),
        ("run,x,speed,slot\n#2 wide,1,2,0", "line 2: #2 wide may be a label"),
        ("run;x;speed;slot\n% 3;1,5;2;open", "line 2: % 3 may be a label"),
        ("run,x,speed,slot\n//,1,2,0", "line 2: // may be a label"),
        ("run,x,speed,slot\n# misspelt,1,2,opne", "line 2: # misspelt may be a label"),
        ("#1 first,1,2,0\n1,2,0", "line 1: #1 first may be a label"),
        ("1,2,0\n% 2,1,2,0", "line 2: % 2 may be a label"),
        ("0,1,2\n0.1234567890123,2,0", "line 1: It may be a design or number the columns"),
        ("x,speed,slot\n", "holds no designs"),
        ("", "holds no designs"),
        (b"PK\3\4\x14\0", "workbook"),
        (b"\x93NUMPY\1\0broken", "NumPy cannot read"),
        ("[\n[1, 2, 0],\n[1, true, 0]\n]", "line 3: speed is True"),
        ('{"designs": [\n[1, 2, 0],\n[NaN, 2, 0]]}', "line 3: x is nan"),
        ('{"x": 1, "speed": 2, "slot": 0}\n{"x": 1}', "line 2: It has no value for speed, slot"),
        ('{"x": 1, "x": 2, "speed": 2, "slot": 0}', "key 'x' twice"),
        ("[[1, 2, 0],\n[1, 2", "line 2: It is not valid JSON"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_or_ambiguous_file_names_the_line_and_the_cause(content, message):
    with pytest.raises(FileError, match=message):
        read(content)


@pytest.mark.parametrize(
    "header", ["flow (m2/s),angle (deg)", "flow [m^2/s],angle [°]", "flow,angle\nm2/s,deg"]
)
def test_a_unit_may_be_spelt_without_its_symbols(header):
    assert read(f"{header}\n1,2", WITH_UNITS) == [[1, 2]]


def test_row_of_units_is_refused_at_the_one_that_differs():
    with pytest.raises(FileError, match="line 2: The column angle is in rad, but"):
        read("flow,angle\nm²/s,rad\n1,2", WITH_UNITS)


def test_other_cells_or_the_bounds_settle_what_a_separator_means():
    assert read("0,5;1,234;0") == [[0.5, 1.234, 0]]
    assert read("1,234;2;0") == [[1.234, 2, 0]]
    assert read("1,1.234,0") == [[1, 1.234, 0]]


def test_an_option_may_begin_like_a_comment():
    grade = Variable("grade", "categorical", 0, 1, ("#2 steel", "% mix"))
    assert read("grade,x\n#2 steel,1\n# a note\n% mix,2", [grade, X]) == [
        ["#2 steel", 1],
        ["% mix", 2],
    ]


@pytest.mark.parametrize(
    ("encoding", "option"),
    [
        *[("cp1252", word) for word in ("béton", "crème", "hormigón", "stål", "Füllung")],
        ("cp1250", "mosiądz"),
        ("cp1251", "бетон"),
        ("cp932", "コンクリート"),
        ("gbk", "混凝土"),
        ("mac_roman", "béton"),
        *[(each, "béton") for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")],
    ],
)
def test_a_file_in_any_of_excels_encodings_gives_the_same_designs(encoding, option):
    variables = [WITH_UNITS[1], Variable("m", "categorical", 0, 1, ("steel", option))]
    text = f"angle (°);m\r\n1,5;{option}\r\n2;steel\r\n"
    assert read(text.encode(encoding), variables) == [[1.5, option], [2, "steel"]]


@pytest.mark.parametrize("declared", ["b\u00e9ton", "be\u0301ton"])
@pytest.mark.parametrize("typed", ["B\u00c9TON", "be\u0301ton"])
def test_an_accent_may_be_a_character_of_its_own(declared, typed):
    variable = Variable("m", "categorical", 0, 1, ("steel", declared))
    [[value]] = read(f"m\n{typed}\n".encode(), [variable])
    assert variable.number(value) == 1


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_a_workbook_is_read_like_the_table_that_it_shows():
    table = [["Trial 3"], [], [None, "note", "Slot", "x (m)", "speed"]]
    table += [[None, "two\nlines", "open", -0.25, 1234.5], [], [None, None, 2, "1,5", 20]]
    assert read(workbook(notes=[["Made on Monday"]], designs=table)) == DESIGNS
    assert read(workbook(bare=[[1.234, 1.234, 0]])) == [[1.234, 1.234, 0]]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"a": [["x", "speed", "slot"], [], [9, 1, 0]]}, "line 3: x is 9"),
        ({"a": [["x", "speed", "slot"], ["=1+1", "=2", "=0"]]}, "line 2: x is '=1[+]1'"),
        ({"a": [[1, 2, 0]], "b": [[2, 2, 0]]}, "any of the sheets a, b"),
        ({}, "holds no designs"),
    ],
)
def test_a_bad_workbook_names_the_row_or_the_sheets(sheets, message):
    with pytest.raises(FileError, match=message):
        read(workbook(**sheets))


def test_one_variable():
    assert read("x\n0,5\n1,5", [X]) == read("0.5\n1.5", [X]) == read("[0.5, 1.5]", [X])
    assert read("[0.5, 1.5]", [X]) == [[0.5], [1.5]]
    with pytest.raises(FileError, match="2 values"):
        read("0,5\n1,5", [X])


def test_names_that_differ_only_by_case_keep_their_columns():
    variables = [Variable("k", "continuous", 0, 9), Variable("K", "continuous", 0, 9)]
    assert read("K,k\n1,2", variables) == [[2, 1]]


def test_foreign_header_is_taken_in_order_with_a_warning(caplog):
    assert read("a,b,c\n1,2,0") == [[1, 2, 0]]
    assert "Line 1 names no variable" in caplog.text


def test_arrays_and_unnamed_frames(tmp_path):
    table, path = np.array([[0.1, 1 / 3, 2], [-4, 7, 0]]), tmp_path / "designs.npy"
    np.save(path, table)
    assert read_designs(path, VARIABLES) == table.tolist()
    np.savetxt(tmp_path / "designs.txt", table)
    assert read_designs(tmp_path / "designs.txt", VARIABLES) == table.tolist()
    assert read(pandas.DataFrame(table).to_parquet()) == table.tolist()
    np.save(path, table.T)
    with pytest.raises(FileError, match=r"shape is \(3, 2\)"):
        read_designs(path, VARIABLES)
    np.save(path, table.astype(object))
    with pytest.raises(FileError, match="NumPy cannot read"):
        read_designs(path, VARIABLES)


def test_missing_or_oversized_file(tmp_path, monkeypatch):
    with pytest.raises(FileError, match="No such file"):
        read_designs(tmp_path / "absent.csv", VARIABLES)
    monkeypatch.setattr(design_files, "MAX_BYTES", 2**20)
    with pytest.raises(FileError, match="larger than 1 MB"):
        read("1,2,0\n" * 200_000)


@pytest.mark.parametrize(
    "text",
    [
        "-0.25,20,half open",
        "    -0.25,       20, half open,\b",
        "[-0.25, 20, 'half open']",
        "-0,25; 20; half open",
        "slot=half open, x = -0.25, speed=20",
    ],
)
def test_typed_design(text):
    assert parse_design(text, VARIABLES) == [-0.25, 20, "half open"]


@pytest.mark.parametrize("text", ["", "1,,0", "x=1,x=2,speed=1,slot=0", "x=1,speed=1,slot=0,y=2"])
def test_bad_typed_design(text):
    with pytest.raises(DesignError):
        parse_design(text, VARIABLES)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.floats(-5, 5), st.floats(0, 0.99), st.integers(0, 2)), min_size=1, max_size=4
    ),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    st.sampled_from(["", "My best designs, 2027\n\n"]),
    st.booleans(),
)
def test_any_dialect_keeps_every_bit(designs, marks, title, has_header):
    delimiter, decimal = marks
    rows = [["x", "speed", "slot"]] * has_header + designs
    lines = [delimiter.join(str(cell).replace(".", decimal) for cell in row) for row in rows]
    assert read(title + "\n".join(lines)) == [list(design) for design in designs]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*'012.,;\t\n "[]{}:#-x', "speed", "slot", '"design"']), max_size=20)
)
def test_any_text_gives_designs_or_a_file_error(pieces):
    try:
        designs = read("".join(pieces))
    except FileError:
        return
    assert {len(design) for design in designs} == {3}
