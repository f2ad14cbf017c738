"""Every gallery call, by the number of users (of five templates each) and of minutiae."""

import itertools

import pytest

import ridgematch as rm

# A few users draw mostly poor captures, or impressions that match as two fingers.
pytestmark = pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
SHAPES = [(10, 50), (1000, 15), (1000, 50), (1000, 200), (10_000, 50)]


@pytest.fixture(scope="module", params=SHAPES, ids=str)
def prints(request):
    users, minutiae = request.param
    return rm.synthetic.generate(users, 5, seed=0, minutiae=minutiae)


@pytest.fixture(scope="module")
def gallery(prints, tmp_path_factory):
    gallery = rm.Gallery(tmp_path_factory.mktemp("gallery") / "users.db")
    gallery.enrol_all(prints, multiple_fingers=True, allow_poor=True, allow_duplicate=True)
    return gallery


def test_enrol_all(benchmark, prints, tmp_path):
    gallery, options = rm.Gallery(tmp_path / "users.db"), {"skip_refused": True, "allow_poor": True}
    changes = benchmark.pedantic(gallery.enrol_all, (prints,), options, rounds=1)
    assert len(changes) > 0.99 * len(prints) / 5


def test_verify(benchmark, gallery, prints):
    assert benchmark.pedantic(gallery.verify, ("1", prints[0]), rounds=200).distance < 1


def test_first_identify_after_opening(benchmark, gallery, prints):
    assert len(benchmark.pedantic(lambda: rm.Gallery(gallery.path).identify(prints[0]), rounds=2))


def test_identify(benchmark, gallery, prints):
    assert len(benchmark.pedantic(gallery.identify, (prints[0],), rounds=20, warmup_rounds=2))


def test_identify_after_each_change(benchmark, gallery, prints):
    users = itertools.count()

    def change():
        gallery.enrol(f"extra-{next(users)}", prints[:5], allow_poor=True, allow_duplicate=True)

    assert len(benchmark.pedantic(lambda: gallery.identify(prints[0]), setup=change, rounds=100))


def test_self_update(benchmark, gallery, prints):
    minutiae = min(max(prints.counts.mean(), 15), 200)
    stream = iter(rm.synthetic.generate(1, 200, seed=1, minutiae=minutiae))
    gallery.enrol("new", list(itertools.islice(stream, 25)), allow_poor=True)
    benchmark.pedantic(lambda: gallery.update("new", next(stream)), rounds=175)
    assert gallery.users()["new"] > 5


def test_export(benchmark, gallery, prints, tmp_path):
    assert benchmark.pedantic(gallery.export, (tmp_path / "all.rmt",)) >= 0.5 * len(prints)


def test_delete(benchmark, gallery):
    users = itertools.count(5)
    benchmark.pedantic(lambda: gallery.delete(next(users)), rounds=5)
    assert 5 not in gallery
