"""The sentence encoder, the training loop and fine-tuning."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
from sentence_transformers import SentenceTransformer  # noqa: E402
from transformers import AutoTokenizer, BertConfig, BertModel  # noqa: E402

from irostereo.data.post_sets import pool, read_post_set  # noqa: E402
from irostereo.data.text import normalise  # noqa: E402
from irostereo.encoders import PostModel, SentenceEncoder, cache, sentence  # noqa: E402
from irostereo.encoders.neural import fine_tuning  # noqa: E402
from irostereo.encoders.neural.pretrained import MINILM  # noqa: E402
from irostereo.encoders.neural.training import seeded, train, weights_of  # noqa: E402
from irostereo.runtime.errors import InputError  # noqa: E402

POSTS = ["Oh, great.", "@ada the bridge reopens in June", "", "Oh, great.", "so very long " * 120, "🙄 ça va"]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IROSTEREO_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(MINILM)


def save_tiny(folder, tokenizer, seed=0):
    config = BertConfig(hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=16)
    with seeded(seed):
        BertModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, tokenizer):
    return save_tiny(tmp_path_factory.mktemp("tiny"), tokenizer)


def count_calls(monkeypatch, module, name):
    """Count calls without changing the function's identity in cache keys."""
    calls, function = [], getattr(module, name)

    def counting(*args, **kwargs):
        calls.append(args)
        return function(*args, **kwargs)

    counting.__module__, counting.__qualname__ = function.__module__, function.__qualname__
    monkeypatch.setattr(module, name, counting)
    return calls


def test_vectors_are_those_of_sentence_transformers():
    reference = SentenceTransformer(MINILM).encode(POSTS)
    np.testing.assert_allclose(SentenceEncoder(precision="float32").encode(POSTS), reference, atol=1e-5)
    halved = SentenceEncoder(precision="bfloat16").encode(POSTS)
    assert halved.dtype == np.float32 and (halved * reference).sum(axis=1).min() >= 0.999


def test_a_model_keeps_its_own_pooling_and_length_limit(tiny, tmp_path):
    model = SentenceTransformer(tiny)
    model[1], model.max_seq_length = type(model[1])(16, pooling_mode="max"), 6
    model.save(str(tmp_path / "max"))
    ours = SentenceEncoder(tmp_path / "max", precision="float32").encode(POSTS)
    np.testing.assert_allclose(ours, model.encode(POSTS), atol=1e-5)


def test_layers_keeps_the_first_blocks(tiny, tokenizer):
    states = BertModel.from_pretrained(tiny)(**tokenizer(POSTS[1], return_tensors="pt"), output_hidden_states=True)
    ours = SentenceEncoder(tiny, layers=1, precision="float32").encode(POSTS[1:2])
    np.testing.assert_allclose(ours, states.hidden_states[1].mean(dim=1).detach(), atol=1e-5)


def test_weights_precision_depth_and_cleaning_each_miss_the_cache(tmp_path, tokenizer, monkeypatch):
    folder, calls = save_tiny(tmp_path / "model", tokenizer), count_calls(monkeypatch, sentence, "_embed")
    encoder = SentenceEncoder(folder, precision="float32")
    first = encoder.encode(POSTS)
    assert np.array_equal(encoder.encode(POSTS[::-1]), first[::-1]) and len(calls) == 1
    for change in ({"precision": "bfloat16"}, {"layers": 1}, {"max_tokens": 4}):
        assert not np.array_equal(SentenceEncoder(**encoder.get_params() | change).encode(POSTS), first)
    encoder.encode(normalise(POSTS[:2]))
    assert len(calls) == 5 and calls[-1][1] == ["#USER# the bridge reopens in June"]
    fitted = SentenceEncoder(folder).fit()
    save_tiny(folder, tokenizer, seed=1)
    assert not np.allclose(encoder.encode(POSTS), first, atol=0.01)
    with pytest.raises(InputError, match="has changed"):
        fitted.encode(POSTS)


def test_no_posts_and_no_cache(tiny):
    assert SentenceEncoder(tiny, cache=False).encode([]).shape == (0, 16)
    SentenceEncoder(tiny, cache=False).encode(POSTS)
    assert not cache.contents()


def test_bad_input_is_named(tiny, tmp_path):
    with pytest.raises(InputError, match=rf"{tmp_path.name}.*preset cpu"):
        SentenceEncoder(tmp_path).encode(POSTS)
    with pytest.raises(InputError, match="from 1 to 2"):
        SentenceEncoder(tiny, layers=3).encode(POSTS)
    for posts in ("one string", ["a post", None]):
        with pytest.raises(InputError, match="list of strings"):
            SentenceEncoder(tiny).encode(posts)


