"""Files as people save them give the clean result, or a message that names the cause."""

import gzip

import pytest

from posterity.errors import InputError, command_line_spelling
from posterity.tables import ReadOptions, reduce

COUNTS = {"successes": "sales", "trials": "calls"}
CLEAN = "town,sales,calls\nÖst,3,2500\n1.10,0,40\n1.1,9,61000\nNA,5,80\n"
GROUPS = [("1.1", 9, 61000), ("1.10", 0, 40), ("NA", 5, 80), ("Öst", 3, 2500)]
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", outcome=COUNTS, by="town", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with command_line_spelling():
            return reduce(path, outcome, {"by": by}, ReadOptions(**options))

    return read


def groups(reduced):
    columns = (reduced.labels["by"], *reduced.statistics.fields.values())
    return list(zip(*(column.tolist() for column in columns), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("town,sales,calls", "Town ,SALES, Calls"),
        "\n,,\n" + CLEAN.replace("NA", "\n,,\n  \n,\n , , \nNA") + ",,\n",
        CLEAN.replace("NA,5,80", '"NA","5.0",8e1'),
    ],
)
def test_the_form_changes_nothing(read, content):
    reduced = read(content)
    assert groups(reduced) == GROUPS
    assert (reduced.rows_read, reduced.rows_used, reduced.notes) == (4, 4, ())
    assert groups(read(content, by=None)) == [(0, 3, 2500), (1, 0, 40), (2, 9, 61000), (3, 5, 80)]


def test_gzip(read):
    assert groups(read(gzip.compress(CLEAN.encode()), "table.csv.gz")) == GROUPS
    with pytest.raises(InputError, match="Cannot read"):
        read(gzip.compress(CLEAN.encode())[:-12], "table.csv.gz")


def test_a_file_name_is_neither_sql_nor_a_pattern(read):
    read("town,sales,calls\nx,1,1\n", "it's 1.csv")
    assert groups(read(CLEAN, "it's [1].csv")) == GROUPS


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        ("Sales by town\n\n" + SEMICOLONS, "line 3.*--skip 2", {"skip": 2}),
        (CLEAN.encode("cp1252"), "line 2 is not UTF-8.*--encoding", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "not UTF-8.*--encoding utf-16", {"encoding": "utf-16"}),
        (CLEAN.replace("61000", "61.000"), r"line 4.*--thousands '\.'", {"thousands": "."}),
        (CLEAN.replace("61000", '"61,000"'), "line 4.*--thousands ','", {"thousands": ","}),
        (CLEAN.replace("61000", "61\u00a0000"), "line 4.*--thousands ' '", {"thousands": " "}),
        (CLEAN.replace("61000", "61'000"), "line 4.*--thousands", {"thousands": "'"}),
        (CLEAN.replace(",80", ",80.000"), r"line 5.*--decimal '\.'", {"decimal": "."}),
        (SEMICOLONS.replace(";80", ";80,0"), "line 5.*--decimal ','", {"decimal": ","}),
        (CLEAN.replace("calls", "calls\n,EUR,1/h"), "line 2.*--units-row", {"units_row": True}),
        ('"Sales\nby town"\n' + CLEAN, "line 3.*--skip 2", {"skip": 2}),
        ('Sales of 5" pipe\n' + CLEAN, "line 2.*--skip 1", {"skip": 1}),
        ('"Big" sales, "May\n' + CLEAN, "line 2.*--skip 1", {"skip": 1}),
        (CLEAN + "Everywhere,17,63620\n", "'Everywhere'.*--totals drop", {"totals": "drop"}),
        (CLEAN + "x,,9\nTotal,17,63629\n", "'Total'.*--totals drop", {"totals": "drop"}),
    ],
)
def test_the_message_names_the_option_that_settles_it(read, content, message, options):
    with pytest.raises(InputError, match=message):
        read(content)
    assert groups(read(content, **options)) == GROUPS


def test_totals(read):
    assert len(groups(read(CLEAN + "Total,17,63620\n", totals="keep"))) == 5
    dropped = read(CLEAN + "Total,17,63620\n", by=None, totals="drop")
    assert (dropped.rows_read, dropped.rows_used, len(groups(dropped))) == (5, 4, 4)
    assert "left out as a total" in dropped.notes[0]
    # Neither two rows that add up to a third, nor a group of several rows, is a total.
    assert not read("town,sales,calls\na,1,5\nb,1,5\nc,2,10\n").notes
    assert not read(CLEAN + "z,10,63000\nz,7,620\n").notes


