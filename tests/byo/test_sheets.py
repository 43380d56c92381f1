import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsuite_dagster.experiment import sheets
from selfsuite_dagster.experiment.sheets import read_sheet, sheet_text
from selfsuite_dagster.records.errors import BadInput


@pytest.fixture
def read(tmp_path):
    def read(text, columns=("task", "reward")):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return list(read_sheet(path, columns))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "task,reward\na,0.5\nb,1\n",
        "\ufeffTask;REWARD\r\na;0,5\r\nb;1,0\r\n",
        "sep=;\nResults, by task;\n;\n Task ;Reward;\n\na;0,50;\n;;\nb;TRUE;\n",
        'task\treward\ra\t50%\r"b"\tYes',
        'task, reward\na, "0,5"\ntask, reward\nb, 1e0\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert [(row.text("task"), row.number("reward")) for row in read(text)] == [("a", 0.5), ("b", 1.0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('task,reward\n"two\nlines",1\nb,"1,234"\n', "line 4: 'reward' is '1,234', which is ambiguous"),
        ("task;reward\na;1.234\n", "line 2: 'reward' is '1.234', which is ambiguous. Write 1234 or 1,234"),
        ("task,reward\na,0,5\n", "line 2: more cells than the header"),
        ("task,reward\na,nan\n", "line 2: 'reward' is 'nan'"),
        ("task,reward\na\n", "line 2: 'reward' is empty"),
        ("Title\ntask,score\na,1\n", "line 2: no column 'reward'"),
        ("task,reward,Reward\na,1,0\n", "two columns are named 'reward'"),
        ('task,reward\n"a,1\nb,1\n', "line 2: the quotes in this row are broken"),
        ("task,reward\nnée,1\n".encode("cp1252"), "CSV UTF-8"),
        ("", "is empty"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(read, text, message):
    with pytest.raises(BadInput, match=message):
        [row.number("reward") for row in read(text)]


def test_yes_and_no_come_in_any_case(read):
    rows = read("task;reward\na;YES\nb;no\nc;True\nd;0\ne;1,00\nf;0,5\n")
    assert [row.flag("reward") for row in rows[:5]] == [True, False, True, False, True]
    with pytest.raises(BadInput, match=r"line 7: .* Write yes or no"):
        rows[5].flag("reward")


def test_a_table_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(sheets.MAX_BYTES + 1)
    with pytest.raises(BadInput, match="limit of 200 MB"):
        list(read_sheet(tmp_path / "big.csv", ["task"]))


TEXTS = st.text("=+-@'\";,\t\n a1", max_size=12)


@given(TEXTS)
def test_written_text_is_no_formula_in_any_locale(text):
    written = sheet_text([{"id": "x", "text": text}])
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


@given(TEXTS)
def test_written_text_is_read_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_text(sheet_text([{"id": "x", "text": text, "number": -0.5}]), newline="")
    [row] = read_sheet(path, ["id", "text"])
    assert row.cells == {"id": "x", "text": text.strip(), "number": "-0.5"}
