import shutil

import pytest

from irostereo.data.post_sets import SOURCES, SPLITS, read_post_set
from irostereo.runtime.errors import InputError
from irostereo.runtime.files import RESOURCES


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(RESOURCES / "post_sets", tmp_path / "posts")


@pytest.mark.parametrize("name", SOURCES)
def test_splits_do_not_overlap_and_a_sample_keeps_its_labels(name):
    sets = [read_post_set(name, split, demo=True) for split in SPLITS]
    posts = [post for each in sets for post in each.posts]
    assert len(posts) == len(set(posts))
    labels, sample = (
        dict(zip(sets[0].posts, sets[0].labels.tolist(), strict=True)),
        read_post_set(name, demo=True, limit=5),
    )
    assert len(sample.posts) == 5 and sample.labels.tolist() == [labels[post] for post in sample.posts]


def test_a_type_is_four_labels_on_each_of_a_persons_posts(copy):
    (copy / "mbti" / "mbti_1.csv").write_text("type,posts\nENFJ,\"'Hi, all|||see https://example.org||| '\"\n")
    found = read_post_set("personality", data_dir=copy.parent)
    assert found.posts == ["Hi, all", "see #URL#"] and found.labels.tolist() == [[1, 0, 1, 0]] * 2


def test_a_missing_set_says_where_to_get_it(monkeypatch):
    monkeypatch.delenv("IROSTEREO_DATA", raising=False)
    with pytest.raises(InputError, match=r"datasnaek/mbti-type.*--data-dir"):
        read_post_set("personality")


@pytest.mark.parametrize(
    ("name", "file", "text", "message"),
    [
        ("irony", "tweeteval-irony/train_labels.txt", "1\n", "20 posts and 1 labels"),
        ("emotion", "crowdflower-emotion/tweet_emotions.csv", "a,b\n1,2\n", "tweet_emotions.csv"),
        ("personality", "mbti/mbti_1.csv", "type,posts\nXXXX,hello\n", "mbti_1.csv"),
    ],
)
def test_a_malformed_set_is_named(copy, name, file, text, message):
    (copy / file).write_text(text)
    with pytest.raises(InputError, match=message):
        read_post_set(name, data_dir=copy.parent)


def test_the_real_irony_set_has_its_published_sizes(data_dir):
    assert [len(read_post_set("irony", split, data_dir=data_dir).posts) for split in SPLITS] == [2862, 955, 784]
