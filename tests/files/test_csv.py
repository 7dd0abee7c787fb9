import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamnb.events import Decoder
from streamnb.files import DataFile, FileError, read_rows

CLEAN = 'id,amount,n,city,paid,label\n1,12.5,3,"Oslo, N",true,ok\n2,,40,Zürich,false,1\n'
EXPECTED = [
    (1, {"amount": 12.5, "n": 3, "city": "Oslo, N", "paid": True}, "ok"),
    (2, {"n": 40, "city": "Zürich", "paid": False}, "1"),
]
# More rows than one block holds.
MANY = 40_000


def events(path, **options):
    return [event[1:] for event in DataFile(path, Decoder(**options))]


def column(write, cells, **options):
    path = write("x,label\n" + "".join(f"{cell},a\n" for cell in cells))
    return [features.get("x") for _, features, _ in events(path, **options)]


SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,,\n,,\n"),
    "title": "Payments,,,,,\n,,,,,\n" + CLEAN,
    "title on Windows": ("\ufeffPayments\n\n" + CLEAN).replace("\n", "\r\n"),
    "comments": "# Exported today, at noon\n" + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "last column empty": CLEAN.replace("\n", ",\n"),
    "tabs": CLEAN.replace(",", "\t").replace('"Oslo\t N"', "Oslo, N"),
    "spaces": "ID , amount, n, city, paid, Label\n"
    '1, 12.5, 3,"Oslo, N", true, ok \n2, , 40, Zürich, false, 1\n',
    "German Excel": "\ufeffid;amount;n;city;paid;label\r\n"
    "1;12,5;3;Oslo, N;TRUE;ok\r\n2;;40;Zürich;FALSE;1\r\n",
    "R": '"","amount","n","city","paid","label"\n'
    '"1",12.5,3,"Oslo, N",TRUE,"ok"\n"2",NA,40,"Zürich",FALSE,"1"\n',
    "pandas": ',amount,n,city,paid,label\n1,1.25e1,3,"Oslo, N",True,ok\n2,,40,Zürich,False,1.0\n',
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_it_is_really_saved(write, content):
    assert repr(events(write(content))) == repr(EXPECTED)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "+2", " 3", "?", "n/a"], [1, 2, 3, None, None]),
        (["1", "2.5", "1e3", "-.5"], [1.0, 2.5, 1000.0, -0.5]),
        (["007", "12"], ["007", "12"]),
        (["1", "123456789012345678901"], ["1", "123456789012345678901"]),
        (["0x10", "0x11"], ["0x10", "0x11"]),
        (["none", "some", "?", "NA"], ["none", "some", "?", None]),
        (["10th", "9th", "12"], ["10th", "9th", "12"]),
        (["10.0.0.1", "192.168.100.200"], ["10.0.0.1", "192.168.100.200"]),
        (["31.01.2024", "2024-01-31"], ["31.01.2024", "2024-01-31"]),
        (["true", "FALSE", ""], [True, False, None]),
        (["true", "maybe"], ["true", "maybe"]),
    ],
)
def test_column_types(write, cells, expected):
    assert repr(column(write, cells)) == repr(expected)


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        ("", "2.5", [None, 2.5]),
        ("1", "2.5", [1.0, 2.5]),
        ("1", "007", [1.0, 7.0]),
        ("007", "1", ["007", "1"]),
        ("1", "NA", [1, None]),
        ("1.5", "?", [1.5, None]),
        ("1.5", " 007", [1.5, 7.0]),
        ("true", "maybe", ["true", "maybe"]),
    ],
)
def test_the_last_row_counts_as_much_as_the_first(write, early, late, expected):
    assert repr(column(write, [early] * MANY + [late])[-2:]) == repr(expected)
    assert repr(column(write, [late] + [early] * MANY)[:2]) == repr(expected[::-1])


def test_a_file_can_be_read_twice(write):
    file = DataFile(write("x,label\n1.5,a\n2.5,b\n"))
    assert list(file) == list(file) == [(0, None, {"x": 1.5}, "a"), (1, None, {"x": 2.5}, "b")]


def test_text_that_begins_with_a_block_of_digits_is_text(write):
    assert column(write, ["1"] * MANY + ["a", "b"] * MANY)[0] == "1"


@pytest.mark.parametrize("before", [0, 3, MANY])
@pytest.mark.parametrize("stray", ["abc", "#DIV/0!", "true", "0x10", "$5"])
@pytest.mark.parametrize("number", ["1", "1.5"])
def test_a_stray_value_among_numbers_is_named(write, before, stray, number):
    rows = ['"two\nlines",1,a', "", *[f"t,{number},a"] * before, f"t,{stray},a", "t,2,a", "t,3,a"]
    with pytest.raises(FileError) as failure:
        next(iter(DataFile(write("\n".join(["note,x,label", *rows])))))
    assert f"line {before + 5}: column 'x' holds numbers, but {stray!r}" in str(failure.value)