def run_loop(die_at=None, **options):
    with seeded(0):
        x, network = torch.randn(12, 3), torch.nn.Sequential(torch.nn.Dropout(0.3), torch.nn.Linear(3, 1))
    steps = []

    def step(rows):
        steps.append(rows)
        if len(steps) == die_at:
            raise KeyboardInterrupt
        return {"loss": (network(x[rows]) - x[rows, :1]).square().mean()}

    optimiser = torch.optim.Adam(network.parameters(), 0.3)
    validate = lambda: {"val_loss": (network(x) - x[:, :1]).square().mean(), "outputs": network(x)}  # noqa: E731
    history = train(network, optimiser, step, range(12), epochs=5, batch_size=4, validate=validate, **options)
    return history, weights_of(network), steps


def test_a_resumed_run_ends_where_an_unbroken_one_does():
    with pytest.raises(KeyboardInterrupt):
        run_loop(die_at=11, checkpoint="key")
    *resumed, steps = run_loop(checkpoint="key")
    np.testing.assert_equal(resumed, list(run_loop()[:2]))
    assert len(steps) == 6 and not cache.contents()


def test_each_epoch_sees_every_row_once_and_leaves_the_global_seed_alone():
    before = torch.get_rng_state()
    *_, steps = run_loop(lengths=np.arange(12) % 5)
    assert (np.sort(np.reshape(steps, (5, 12))) == np.arange(12)).all()
    assert torch.equal(before, torch.get_rng_state())
    assert not np.array_equal(steps, run_loop(lengths=np.arange(12) % 5, seed=1)[2])


def test_training_rows_labels_and_seed_each_miss_the_cache(tiny, monkeypatch):
    irony, calls = read_post_set("irony", demo=True), count_calls(monkeypatch, fine_tuning, "train")

    def encodings(posts, labels, seed=0):
        return PostModel(tiny, epochs=1, learning_rate=1e-3, random_state=seed).fit(posts, labels).encode(POSTS)

    first = encodings(irony.posts, irony.labels)
    assert np.array_equal(first, encodings(irony.posts, irony.labels)) and len(calls) == 1
    changes = [(irony.posts[2:], irony.labels[2:]), (irony.posts, 1 - irony.labels), (irony.posts, irony.labels, 1)]
    assert not any(np.array_equal(first, encodings(*change)) for change in changes)
    with cache.disabled():
        assert np.array_equal(first, encodings(irony.posts, irony.labels))


def test_each_task_of_a_pooled_set_learns_its_own_labels(tiny):
    both = pool([read_post_set(name, demo=True) for name in ("irony", "hate")])
    model = PostModel(tiny, pooling="mean", learning_rate=3e-3, batch_size=10, epochs=20, monitor=None)
    model.set_params(train_embeddings=True).fit(both.posts, both.labels)
    assert [model.score(both.posts, both.labels, task) for task in (0, 1)] == [1, 1]


def test_all_tasks_are_answered_by_one_pass_and_each_by_its_own_head(tiny, monkeypatch):
    model = PostModel(tiny, epochs=1, monitor=None).fit(POSTS, np.arange(6)[:, None] % [3, 2, 4])
    encodings, passes, infer = torch.tensor(model.encode(POSTS)), [], fine_tuning.PostNetwork.infer
    monkeypatch.setattr(fine_tuning.PostNetwork, "infer", lambda *given: passes.append(1) or infer(*given))
    for task in range(3):
        weight, bias = (torch.tensor(model.weights_[f"tasks.{task}.{part}"]) for part in ("weight", "bias"))
        expected = torch.nn.functional.linear(encodings, weight, bias).softmax(dim=1)
        np.testing.assert_allclose(model.predict_proba(POSTS, task), expected, atol=1e-5)
    assert len(passes) == 1


def test_frozen_embeddings_stay_out_of_the_weights_and_the_best_epoch_is_kept(tiny):
    irony, held = (read_post_set("irony", split, demo=True) for split in ("train", "test"))
    model = PostModel(tiny, learning_rate=1e-2, epochs=4, monitor="val_loss")
    model.fit(irony.posts, irony.labels, validation=(held.posts, held.labels))
    losses = [epoch["val_loss"] for epoch in model.history_]
    loss = -np.log(np.take_along_axis(model.predict_proba(held.posts), held.labels, axis=1)).mean()
    assert np.abs(np.array(losses) - loss).argmin() == np.argmin(losses)
    assert not any("embeddings" in name for name in model.weights_)