@pytest.mark.parametrize("by", ["town", None])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "x,1,2,shut\n", "line 6 has more cells"),
        (CLEAN + "x,1\ny,9,2\n", "line 6 has fewer cells"),
        (CLEAN + '"x,1,2\ny,1,2\n', "line 6 has a quotation mark"),
        (CLEAN + ' \n"x,1,2\ny,1,2\n', "line 7 has a quotation mark"),
        (CLEAN + "x,#DIV/0!,2\n", "'sales' is '#DIV/0!' on line 6.*spreadsheet error"),
        (CLEAN + "x,1,inf\n", "'calls' is 'inf' on line 6"),
        (CLEAN + "x,5%,9\n", "'5%' on line 6"),
        (
            CLEAN + '\n,,\n \n"x\ny",1,2\nz,3,2\n',
            "'sales' is 3 on line 11, but column 'calls' is 2",
        ),
        (CLEAN.replace("calls", "sales"), "matches 2 columns"),
        (CLEAN.replace("calls", "call"), "Did you mean 'call'"),
        pytest.param(CLEAN + "x" * 2_000_001 + ",1,2\n", "line 6 is longer", id="long row"),
        pytest.param("x" * 2_000_001, "line 1 is longer than 2,000,000", id="long header"),
        pytest.param("x," * 20_000 + CLEAN, "more than 20,000 columns", id="wide"),
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("town,sales,calls\n", "no rows"),
    ],
)
def test_faults_are_named(read, content, message, by):
    with pytest.raises(InputError, match=message):
        read(content, by=by)


def test_late_rows_are_read_as_carefully_as_early_ones(read):
    many = "town,sales,calls\n" + "1,1,2\n" * 30_000
    assert groups(read(many + '01,1,2\n"1,5",1,2\n'))[:2] == [("01", 1, 2), ("1", 30_000, 60_000)]
    with pytest.raises(InputError, match=r"2\.6 on line 30002"):
        read(many + "1,2.6,9\n")


@pytest.mark.parametrize("fault", ["x\n", '"x,1\n', "x" * 9_000_000 + ",1\n"], ids=range(3))
def test_a_fault_where_two_threads_meet_is_not_lost(read, fault):
    rows = ("x" * 97 + ",1\n") * 20_000
    with pytest.raises(InputError, match="The row on line 20002 "):
        read("town,s\n" + rows + fault + rows[:1000], outcome={"successes": "s"})


def test_a_point_among_whole_measurements_may_separate_thousands(read):
    def means(cells, **options):
        content = "x\n" + "\n".join(cells.split())
        reduced = read(content, outcome={"value": "x"}, by=None, **options)
        return reduced.statistics.fields["mean"].tolist()

    for cells in ("80 1.250", "80 1.251 950"):
        with pytest.raises(InputError, match=r"on line 3, which can be read two ways"):
            means(cells)
    assert means("80 1.250", thousands=".") == [80, 1250]
    assert means("80 1.250", decimal=".") == [80, 1.25]
    assert means("0 1.250 3.125") == [0, 1.25, 3.125]
    assert means("80 90 1.251 0.5") == [80, 90, 1.251, 0.5]


def test_misplaced_thousands_are_not_ignored(read):
    with pytest.raises(InputError, match="'1,25' on line 2"):
        read('town,sales,calls\na,1,"1,25"\n', thousands=",")


def test_single_trials_and_empty_cells(read):
    content = "town,sold\n10,TRUE\n9,false\n 10 ,1\n9,NA\n9,NaN\n9,\n,1\n"
    reduced = read(content, outcome={"successes": "sold"})
    assert groups(reduced) == [("9", 0, 1), ("10", 2, 2)]
    assert (reduced.rows_read, reduced.rows_used) == (7, 3)


def test_one_column(read):
    assert groups(read("y\n1\n\n0\n", outcome={"successes": "y"}, by=None)) == [
        (0, 1, 1),
        (1, 0, 1),
    ]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("table.parquet", {}, "Cannot read"),
        ("table.csv.gz", {}, "Cannot read"),
        ("table.xlsx", {}, "Cannot read"),
        ("table.xls", {}, "Save it as CSV"),
        ("table.csv", {"encoding": "klingon"}, "--encoding klingon"),
        ("table.csv", {"encoding": "ascii"}, "--encoding ascii"),
        ("table.csv", {"skip": 9}, "Skip fewer"),
        ("table.csv", {"skip": -1}, "number of lines"),
        ("table.csv", {"decimal": ",", "thousands": ","}, "different marks"),
        ("table.csv", {"totals": "maybe"}, "'keep' or 'drop'"),
    ],
)
def test_wrong_formats_and_options(read, name, options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, name, **options)


def test_no_such_file(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        reduce(str(tmp_path / "absent.csv"), COUNTS, {})
    with pytest.raises(InputError, match="no file in"):
        reduce(tmp_path, COUNTS, {})