def test_one_word_may_outnumber_the_numbers(write):
    with pytest.raises(FileError, match=r"line 2.*'unknown'"):
        column(write, ["unknown"] * 30 + [f"{n}.5" for n in range(20)])


def test_declaring_or_excluding_a_column_settles_it(write):
    cells = ["2", "4", "5more"]
    assert column(write, cells, features={"x": "categorical"}) == cells
    assert column(write, cells, exclude=["x"]) == [None] * 3
    assert column(write, ["007", "12"], features={"x": "gaussian"}) == [7, 12]
    with pytest.raises(FileError, match="'low'"):
        column(write, ["low", "high", "1"], features={"x": "gaussian"})


def test_labels_and_ids_are_never_lost_to_their_type(write):
    path = write("id,x,label\n007,1,1\n1e5,1,none\n12345678901234567890123,1,2\n")
    found = [(event_id, label) for event_id, _, label in events(path)]
    assert found == [("007", "1"), ("1e5", "none"), ("12345678901234567890123", "2")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,x,label\n1,2,a\n", "2 columns named 'x'"),
        ("x,,label\n1,2,a\n", "column 2 has values but no name"),
        ("x,label\n1,a\n\n1,2,a\n1,a\n", "line 4: 3 cells, but the header on line 1 has 2"),
        ("x,y,label\n1,2,a\n1,2", "line 3: 2 cells"),
        ('label,x\na,fine\nb,"open\na,lost\nb,lost\n', "line 3: a quoted cell does not end"),
        ("x,label\n1,a\n2,é\n".encode("cp1252"), "line 3: this is not UTF-8"),
        (b"x,label\n" + b"1,a\n" * 99 + b"2,\xe9\n", "line 101: this is not UTF-8"),
        (b"x,label\n" + b"1,a\n" * 99 + b"\xe9\n", "line 101: this is not UTF-8"),
        ("x,label\n1,a\n".encode("utf-16"), "not UTF-8"),
        ('x,label\n"1,234.5",a\n"2,000.0",b\n', "line 2.*'1,234.5' is not a plain number"),
        ("x,label\n12%,a\n15%,b\n", "'12%' is not a plain number"),
        ("x\tlabel\n1,234\ta\n", "'1,234' is not a plain number"),
        ("x;n;label\n1,5;12.000;a\n2,5;7;b\n", "'12.000' is not a plain number such as -1234,5"),
        (gzip.compress(b"x,label\n" + b"1.5,a\n" * 9999, mtime=0)[:-20], "cannot read"),
        (b"PK\x03\x04...", "save the table as CSV"),
    ],
    ids=lambda value: ascii(value)[:30],
)
@pytest.mark.filterwarnings("error")
def test_a_bad_file_names_the_cause(write, content, message):
    with pytest.raises(FileError, match=message):
        events(write(content))


@pytest.mark.parametrize("content", ["x,label", "x,label\n", "x,label\n\n,\n"])
def test_a_header_alone_has_no_rows(write, content):
    assert events(write(content)) == []


def test_tsv_with_and_without_quoting(write):
    plain = write('label\tx\nb\t"open\na\tkept\nb\tsays "hi" too\n')
    assert [row["x"] for row in read_rows(plain)] == ['"open', "kept", 'says "hi" too']
    quoted = write('label\tx\nb\t"two\nlines"\n')
    assert [row["x"] for row in read_rows(quoted)] == ["two\nlines"]


def test_a_row_of_missing_values_is_a_row_and_a_blank_one_is_not(write):
    rows = list(read_rows(write("x,y\n" + "1,2\n" * MANY + ",\nNA,NA\n\n , \n3,\n")))
    assert rows[MANY:] == [{}, {"x": 3}]


def test_a_single_column_of_text(write):
    rows = list(read_rows(write('text\n"hello, you"\nfine; thanks\nbye\n')))
    assert rows == [{"text": "hello, you"}, {"text": "fine; thanks"}, {"text": "bye"}]


def test_a_row_longer_than_a_block(write):
    assert column(write, ["short", "w" * 600_000, "short"])[1] == "w" * 600_000


words = st.text(st.sampled_from('ab é,;|\t"\n\r#'), max_size=6).map(lambda text: f"w{text}w")
rows = st.fixed_dictionaries(
    {
        "whole": st.none() | st.integers(-(2**63), 2**63 - 1),
        "real": st.none() | st.floats(allow_nan=False),
        "flag": st.none() | st.booleans(),
        "text": st.none() | words,
        "label": words,
    }
)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=80,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(rows, min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(write, records, separator):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(records)
    present = [{k: record[k] for k in records[0] if record[k] is not None} for record in records]
    assert repr(list(read_rows(write(text.getvalue())))) == repr(present)
