import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irostereo import InputError
from irostereo.encoders.lexicons.files import open_lexicon, read_dictionary, read_scores
from irostereo.encoders.lexicons.lexicon import highlight
from irostereo.encoders.word_vectors import mean_vectors

HEADER = "%\n1\tone\n02\ttwo\n30\tthree\n%\n"


@pytest.fixture
def counts(tmp_path):
    """Return how many tokens of the posts fall in each of three categories."""

    def count(entries, *posts):
        (tmp_path / "mine.dic").write_text(HEADER + entries, "utf-8")
        scores = read_dictionary(tmp_path / "mine.dic").score([posts])[0]
        return (scores[3:6] * scores[0] * len(posts) / 100).round(9).tolist()

    return count


@pytest.mark.parametrize(
    ("entries", "posts", "expected"),
    [
        ("hat*\t1\nhate*\t2\nhated\t30\n", ["hat hats hate hateful hated ha"], [2, 2, 1]),
        ("hated\t30\nhate*\t2\nhat*\t1\n", ["hat hats hate hateful hated ha"], [2, 2, 1]),
        ("\nOh\t\t1\t\t\r\n\noh\t2 30\n", ["OH no"], [1, 1, 1]),
        ("kind\t1\nof\t2\nkind of\t30\n", ["kind of kind, of"], [1, 1, 1]),
        ("kind of\t30\n", ["so kind", "of you"], [0, 0, 0]),
        ("a b\t1\na b c\t2\n", ["a b c a b"], [1, 1, 0]),
        ("i\t1\nlike*\t2\n(i) like*\t30\n", ["I liked it like that"], [1, 1, 1]),
        ("would\t2\nlike\t1\n(2) like*\t30\n", ["would like, like"], [1, 1, 1]),
        ("kind\t1\t<of>2/30\n", ["kind of kind to kind"], [3, 1, 2]),
        ("we\t2\nlike\t(02 134)1/30\n", ["we like it like so like"], [1, 1, 2]),
        ("don't\t1\ne-mail*\t2\n:)\t30\n(:\t30\n", ["Don’t e-mails :) (: mail"], [1, 1, 2]),
        ("café\t1\n*\t2\nuser\t30\n", ["CAFÉ * #USER# @user"], [1, 1, 0]),
        ("a b c\t1\n", ["a"], [0, 0, 0]),
    ],
)
def test_dictionary_rules(counts, entries, posts, expected):
    assert counts(entries, *posts) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "fine\t1\nno number\n", "line 7: expected a pattern"),
        (HEADER + "word\tone\n", "line 6: expected a pattern"),
        (HEADER + "word\t\n", "line 6: expected a pattern"),
        (HEADER + "word\t9\n", "line 6: category 9"),
        ("word\t1\n", "line 1: expected a line with only %"),
        ("%\none\t1\n%\n", "line 2: expected a new category"),
        ("%\n1\ta\n1\tb\n%\n", "line 3: expected a new category"),
        (HEADER, "no entries"),
        ("%\n1\tcaf\xe9\n%\n", "UTF-8"),
    ],
)
def test_a_malformed_dictionary_is_reported_with_its_line(tmp_path, text, message):
    (tmp_path / "bad.dic").write_text(text, "latin-1")
    with pytest.raises(InputError, match=rf"bad\.dic.*{message}"):
        read_dictionary(tmp_path / "bad.dic")


posts = st.lists(st.sampled_from(["I", "totally", "at", "all", "of", "course", "!", ".", "😂", "xyz", "@ada", "it’s"]))
feeds = st.lists(st.lists(posts.map(" ".join), max_size=3), min_size=1, max_size=3)


@given(feeds)
def test_an_author_is_scored_alone_and_highlights_keep_the_text(feeds):
    lexicon = open_lexicon()
    scores = lexicon.score(feeds)
    assert scores.shape == (len(feeds), len(lexicon.features)) and np.isfinite(scores).all()
    np.testing.assert_allclose(scores[-1], lexicon.score([feeds[-1][::-1]])[0])
    for post, pieces in zip(feeds[0], highlight(lexicon, feeds[0], "certainty"), strict=True):
        assert "".join(piece for piece, _ in pieces) == re.sub("@ada *", "", post).strip()


def test_rates_of_a_worked_example():
    lexicon = open_lexicon()
    row = dict(zip(lexicon.features, lexicon.score([["Oh, I’m TOTALLY surprised... Why?", "(no)"]])[0], strict=True))
    expected = {"words a post": 3, "words a sentence": 2, "certainty": 100 / 6, "I": 100 / 6, "negation": 100 / 6}
    expected |= {"full stop": 50, "comma": 100 / 6, "bracket": 200 / 6, "long words": 200 / 6, "other punctuation": 0}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert len(set(lexicon.features)) == len(lexicon.features)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Filename,WC\na.txt,3\n", "no row for the author b"),
        ('Filename,WC\na.txt,"3,5"\nb.txt,1\n', "row 1: WC is not a number"),
        ("Filename,WC\na.txt,3\na.txt,4\nb.txt,1\n", "row 2: author a again"),
        ("Filename;WC\na.txt;3\n", "no scores"),
        ("", "cannot read"),
    ],
)
def test_a_bad_score_export_is_named(tmp_path, text, message):
    (tmp_path / "scores.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_scores(tmp_path / "scores.csv", ["a", "b"])


@pytest.mark.parametrize(
    "text",
    [
        "Filename,label,ironic,Segment,WC,affect\na.txt,1,1,1,3,0.5\nb.txt,0,0,1,4,1.5\n",
        "author,WC,affect,Label\na,3,0.5,1\nb,4,1.5,0\n",
    ],
)
def test_a_label_in_a_score_export_is_no_feature(tmp_path, text):
    (tmp_path / "scores.csv").write_text(text)
    names, scores = read_scores(tmp_path / "scores.csv", ["a", "b"])
    assert names == ["WC", "affect"] and scores.tolist() == [[3, 0.5], [4, 1.5]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.dicx", '\ufeffDicTerm,hedge,warmth\r\nkind,,X\r\n"kind of",x,\r\nperhap*,X,X\r\n\r\n'),
        ("a.dic", "%\n1 hedge\n2 warmth\n%\nkind 2\nkind of  1\nperhap* 1 2\n"),
    ],
)
def test_other_forms_of_a_dictionary(tmp_path, name, text):
    (tmp_path / "tabs.dic").write_text("%\n1\thedge\n2\twarmth\n%\nkind\t2\nkind of\t1\nperhap*\t1\t2\n")
    (tmp_path / name).write_text(text, "utf-8")
    feeds = [["So kind", "kind of, perhaps"]]
    found, expected = (read_dictionary(tmp_path / file).score(feeds).tolist() for file in (name, "tabs.dic"))
    assert found == expected
    (tmp_path / "weights.dicx").write_text("DicTerm,hedge\nperhaps,0.7\n")
    with pytest.raises(InputError, match="line 2: expected an X"):
        read_dictionary(tmp_path / "weights.dicx")


def test_word_vector_files(tmp_path):
    file = tmp_path / "vectors.vec"
    file.write_text("2 3\nOh 3 0 0 \noh 0 3 0 \n")
    assert mean_vectors(file, ["Oh oh OH"]).tolist() == [[1, 2, 0]]
    file.write_text("oh 1 2\nno 1\n")
    with pytest.raises(InputError, match="line 2"):
        mean_vectors(file, ["no"])
