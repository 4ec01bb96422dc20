import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_selection import f_classif
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import irostereo
from irostereo import InputError
from irostereo.papers.jang.method import CLASSIFIERS, Jang
from irostereo.papers.jang.protocol import band_removal, repeated_holdout
from irostereo.papers.jang.selection import TopShare, r_squared

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def described(jang, feeds):
    return make_pipeline(*jang.describing_steps()).fit_transform(feeds)


def fits_saves_and_loads(jang, demo, tmp_path):
    feeds = [feed[:6] for feed in demo.feeds[:12]]
    probabilities = jang.fit(feeds, list("abc") * 4).predict_proba([*feeds[:2], []])
    assert probabilities.shape == (3, 3) and np.allclose(probabilities.sum(axis=1), 1)
    irostereo.save(jang, tmp_path / "model")
    np.testing.assert_allclose(irostereo.load(tmp_path / "model").predict_proba([*feeds[:2], []]), probabilities)


@pytest.mark.parametrize(
    "parameters",
    [
        *({"classifier": name} for name in CLASSIFIERS),
        {"representation": "tfidf", "ngrams": 2, "share": 0.5},
        {"representation": "tfidf", "classifier": "gaussian-process"},
        {"representation": "document", "model": MINILM},
        {"representation": "posts", "model": MINILM},
        {"representation": "fine-tuned", "model": MINILM, "max_tokens": 16, "epochs": 1},
    ],
    ids=str,
)
def test_every_system_fits_saves_and_loads(parameters, demo, tmp_path):
    if "model" in parameters:
        pytest.importorskip("sentence_transformers")
    fits_saves_and_loads(Jang(**parameters), demo, tmp_path)


def test_the_paper_preset_fine_tunes_distilbert(demo):
    pytest.importorskip("sentence_transformers")
    jang = Jang("fine-tuned", model="distilbert/distilbert-base-uncased", max_tokens=8, epochs=1)
    assert jang.fit(demo.feeds[:2], ["a", "b"]).predict_proba(demo.feeds[:1]).shape == (1, 2)
    assert len(jang.pipeline_[-1].history_) == 1


def test_glove_from_a_file_equals_a_model_of_the_hubs_kind(tmp_path):
    library = pytest.importorskip("sentence_transformers")
    from sentence_transformers.sentence_transformer.modules import Pooling, WordEmbeddings

    (tmp_path / "glove.txt").write_text("monday 1 0\nrain 0 3\nbridge 2 2\n")
    words = WordEmbeddings.from_text_file(str(tmp_path / "glove.txt"))
    library.SentenceTransformer(modules=[words, Pooling(2)]).save(str(tmp_path / "glove"))
    feeds = [["monday rain", "rain"], ["bridge"]]
    for model in ("glove.txt", "glove"):
        features = described(Jang("glove", model=str(tmp_path / model)), feeds)
        np.testing.assert_allclose(features, [[1 / 3, 2], [2, 2]], rtol=1e-6)


def test_the_svm_answers_as_scikit_learns(demo):
    jang, labels = Jang(), np.random.default_rng(0).integers(2, size=20)
    features = described(jang, demo.feeds)
    plain = make_pipeline(StandardScaler(), SVC()).fit(features[:20], labels)
    assert (jang.fit(demo.feeds[:20], labels).predict(demo.feeds) == plain.predict(features)).all()


def test_one_author_a_class_is_enough():
    assert Jang().fit([["Oh, totally!"], ["the bridge"]], ["I", "NI"]).predict([["Oh, totally!"]]) == ["I"]


def test_r_squared_is_the_anova_statistic_rescaled():
    features, labels = np.random.default_rng(0).normal(size=(30, 5)), np.arange(30) % 3
    f = f_classif(features, labels)[0]
    np.testing.assert_allclose(r_squared(features, labels), 2 * f / (2 * f + 27))


