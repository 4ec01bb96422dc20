"""What the report holds. `test_report_page` reads it in a browser."""

import json
import random
import re
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import irostereo
from irostereo import Corpus
from irostereo.condensation import Pool
from irostereo.data.identity.names import Names
from irostereo.encoders import StyleCounts
from irostereo.study.report import quotes
from irostereo.study.report.anonymity import identifying
from irostereo.study.report.faithfulness import removal_effects, sign_agreement, sign_stability


def data_of(report):
    return json.loads(re.search('type="application/json">(.*?)</script>', report.html)[1])


def shown(author):
    return [post for side in author["sides"] for post in side]


def section(report, name):
    return re.sub(r"\s+", " ", re.sub("<.*?>", "", re.search(f'id="{name}">(.*?)</section>', report.html, re.S)[1]))


MODELS = {
    "irony": lambda demo: irostereo.load("irony"),
    "pan22": lambda demo: irostereo.load("pan22"),
    "from 0.1": lambda demo: irostereo.load(Path(__file__).parent / "stored" / "format1-default.irostereo"),
    "four classes": lambda demo: irostereo.Profiler(rounds=5).fit(demo.feeds, [1, 2, 3, 4] * 8),
    "habits alone": lambda demo: irostereo.Profiler(rounds=20, experts=["habits"]).fit(demo.feeds, demo.labels),
    "pipeline": lambda demo: make_pipeline(Pool(StyleCounts()), StandardScaler(), LogisticRegression(C=0.05)).fit(
        demo.feeds, demo.labels
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_page_agrees_with_predict_and_score_posts(name, demo):
    model = MODELS[name](demo)
    corpus = Corpus([*demo.ids[:6], "one", "silent"], [*demo.feeds[:6], ["Just the one post today."], []])
    data = data_of(irostereo.explain(corpus, model))
    rows = irostereo.predict(corpus, model).rows_by_key("author", named=True, unique=True)
    posts = irostereo.score_posts(corpus, model)
    assert data["authors"].pop()["status"] == "no_posts" and len(data["authors"]) == 7
    for author in data["authors"]:
        row, label = rows[author["id"]], data["classes"][author["target"]]
        assert author["status"] == row["status"] and row["label"] in (None, data["classes"][author["named"]])
        odds = data["baseline"][author["target"]] + sum(total for _, total in author["totals"])
        assert [expit(odds), author["path"][-1]] == pytest.approx([row[f"p_{label}"]] * 2, abs=1e-3)
        own = posts.filter(author=author["id"])
        pushes = {quotes.readable([text], 1000)[0]: push for text, push in own["text", f"contribution_{label}"].rows()}
        assert all(post[0] == pytest.approx(pushes[post[1]], rel=1e-3) for post in shown(author))
        assert max(map(abs, pushes.values())) == pytest.approx(max(abs(post[0]) for post in shown(author)), rel=1e-3)
        if name == "irony":
            assert author["share"] == pytest.approx(
                [row["ironic_share"], row["share_low"], row["share_high"]], abs=1e-3
            )


def test_the_path_is_the_verdict_on_the_first_posts(demo):
    model, feed = irostereo.load("pan22"), demo.feeds[3]
    authors = data_of(irostereo.explain(Corpus(["a", "b", "c"], [feed[:1], feed[:3], feed]), model))["authors"]
    for author in authors:
        starts = [feed[:count] for count in (1, 2, 5, 10) if count < author["posts"]] + [feed[: author["posts"]]]
        assert author["path"] == pytest.approx(model.predict_proba(starts)[:, author["target"]], abs=1e-3)


def planted(demo, words):
    """Return the demo corpus with one of `words` in every other post of each class."""
    labels = [f"class{row % len(words)}" for row in range(len(demo))]
    feeds = [
        [f"{post} {words[row % len(words)]}" if at % 2 else post for at, post in enumerate(feed)]
        for row, feed in enumerate(demo.feeds)
    ]
    return Corpus(demo.ids, feeds, labels)


@pytest.mark.parametrize("words", [("zebra", "quartz"), ("zebra", "ラーメン", "كُرَةٌ")])
def test_a_planted_word_is_marked_and_contrasted(words, demo):
    corpus = planted(demo, words)
    model = irostereo.Profiler(rounds=20).fit(corpus.feeds, corpus.labels)
    report = irostereo.explain(corpus, model)
    assert "trained on these very authors" in report.html
    assert all(
        re.sub("[\u064b-\u065f]", "", word) in re.sub("[\u064b-\u065f]", "", section(report, "contrast"))
        for word in words
    )
    posts = [(*post, words[author["target"]]) for author in data_of(report)["authors"] for post in author["sides"][0]]
    holding = [(text, signs, word) for _, text, signs, word in posts if text.endswith(word)]
    assert len(holding) > 0.8 * len(posts)
    for text, signs, word in holding:
        shares = np.array([quotes.LEVELS.index(sign) - 12 for sign in signs])
        assert len(shares) == len(text) and shares[-len(word) :].mean() > max(shares[: -len(word)].mean(), 0)


def test_the_overview_is_that_of_prevalence_and_describe(demo):
    report, first = irostereo.explain(demo, "pan22"), irostereo.prevalence(demo, "pan22").row(0, named=True)
    assert f"I {first['share']:.0%} {100 * first['low']:.0f}–{first['high']:.0%}" in section(report, "shares")
    assert f"right for {irostereo.describe('pan22').held_out['accuracy']:.0%}" in section(report, "quality")
    assert "PAN 2022" in report.html and "trained on these" not in report.html
    assert 'id="shares"' not in irostereo.explain(demo, "pan22", authors=demo.ids[:9]).html
    old = irostereo.explain(demo, MODELS["from 0.1"](demo))
    assert "no estimate" in section(old, "shares") and "no held-out" in section(old, "quality")


def test_any_input_serves(tmp_path):
    (tmp_path / "posts.csv").write_text("who,said\n007,Oh great\n")
    for data in tmp_path / "posts.csv", pd.DataFrame({"who": ["007"], "said": ["Oh great"]}):
        report = irostereo.explain(data, author_column="who", text_column="said", authors="007")
        assert [author["id"] for author in data_of(report)["authors"]] == ["007"]


@pytest.mark.parametrize("model", ["irony", "pan22"])
def test_feeds_with_nothing_to_read(model):
    feeds = [[], [" "], ["&#32;"], ["\x01"], ["\ud83d cut"]]
    for count in 2, 5:
        report = irostereo.explain(Corpus([*"abcde"][:count], feeds[:count]), model, anonymise=True)
        assert len(data_of(report)["authors"]) == count


def test_saving_replaces_only_a_report(demo, tmp_path):
    report, path = irostereo.explain(demo.take([0])), tmp_path / "page.html"
    path.write_text("my own page")
    with pytest.raises(irostereo.InputError, match="force"):
        report.save(path)
    report.save(path, force=True)
    report.save(path)
    assert path.read_text("utf-8") == report.html


def test_what_cannot_be_explained_is_refused(demo):
    with pytest.raises(irostereo.InputError, match="no explanations"):
        irostereo.explain(demo, irostereo.method("ldse").fit(demo.feeds, demo.labels))
    for options, message in ({"authors": ["x"]}, "'x'"), ({"authors": []}, "no author"), ({"error_rate": 5}, "0 and 1"):
        with pytest.raises(irostereo.InputError, match=message):
            irostereo.explain(demo, **options)


def test_a_large_input_gives_a_small_page_that_says_so(demo, monkeypatch):
    report = irostereo.explain(Corpus([f"a{row}" for row in range(2500)], [demo.feeds[0][:2]] * 2500))
    assert "lists 2,000 of the 2,500 authors" in report.html
    assert [len(shown(author)) for author in data_of(report)["authors"]] == [2] * 2000
    assert len(irostereo.explain(Corpus(["one"], [["word " * 20_000, "x" * 50_000]]), "pan22").html) < 40_000
    monkeypatch.setattr(quotes, "_BYTES", 20_000)
    feeds = [[f"{at}" + "語<" * 500 for at in range(10)]] * 20
    assert len(irostereo.explain(Corpus([f"a{row}" for row in range(20)], feeds)).html.encode()) < 60_000


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("hi @Zebedee. And ＠yan@mastodon.example!", ["@Zebedee", "＠yan@mastodon.example"]),
        ("今日は@tanaka_jpさんと", ["@tanaka_jp"]),
        ("回复@张三 好", ["@张三"]),
        ("mail first.last+x@example.org, please", ["first.last+x@example.org"]),
        ("at annaberg.bsky.social. Or t.me/anna", ["annaberg.bsky.social", "t.me/anna"]),
        ("店はa-b.example.jpです", ["a-b.example.jp"]),
        ("WWW.EXAMPLE.NET Example.Com example.co.uk:80/a", ["WWW.EXAMPLE.NET", "Example.Com", "example.co.uk:80/a"]),
        ("see /u/spez and r/pics", ["/u/spez"]),
        ("call 555-0142, +44 (0)20 7946 0000 or ٠٥٥٥٠١٤٢", ["555-0142", "+44 (0)20 7946 0000", "٠٥٥٥٠١٤٢"]),
        ("06 12 34 56 78", ["06 12 34 56 78"]),
        ("e.g. 3.5 stars in 2026... and/or so.It was 1,000,000", []),
    ],
)
def test_addresses_and_numbers_are_found(post, expected):
    assert [post[start:end] for start, end in identifying([post], Names([]))[0]] == expected


