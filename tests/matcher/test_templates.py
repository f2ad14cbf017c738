import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ridgematch as rm

coordinates = st.floats(-32767, 32767)


@given(st.lists(st.tuples(coordinates, coordinates, st.floats(-1e6, 1e6)), max_size=8))
def test_values_round_to_the_grid_once(minutiae):
    x, y, angle = np.reshape(minutiae, (-1, 3)).T
    template = rm.Template(x, y, angle)
    assert np.all(abs(template.x - x) <= 1 / 32) and np.all(abs(template.y - y) <= 1 / 32)
    assert np.all(abs((template.angle - angle + 180) % 360 - 180) <= 1 / 64 + 1e-9)
    assert np.all((template.angle >= 0) & (template.angle < 360))
    assert rm.Template(template.x, template.y, template.angle) == template


def test_optional_values_are_kept_and_all_zero_means_unknown():
    template = rm.Template([1, 2], [3, 4], [5, 6], [0, 100], [2, 0], 569, size=(296, 560))
    assert (template.quality.tolist(), template.kind.tolist()) == ([0, 100], [2, 0])
    assert (template.dpi, template.size, len(template)) == (569, (296, 560), 2)
    assert rm.Template([1], [2], [3], quality=[0]).quality is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"x": [1, np.nan]}, r"x\[1\] is nan"),
        ({"angle": [np.inf, 0]}, r"angle\[0\] is inf"),
        ({"y": [1]}, "differ in length"),
        ({"x": [[1], [2, 3]]}, "flat array"),
        ({"x": [[1, 2]]}, "flat array"),
        ({"x": ["a", "b"]}, "flat array"),
        ({"x": None}, "flat array"),
        ({"x": [0, 1e9]}, "from -32767 to 32767"),
        ({"quality": [50, 101]}, "from 0 to 100"),
        ({"quality": [0.3, 0.9]}, "multiply by 100"),
        ({"kind": [1, 3]}, "kind must be"),
        ({"dpi": 0}, "dpi must be"),
        ({"dpi": np.nan}, "dpi must be"),
        ({"size": (0, 5)}, "size must be"),
        (dict.fromkeys(("x", "y", "angle"), np.zeros(2001)), "at most 2,000"),
    ],
)
def test_bad_values_are_named(change, cause):
    with pytest.raises(rm.InputError, match=cause):
        rm.Template(**{"x": [1, 2], "y": [3, 4], "angle": [5, 6], **change})


@pytest.mark.parametrize(
    "index", [slice(1, 4), slice(None, None, -2), slice(3, 3), [4, 0, 0, -1], [], [True, False] * 3]
)
def test_a_set_is_indexed_like_an_array(index):
    templates = [rm.Template(range(n), range(n), range(n), dpi=500 + n) for n in range(6)]
    whole = rm.TemplateSet(templates, labels="aabbcc", names="uvwxyz")
    chosen = np.arange(6)[index].tolist()
    assert list(whole[index]) == [templates[i] for i in chosen]
    assert whole[index].labels == [whole.labels[i] for i in chosen]
    assert whole[index].names == [whole.names[i] for i in chosen]
    assert whole.too_small().tolist() == [0, 1, 2, 3]


def test_a_set_refuses_other_things(prints):
    for index in (40, [40], [-41], [0.5], "a", [True]):
        with pytest.raises(IndexError):
            prints[index]
    with pytest.raises(rm.InputError, match="2 labels for 3 samples"):
        rm.TemplateSet(prints[:3], labels="ab")
    with pytest.raises(rm.InputError, match="item 0 is a str"):
        rm.TemplateSet(["a.xyt"])
    with pytest.raises(rm.InputError, match=r"ridgematch\.load"):
        rm.pdist("folder")


def test_everything_pickles(prints):
    for value in (prints[0], rm.ElasticMatcher(gate=0), rm.match(prints[0], prints[1])):
        assert pickle.loads(pickle.dumps(value)) == value
    copy = pickle.loads(pickle.dumps(prints))
    assert (list(copy), copy.names, copy.labels) == (list(prints), prints.names, prints.labels)


def test_lookup_by_name_follows_assigned_names(prints):
    templates = prints[:2]
    old_name = templates.names[0]
    assert templates[old_name] == prints[0]
    templates.names = ["ann", "bob"]
    assert templates["bob"] == prints[1] and old_name not in templates
