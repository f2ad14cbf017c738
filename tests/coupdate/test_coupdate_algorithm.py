"""Figure 1 on samples, in memory and in gallery files."""

import numpy as np
import pytest

import ridgematch as rm
from ridgematch import coupdate


class Ruler:
    """A matcher of points on a line."""

    name, symmetric = "ruler", True

    def __init__(self, kind="distance"):
        self.kind, self.sign = kind, 1 if kind == "distance" else -1

    def scores(self, probes, gallery, *, threads=None):
        return self.sign * abs(np.reshape(probes, (-1, 1)) - np.ravel(gallery))


@pytest.fixture(params=["memory", "file", "similarity"])
def galleries(request, tmp_path):
    def make(name):
        if request.param == "file":
            return rm.Gallery(
                tmp_path / name, Ruler(), threshold=1, update_threshold=1, fusion="min"
            )
        ruler = Ruler("similarity" if request.param == "similarity" else "distance")
        return coupdate.MemoryGallery(ruler, ruler.sign)

    both = make("face.db"), make("finger.db")
    for gallery in both:
        gallery.enrol("ann", np.zeros(1))
    return both


def present(galleries, *pairs, user="ann", **options):
    batch = [(user, np.array([one], float), np.array([other], float)) for one, other in pairs]
    return coupdate.update(*galleries, batch, **options).tolist()


def held(galleries):
    return [np.ravel(gallery.templates("ann")).tolist() for gallery in galleries]


def test_each_trait_admits_the_other_with_the_galleries_of_the_step_before(galleries):
    vouched = present(galleries, (1, 10), (20, -1), (30, 10.5), (1, 10), supervised_only=False)
    assert vouched == [[False, True], [True, False], [False, False], [False, True]]
    assert held(galleries) == [[0, 20], [0, 10]]
    present(galleries, (30, 10.5), supervised_only=False)
    assert held(galleries) == [[0, 20, 30], [0, 10]]


def test_a_copy_of_a_template_does_not_vouch(galleries):
    assert present(galleries, (0, 50)) == [[False, False]]


def test_a_file_lets_only_supervised_templates_vouch_by_default(galleries):
    present(galleries, (1, 10))
    assert present(galleries, (30, 10.5), supervised_only=True) == [[False, False]]
    assert present(galleries, (30, 10.5)) == [[not isinstance(galleries[0], rm.Gallery), False]]


def test_a_bad_item_changes_nothing(galleries):
    good = "ann", np.ones(1), np.full(1, 9.0)
    for bad, message in (("bob", *good[1:]), "no user 'bob'"), (good[1:], "item 1"):
        with pytest.raises(rm.InputError, match=message):
            coupdate.update(*galleries, [good, bad])
    with pytest.raises(rm.InputError, match="two galleries"):
        coupdate.update(galleries[0], galleries[0], [good])
    assert held(galleries) == [[0], [0]]


def test_a_file_made_for_another_matcher_does_not_vouch(tmp_path):
    both = [rm.Gallery(tmp_path / name, Ruler(), threshold=1, update_threshold=1) for name in "ab"]
    for gallery in both:
        gallery.enrol("ann", np.zeros(1))
    rm.Gallery(both[1].path).adopt(Ruler("similarity"), threshold=-1, update_threshold=-1)
    with pytest.raises(rm.InputError, match="adopt"):
        present(both, (1, 1))
    assert held(both) == [[0], [0]]


def test_a_cap_keeps_the_supervised_template():
    both = [coupdate.MemoryGallery(Ruler(), 1, capacity=3) for _ in range(2)]
    for gallery in both:
        gallery.enrol("ann", np.zeros(1))
    present(both, *((1, other) for other in (10, 20, 30, 40)))
    assert held(both)[1] == [0, 30, 40]


def test_two_fingers_in_two_files_with_rollback(tmp_path):
    hands = [rm.synthetic.generate(2, 12, seed) for seed in (1, 2)]
    both = [rm.Gallery(tmp_path / name, fusion="min") for name in ("left.db", "right.db")]
    for gallery, hand in zip(both, hands, strict=True):
        gallery.enrol("1", hand[:3])
    batch = [("1", left, right) for left, right in zip(*hands, strict=True)][3:]
    vouched = coupdate.update(*both, batch)
    assert vouched[:9].sum() >= 9 and not vouched[9:].any()
    for gallery, hand in zip(both, hands, strict=True):
        assert set(hand[:3]) < set(gallery.templates("1")) <= set(hand[:12])
        gallery.rollback("1")
        assert set(gallery.templates("1")) == set(hand[:3])


def test_threshold_at_zero_fmr_is_just_below_every_impostor():
    points, labels = [0, 1, 3, 7, 9, 14], list("aaabbb")
    assert coupdate.threshold_at(points, labels, matcher=Ruler()) == 3
    assert coupdate.threshold_at(points, labels, matcher=Ruler("similarity"), fmr=0.12) == -5


def test_a_memory_gallery_defaults_to_the_matchers_threshold():
    left, right = (rm.synthetic.generate(1, 12, seed=seed) for seed in (1, 2))
    both = coupdate.MemoryGallery(), coupdate.MemoryGallery()
    for gallery, prints in zip(both, (left, right), strict=True):
        gallery.enrol("ann", prints[0])
    vouched = coupdate.update(*both, [("ann", left[at], right[at]) for at in range(1, 12)])
    expected = [
        [rm.match(own[0], one).distance <= 0.46 for one in own[1:]] for own in (right, left)
    ]
    assert vouched.T.tolist() == expected
    assert vouched.mean() > 0.5