ALPHABETS = ["bdgkmpvwéñü", "бгджзклмпф", "βγδζθλμξπσ", "بتجدرسشصعق", "בגדהזחטלסע", "कखगघचछजझटठ"]
ALPHABETS += ["山田川村木林森石井原", "さしすせそたちつてと", "กขคงจฉชซญด", "민수지영호준서현우진"]


@pytest.mark.parametrize("seed", range(2))
def test_no_planted_id_reaches_the_page_or_the_model(seed, demo, tmp_path):
    rng, ids, parts = random.Random(seed), [], []
    for row in range(20):
        first, last = ("".join(rng.choices(ALPHABETS[row % 10], k=rng.randint(4, 6))) for _ in range(2))
        shape = rng.choice(["{0}", "@{0}", "{0} {1}", "{0}.{1}", "{0}'{1}", "{0}_{1}77", "{0}-{1}"])
        ids.append(shape.format(first.title(), last))
        parts.append(first)
    spellings = [str, str.upper, str.lower, lambda name: unicodedata.normalize("NFD", name)]
    spellings.append(lambda name: "".join(f"&#{ord(sign)};" for sign in name))
    frames = ["{1} {0}", "{0}’s {1}", "({0}) {1}", "今日は{0}さんと {1}", "{1} #{0}", "{1} " * 40 + "{0}"]

    def mention(post, row):  # each class names its own half of the authors, so the names would tell the classes apart
        return rng.choice(frames).format(rng.choice(spellings)(rng.choice(ids[row % 2 :: 2]).lstrip("@")), post)

    feeds = [[mention(post, row) for post in feed] for row, feed in enumerate(demo.feeds[:20])]
    corpus = Corpus(ids, feeds, [ids[0], "other"] * 10)

    def leaked(text):
        text = unicodedata.normalize("NFC", text).casefold()
        return [part for part in parts if part.casefold() in text]

    unaware = irostereo.Profiler(rounds=20).fit([*map(list, feeds)], corpus.labels)  # plain lists carry no ids
    assert len(leaked(irostereo.explain(Corpus([f"{row}" for row in range(20)], feeds), unaware).html)) > 10
    for model in unaware, "irony":
        assert not leaked(irostereo.explain(corpus, model, anonymise=True).html)
    assert not leaked(irostereo.explain(corpus, unaware, anonymise=True, authors=ids[:2]).html)

    def stored(model):
        irostereo.save(model, tmp_path / "model.irostereo")
        with zipfile.ZipFile(tmp_path / "model.irostereo") as archive:
            manifest = json.dumps(json.loads(archive.read("model.json")), ensure_ascii=False)
            files = [archive.read(name) for name in archive.namelist()]
        return manifest + "".join(file.decode(code, "ignore") for file in files for code in ("utf-8", "utf-32-le"))

    assert leaked(stored(unaware.fit([*map(list, feeds)], ["a", "b"] * 10)))
    assert not leaked(stored(irostereo.Profiler(rounds=20).fit(corpus.feeds, ["a", "b"] * 10)))


def test_a_name_that_straddles_the_cut_is_hidden_whole():
    post = "a " * (quotes.LONGEST // 2 - 2) + "Zebedee Quill and more"
    (author,) = data_of(irostereo.explain(Corpus(["Zebedee Quill"], [[post]]), anonymise=True))["authors"]
    assert shown(author)[0][1].endswith("a [hidden] …")


def test_the_posts_shown_are_those_that_mattered(data_dir):
    model, feeds = irostereo.load("pan22"), irostereo.read(data_dir / "pan20-train" / "en").feeds[:30]
    top, chance = np.mean([removal_effects(model, feed) for feed in feeds], axis=0)
    assert top >= 3 * chance and sign_agreement(model, feeds) >= 0.99
    assert np.mean([sign_stability(model, feed) for feed in feeds]) >= 0.93
