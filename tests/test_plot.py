"""Every table has a picture that shows its numbers, and users' text stays text."""

import io
from datetime import date
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest

import irostereo
from irostereo import InputError
from irostereo.evaluation.comparison import comparison
from irostereo.evaluation.plots import render
from irostereo.study.contrast import contrast
from irostereo.study.plot import plot

AWKWARD = [r"$\frac{$", "_hidden", "<b>&\x07"]
MONTHS = [date(2026, month, 1) for month in (1, 2, 3)]


def verdicts(authors, periods=None, **columns):
    table = pl.DataFrame({"author": authors, "label": "I", "status": "ok", "p_I": 0.7, "p_NI": 0.3, **columns})
    return table.join(pl.DataFrame({"period": periods}), how="cross") if periods else table


def shares(groups, periods=None):
    keys = pl.DataFrame({"town": groups})
    keys = keys.join(pl.DataFrame({"period": periods}), how="cross") if periods else keys
    values = pl.DataFrame({"label": ["a", "b"], "share": [0.25, None], "low": [0.1, 0], "high": [0.4, 1], "authors": 9})
    return keys.join(values, how="cross")


TABLES = {
    "verdicts": verdicts(AWKWARD),
    "ironic shares": verdicts(AWKWARD, ironic_share=0.2, share_low=0.1, share_high=0.4),
    "verdicts by period": verdicts(AWKWARD, MONTHS),
    "labels alone": pl.DataFrame({"author": [1, 2, 3], "label": AWKWARD, "status": "ok", "p_a": None}),
    "posts": pl.DataFrame({"author": AWKWARD, "text": "hi", "contribution_I": 0.1, "contribution_NI": -0.1}),
    "shares": shares(AWKWARD),
    "shares by period": shares(AWKWARD, MONTHS),
    "contrast": pl.DataFrame({"term": AWKWARD, "label": "a", "effect": 0.5, "low": 0.1, "high": 0.9, "q": 0.01}),
}


def texts(drawn):
    return " | ".join(ElementTree.fromstring(render(drawn, "svg")).itertext())


@pytest.mark.parametrize("name", TABLES)
def test_names_are_shown_as_written_from_polars_and_from_pandas(name):
    shown = texts(plot(TABLES[name]))
    assert all(text.strip("\x07") in shown for text in AWKWARD)
    assert texts(plot(pd.read_csv(io.StringIO(TABLES[name].write_csv())))) == shown


def test_the_marks_stand_at_the_numbers(demo):
    table = contrast(demo, top=4)
    intervals, dots = plot(table).axes[0].collections
    first = table.filter(label="I").sort("effect", descending=True)
    np.testing.assert_allclose(dots.get_offsets()[:, 0], first["effect"])
    np.testing.assert_allclose(np.array(intervals.get_segments())[:, :, 0], first["low", "high"].to_numpy())


def test_evaluations_and_comparisons_are_drawn(demo):
    results = [irostereo.evaluate("ldse", demo, folds=2, seed=seed, name=AWKWARD[seed]) for seed in (0, 1)]
    counts = [int(text.get_text()) for text in plot(results[0]).axes[0].texts]
    assert sum(counts) == 32 and counts[0] + counts[3] == results[0].correct.sum()
    assert AWKWARD[0] in texts(plot(comparison(results)))


def test_a_crowd_is_summarised_and_what_is_left_off_is_said():
    authors = [*map(str, range(500))]
    assert sum(bar.get_height() for bar in plot(verdicts(authors)).axes[0].patches) == 500
    assert plot(verdicts(authors, MONTHS)).axes[0].lines[0].get_ydata() == pytest.approx([0.7] * 3)
    assert plot(shares(authors)).get_suptitle().startswith("60 of 500 groups")


def test_a_picture_shows_in_a_notebook_and_is_saved_by_its_suffix(tmp_path):
    table = TABLES["shares"]
    assert plot(table)._repr_png_().startswith(b"\x89PNG")
    plot(table, tmp_path / "shares.pdf")
    assert (tmp_path / "shares.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("table", "message"),
    [(pl.DataFrame({"x": [1]}), "draws the tables of"), (TABLES["shares"][:0], "no rows"), ([1, 2], "not a list")],
)
def test_what_cannot_be_drawn_is_explained(table, message):
    with pytest.raises(InputError, match=message):
        plot(table)


@pytest.mark.parametrize("authors", [12, 100])
def test_a_kept_column_parts_the_picture_into_groups(authors):
    people = {"author": [*map(str, range(authors))], "age": range(authors), "town": ["Ely", "Rye"] * (authors // 2)}
    table = pl.DataFrame(people | {"label": "I", "status": "ok", "p_I": [0.1, 0.9] * (authors // 2), "p_NI": 0.5})
    posts = table.select(*people, text=pl.lit("hi"), p_ironic="p_I")
    monthly = table.join(pl.DataFrame({"period": MONTHS}), how="cross")
    for each in table, posts, monthly, table.drop("p_I", "p_NI"):
        assert all(name in texts(plot(each)) for name in ("Ely", "Rye"))
    assert [line.get_ydata()[0] for line in plot(monthly).axes[0].lines] == pytest.approx([0.1, 0.9])
