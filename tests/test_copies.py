"""Who is joined as a copy, and who is not."""

import numpy as np
import pytest

from irostereo.data.identity.copies import copy_groups


def posts(count, seed):
    rng = np.random.default_rng(seed)
    return [" ".join(f"w{word}" for word in rng.integers(5000, size=12)) for _ in range(count)]


def strangers(authors, count=20):
    return [posts(count, seed) for seed in range(authors)]


@pytest.mark.parametrize("count", [1, 2, 20])
@pytest.mark.parametrize(
    "change", [str, str.upper, lambda post: post.replace(" ", " \n "), "@ann {} https://example.org #news".format]
)
def test_copies_are_joined_however_they_are_typed(count, change):
    feeds = strangers(12, count)
    copies = [[change(post) for post in reversed(feed)] for feed in feeds]
    assert copy_groups(feeds + copies).tolist() == [*range(12)] * 2


def test_a_part_of_a_feed_is_joined_with_the_whole():
    feeds = strangers(6, 100)
    assert copy_groups([*feeds, feeds[2][:5], feeds[4][:50] + posts(50, 99)]).tolist() == [*range(6), 2, 4]


def test_a_farm_of_near_copies_is_one_group():
    rng, script = np.random.default_rng(0), posts(50, 99)
    farm = [rng.permutation(script)[:47].tolist() for _ in range(40)]
    assert copy_groups(farm + strangers(10)).tolist() == [0] * 40 + [*range(1, 11)]


@pytest.mark.parametrize("authors", [3, 40])
def test_stock_phrases_and_a_viral_post_join_nobody(authors):
    viral, stock = " ".join(posts(5, 99)), ["Good morning everyone", "thanks", "lol", "Happy Friday!"]
    for shared in [viral], stock:
        assert copy_groups([feed + shared for feed in strangers(authors, 1)]).tolist() == [*range(authors)]
    assert copy_groups([["thanks"], ["thanks"], [], [], ["@ann"], ["@bob"]]).tolist() == [*range(6)]


def test_a_feed_of_links_and_mentions_is_known_by_them():
    feeds = [["@somebody so true https://example.org/1"], ["@anybody so true https://example.org/2"]]
    assert copy_groups(feeds + feeds).tolist() == [0, 1, 0, 1]


def test_overlaps_do_not_chain_a_corpus():
    text = posts(1010, 0)
    groups = copy_groups([text[start : start + 20] for start in range(0, 1000, 10)])
    assert 2 <= np.bincount(groups).max() <= 10


def test_the_order_of_posts_plays_no_part():
    rng, text = np.random.default_rng(0), posts(300, 0)
    feeds = [text[start : start + 20] for start in rng.integers(280, size=50)]
    assert (copy_groups(feeds) == copy_groups([rng.permutation(feed).tolist() for feed in feeds])).all()


def test_no_authors_make_no_groups():
    assert len(copy_groups([])) == 0
