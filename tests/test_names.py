"""Finding authors' ids in text."""

import random
from unicodedata import normalize

import pytest

from irostereo import Corpus
from irostereo.data.identity.names import Names, without_names


@pytest.mark.parametrize(
    ("name", "post", "expected"),
    [
        ("Tom Becker", "As TOM\n becker said #TomBecker", ["TOM\n becker", "TomBecker"]),
        ("O'Brien", "O’Brien's &amp; O&#39;Brien", ["O’Brien", "O&#39;Brien"]),
        ("maria.garcia", "maria.garcia’s blog", ["maria.garcia"]),
        ("@kevin_k", "hello kevin_k", ["kevin_k"]),
        ("山田太郎", "😀は山田太郎さん", ["山田太郎"]),
        ("bo", "今日はboさんと", ["bo"]),
        ("สมชาย", "ขอบคุณสมชายมาก", ["สมชาย"]),
        ("민수", "민수는 왔다", ["민수"]),
        ("أحمد", "شكرا لأحمد وأَحْمَد", ["أحمد", "أَحْمَد"]),
        ("Иван", "У Ивана нет дивана", ["Иван"]),
        ("José", normalize("NFD", "ﬁne, JOSÉ!"), [normalize("NFD", "JOSÉ")]),
        ("straße", "ＳＴＲＡＳＳＥ", ["ＳＴＲＡＳＳＥ"]),
        ("ΝΊΚΟΣ", "ο νίκος", ["νίκος"]),
        ("a", "a banana", ["a"]),
        ("7", "17 7th 7.", ["7"]),
        ("anna", "savannah", []),
        ("user", "#USER# #URL#", []),
        ("(", "(x) ( y", ["("]),
        ("@", "a @ b", []),
    ],
)
def test_an_id_is_found_as_it_is_written(name, post, expected):
    assert [post[start:end] for start, end in Names([name]).find([post]).get(0, [])] == expected


def test_spans_lead_back_through_any_text():
    rng, noise = random.Random(0), [*"é😀ßﬁİ한ｶ\u200d\n ", "&amp;", "&#x1F600;", "#USER#", "  ", "x", "\ud83d"]
    before = ["".join(rng.choices(noise, k=rng.randrange(12))) for _ in range(300)]
    found = Names(["anna_berg"]).find([f"{text}Anna_Berg.{text}" for text in before])
    assert found == {row: [(len(text), len(text) + 9)] for row, text in enumerate(before)}


def test_training_feeds_keep_their_shape():
    feeds = Corpus(["Anna7", "user", "12"], [["12 #USER#"], ["Hi @anna7, ANNA7's here"], []]).feeds
    cleaned = without_names(feeds)
    assert cleaned == [["12 #USER#"], ["Hi @xqzj9, XQZJ9's here"], []]
    assert cleaned[0] is feeds[0] and cleaned[1].author == "user" and "anna7" in feeds[1][0]
    assert without_names([["Anna7"]]) == [["Anna7"]]