def test_ranking_on_all_authors_finds_signal_in_noise_and_the_leak_free_protocol_does_not():
    random = np.random.default_rng(0)
    feeds = [[" ".join(f"w{n}" for n in random.integers(400, size=100))] for _ in range(60)]
    noise = irostereo.Corpus(list(map(str, range(60))), feeds, [0, 1] * 30)
    leaky, clean = (repeated_holdout(Jang("tfidf", share=0.1), noise, 10, leak) for leak in (True, False))
    assert leaky["right"].sum() / 120 > 0.8 and clean["right"].sum() / 120 < 0.65


def test_the_band_is_found_and_scaled_without_the_scored_authors(demo, monkeypatch):
    sizes = []
    for kind in TopShare, StandardScaler:
        monkeypatch.setattr(kind, "fit", lambda self, X, y, fit=kind.fit: sizes.append(len(X)) or fit(self, X, y))
    band_removal(Jang(), demo, splits=2, draws=1)
    assert set(sizes) == {int(0.8 * len(demo))}


@pytest.mark.parametrize("representation", ["lexicon", "tfidf", "document", "posts"])
def test_every_representation_reads_the_same_text(representation):
    if representation in ("document", "posts"):
        pytest.importorskip("sentence_transformers")
    feeds = [["so sure"], ["@ada so sure #mondays https://example.org"], ["so sure"]]
    plain, tagged, _ = sparse.csr_array(described(Jang(representation, model=MINILM), feeds)).toarray()
    np.testing.assert_allclose(tagged, plain, atol=1e-6)


def test_a_dictionary_travels_with_the_model_and_an_edited_one_is_read_again(tmp_path):
    file, feeds = tmp_path / "mine.dic", [["aaa"], ["aaa"], ["bbb"], ["bbb"]]
    for word, expected in (("bbb", [0, 0, 100, 100]), ("aaa", [100, 100, 0, 0])):
        file.write_text(f"%\n1\tmine\n%\n{word}\t1\n")
        assert described(Jang(root=False, dictionary=str(file)), feeds)[:, 3].tolist() == expected
    irostereo.save(Jang(dictionary=str(file)).fit(feeds, list("xxyy")), tmp_path / "model")
    file.unlink()
    assert irostereo.load(tmp_path / "model").predict(feeds).tolist() == list("xxyy")


def test_exported_scores_reach_their_authors(tmp_path):
    corpus, scores = tmp_path / "posts.csv", tmp_path / "scores.csv"
    corpus.write_text("author,text,label\nada,one,I\nbob,two,NI\ncy,three,I\ndi,four,NI\n")
    scores.write_text("Filename,Segment,certain\ndi.txt,1,0\ncy.txt,1,9\nbob.txt,1,1\nada.txt,1,8\n")
    read, jang = irostereo.read(corpus), Jang(root=False, scores=str(scores), scores_corpus=str(corpus))
    assert described(jang, [*read.feeds, []]).ravel().tolist() == [8, 1, 9, 0, 0]
    assert jang.fit(read.feeds, read.labels).score(read.feeds, read.labels) == 1
    with pytest.raises(InputError, match="Feed 0 is not in"):
        jang.predict([["five"]])
    scores.write_text("Filename,certain\nada.txt,8\nbob.txt,1\ndi.txt,0\n")
    with pytest.raises(InputError, match="no row for the author cy"):
        jang.fit(read.feeds, read.labels)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"representation": "liwc"}, "no representation"),
        ({"classifier": "knn"}, "no classifier"),
        ({"share": 30}, "at most 1"),
        ({"dictionary": "nowhere.dic"}, "nowhere.dic: cannot read"),
        ({"scores": "scores.csv"}, "scores_corpus"),
        ({"representation": "tfidf"}, "three authors"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(InputError, match=message):
        Jang(**parameters).fit([["one"], ["two"], ["three"], ["four"]], list("abab"))


def test_accuracy_on_pan22(pan22):
    assert irostereo.evaluate(Jang(), pan22).correct.mean() >= 0.88
