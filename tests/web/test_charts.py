import pytest

from contest.web.charts import Axis, Chart, Series


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis("x"), [3, 97], ["0", "20", "40", "60", "80", "100"]),
        (Axis("x", whole=True), [5, 5], ["5", "6"]),
        (Axis("x", unit="%"), [-0.3, 0.1], ["−0.3%", "−0.2%", "−0.1%", "0%", "0.1%"]),
        (Axis("x", log=True), [5, 2e6], ["10", "100", "1,000", "10k", "100k", "1M"]),
        (Axis("x", categories=["a", "b"]), [], ["a", "b"]),
    ],
)
def test_ticks_are_round_numbers(axis, values, labels):
    assert [text for _, text in axis.fitted(values).ticks()] == labels


def test_marks_and_table_follow_the_data():
    line = Series("Wins", [(0, 0), (10, 2.5), (20, 5)])
    bars = Series("Ties", [(10, 1)], "bars")
    chart = Chart("Title", "Summary", Axis("x", low=0, high=20), Axis("y"), [line, bars])
    assert [mark.path for mark in chart.marks()] == [
        "M0.00 100.00L50.00 50.00L100.00 0.00h0",
        "M48.00 100.00V80.00H52.00V100.00z",
    ]
    assert chart.rows() == [["0", "0", ""], ["10", "2.5", "1"], ["20", "5", ""]]
