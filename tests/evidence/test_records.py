import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpgasec.errors import InputError
from fpgasec.evidence.records import Counts, read_records
from fpgasec.model.load import load_design
from fpgasec.resources import shipped

GATEWAY = load_design(shipped("models") / "gateway.fsml")
EXPECTED = {"extract(Aes)": Counts(1, 3), "transfer(Tenant -> Shell via Bus)": Counts(1, 1)}


def read(tmp_path, content):
    path = tmp_path / "attempts.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_records(path, GATEWAY)


@pytest.mark.parametrize(
    "text",
    [
        "action,successes,attempts\nextract(Aes),1,3\ntransfer(Tenant -> Shell via Bus),1,1\n",
        "\ufeffPen test;;\r\n;;\r\nACTION;Successes;Attempts\r\nextract(Aes);1;3\r\n;;\r\n"
        "transfer(Tenant->Shell via Bus);1,0;1\r\nTotal;2;4",
        "note\tattempts\taction\tsuccesses\nx\t1\textract( Aes )\t1\ny\t2\textract(Aes)\t0\n"
        "z\t1\ttransfer(Tenant → Shell via Bus)\t1\n",
        "\n" * 200 + "action,successes,attempts\nextract(Aes),1,3\ntransfer(Tenant -> Shell via Bus),1,1\n",
        "action;successes;attempts\nextract(Aes);1E+00;3,00E+00\ntransfer(Tenant -> Shell via Bus);1.0;1e0",
        "action,outcome,attempts\nextract(Aes),no,1.0\nextract(Aes),no,\nextract(Aes),yes,1\n"
        "transfer(Tenant -> Shell via Bus),yes,1E+00",
        'Action,Outcome\nextract(Aes),Failure\nextract(Aes),success\n"extract(Aes)",no\n'
        "transfer(Tenant -> Shell via Bus),TRUE\n",
    ],
)
def test_forms_that_spreadsheets_save(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "action,successes,attempts\n\nextract(Aez),1,3\n",
            r"row 3: unknown action.*did you mean.*extract\(Aes",
        ),
        ("action,successes,attempts\nextract(Aes),4,3\n", "row 2: there are more successes"),
        ("action,successes,attempts\nextract(Aes),-1,3\n", "row 2: `successes` must be a whole number"),
        ("action;successes;attempts\nextract(Aes);1;1.000\n", "ambiguous; write 1 or 1000"),
        ("action,successes,attempts\nextract(Aes),1,2.5E+00\n", "row 2: `attempts` must be a whole number"),
        ("action,successes,attempts\nextract(Aes),1,1e999\n", "row 2: `attempts` must be a whole number"),
        ("action,outcome,successes,attempts\nextract(Aes),success,0,1\n", "row 2: `outcome` is a success"),
        ("action,outcome\nextract(Aes),passed\n", "row 2: `outcome` must be"),
        ('action,outcome\n"extract(Aes),no\nextract(Aes),yes\n', "row 2 is not closed"),
        ("what,how\nextract(Aes),1\n", "no header row"),
        ("action,outcome\n", "records no attempts"),
        ("action,outcome\nextract(Aes),yes\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_mistakes_name_their_row_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


CELLS = st.one_of(
    st.sampled_from(
        [*EXPECTED, "0", "1", "3", "yes", "no", "", "Total", '"', "\0", "\r", "\x1b[2J", "9" * 5000]
    ),
    st.from_regex(r"[-+]?\d{1,4}([ .,]\d{1,3})?(E[-+]?\d{1,4})?", fullmatch=True),
    st.text(max_size=8),
)
HEADERS = ["action", "successes", "attempts"], ["action", "outcome"], ["action", "outcome", "attempts"]
TABLES = st.builds(
    lambda delimiter, header, rows, tail: "\n".join(map(delimiter.join, [header, *rows])).encode() + tail,
    st.sampled_from(",;\t|"),
    st.sampled_from(HEADERS),
    st.lists(st.tuples(st.sampled_from([*EXPECTED]), CELLS, CELLS) | st.lists(CELLS, max_size=4), max_size=4),
    st.just(b"") | st.binary(max_size=4),
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(TABLES)
def test_any_table_gives_counts_or_a_message(tmp_path_factory, content):
    try:
        totals = read(tmp_path_factory.getbasetemp(), content)
    except InputError as error:
        assert "error: " in str(error) and "\x1b" not in str(error)
    else:
        assert totals.keys() <= {action.name for action in GATEWAY.actions}
        assert all(0 <= successes <= attempts > 0 for successes, attempts in totals.values())
