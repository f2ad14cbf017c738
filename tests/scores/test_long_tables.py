"""pandas reads long tables. It must give what the reading of short ones gives."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ridgematch as rm
from ridgematch.tables import reading
from ridgematch.tables.cells import Headings

NUMBERS = st.sampled_from(
    [
        "1",
        "-2.5",
        "1e-3",
        "0.1234567890123456789",
        "nan",
        "NA",
        "#N/A",
        "",
        "1_0",
        "x",
        "0,5",
        "True",
    ]
)
TEXTS = st.sampled_from(["a", "007", "NA", "", '"b c"', "'=1", "é", "7_1#2"])
ROWS = st.lists(
    st.tuples(TEXTS, NUMBERS, NUMBERS, TEXTS, st.sampled_from([3, 4, 4, 4, 5])), max_size=4
)


def outcome(content, width):
    try:
        table = reading.Table(content, Headings({"score": ["score"]}, {"score"}))
        numbers, texts = table.read([1, 2][: width - 1])
    except rm.InputError as error:
        return str(error)
    return np.nan_to_num(numbers, nan=-1).tolist(), [own.listed() for own in texts.values()]


@settings(max_examples=300)
@given(
    ROWS, st.sampled_from(",;\t "), st.sampled_from(["\n", "\r\n", "\r", "\n\n"]), st.integers(2, 4)
)
def test_both_readings_agree(rows, mark, end, width):
    lines = [["id", "score", "other", "note"][:width], *[["a", "1.5", "2", "b"][:width]] * 5]
    lines += [[*row[:4], "more"][: width + row[4] - 4] for row in rows]
    content = "A title" + end + "".join(mark.join(line) + end for line in lines)
    short = outcome(content, width)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "_SHORT_TEXT", 0)
        assert outcome(content, width) == short


def test_a_regular_long_table_is_read_exactly_and_by_pandas(monkeypatch):
    values = np.random.default_rng(0).normal(size=5000)
    monkeypatch.setattr(reading.Table, "_row_by_row", None)
    for mark, point in ((" ", "."), (";", ","), (",", ".")):
        lines = (
            f"p{n}{mark}{value!r}".replace(".", point) for n, value in enumerate(values.tolist())
        )
        assert outcome("\n".join(lines), 2)[0] == values[:, None].tolist()


def test_wide_table_takes_memory_in_proportion_to_its_size(tmp_path, monkeypatch):
    # Reading reserves, but does not touch, a buffer of this size.
    monkeypatch.setattr("ridgematch.tables.text.MAX_TEXT_BYTES", 1 << 21)
    scores = np.random.default_rng(0).random((2, 50_000))
    for name, row in zip("ab", scores, strict=True):
        np.savetxt(tmp_path / f"{name}.txt", row[None])
    tracemalloc.start()
    result = rm.evaluation.evaluate_file(tmp_path / "a.txt", tmp_path / "b.txt", "distance").result
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.eer == rm.evaluate(*scores).eer
    assert peak_bytes < 50 * (tmp_path / "a.txt").stat().st_size
