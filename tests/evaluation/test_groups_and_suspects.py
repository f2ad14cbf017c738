import numpy as np
import pytest

import ridgematch as rm
from ridgematch.evaluation import by_group, suspect_labels

LABELS = np.arange(240) // 4
SAME = LABELS[:, None] == LABELS
NAMES = [f"{101 + finger}_{at % 4 + 1}" for at, finger in enumerate(LABELS)]
AGES = np.where(LABELS < 30, "old", "young")


def distances(gaps):
    matrix = np.random.default_rng(0).normal(-np.asarray(gaps) * SAME)
    return np.triu(matrix) + np.triu(matrix, 1).T


@pytest.fixture
def saved(tmp_path):
    np.save(tmp_path / "m.npy", distances(np.where(AGES == "old", 2, 5)))
    (tmp_path / "m.names.txt").write_text("\n".join(NAMES))
    return tmp_path / "m.npy"


def test_a_group_has_the_rates_of_its_own_matrix(saved):
    groups, matrix = by_group(saved, AGES), np.load(saved)
    assert groups.names == ["old", "young"]
    assert groups.overall.eer == rm.evaluate(saved).eer
    for row in groups.to_frame().itertuples():
        own = row.group == AGES
        alone = rm.evaluate(matrix[own][:, own], LABELS[own])
        assert (row.eer, row.fmr, row.fnmr) == (alone.eer, *alone.rates_at(row.threshold)[1:])
        assert row.fnmr_low <= row.fnmr < row.fnmr_high
    gap = groups.gap("old", "young")
    assert gap["eer"].difference == groups["old"].eer - groups["young"].eer
    assert gap["fnmr"].low > 0
    assert gap["fnmr"].p_value < 0.01 < 0.05 < gap["fmr"].p_value


def test_sensors_that_share_fingers_give_the_pairs_across_them():
    matrix, sensors = distances(3), np.tile(["a", "a", "b", "b"], 60)
    groups, first = by_group(matrix, sensors, LABELS), sensors == "a"
    assert groups.names == ["a", "b", "a vs b"]
    across = rm.evaluate(matrix[first][:, ~first], labels=LABELS[::2], column_labels=LABELS[::2])
    np.testing.assert_array_equal(groups["a vs b"].det(), across.det())


@pytest.mark.parametrize(
    "text",
    [
        "finger,age\n" + "".join(f"{n[:3]},{age}\n" for n, age in zip(NAMES, AGES, strict=True)),
        "age;name\r\n" + "".join(f"{age};{n}.xyt\r\n" for n, age in zip(NAMES, AGES, strict=True)),
        "".join(f"{n} {age}\n" for n, age in zip(NAMES, AGES, strict=True)),
    ],
    ids=["fingers", "samples", "no header"],
)
def test_a_file_of_groups(cli, saved, tmp_path, text):
    (tmp_path / "groups.csv").write_text(text, newline="")
    entry = cli("evaluate", saved, "--groups", tmp_path / "groups.csv", "--json").json()
    expected = by_group(saved, AGES)
    assert [(row["group"], row["eer"]) for row in entry["groups"]] == [
        (name, expected[name].eer) for name in expected.names
    ]
    assert entry["group_gaps"][0]["p_value"] == expected.gap("young", "old")["eer"].p_value


def test_one_column_of_many(saved, tmp_path):
    rows = (f"x,{101 + finger},{age}\n" for finger, age in enumerate(AGES[::4]))
    (tmp_path / "people.csv").write_text("site,finger,Age band\n" + "".join(rows))
    groups = by_group(saved, f"{tmp_path / 'people.csv'}:age band")
    assert groups["old"].eer == by_group(saved, AGES)["old"].eer
    with pytest.raises(rm.InputError, match="no column headed sex"):
        by_group(saved, f"{tmp_path / 'people.csv'}:sex")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("".join(f"{101 + n},a\n" for n in range(59)), "160 has no group"),
        ("".join(f"{101 + n},a\n" for n in range(60)) + "107,b\n", "107 is in several groups"),
        ("101,a,b\n102,a,b\n", "two columns"),
        ("".join(f"{101 + n},{n}\n" for n in range(60)), "more than 50"),
    ],
    ids=["missing", "twice", "wide", "many"],
)
def test_bad_groups(saved, tmp_path, text, message):
    (tmp_path / "groups.csv").write_text(text)
    with pytest.raises(rm.InputError, match=message):
        by_group(saved, tmp_path / "groups.csv")


@pytest.mark.parametrize(("sign", "kind"), [(1, "distance"), (-1, "similarity")])
def test_swapped_samples_and_a_split_finger_are_listed(sign, kind):
    matrix, labels = distances(8), LABELS.copy()
    assert suspect_labels(sign * matrix, labels, kind=kind)[:2] == ([], [])
    labels[[5, 100]], labels[200:202] = labels[[100, 5]], 999
    # A poor sample matches nothing, which is no fault of its label.
    matrix[50], matrix[:, 50], matrix[5, 4], matrix[4, 5] = 0, 0, np.nan, np.nan
    found = suspect_labels(sign * matrix, labels, kind=kind)
    listed = {row["sample"]: (row["label"], row["matches"]) for row in found.samples}
    assert listed == {5: (25, 1), 100: (1, 25)}
    row = found.samples.to_frame().set_index("sample").loc[100]
    assert row.score == sign * np.sort(matrix[100, [5, 101, 102, 103]])[1]
    assert [{row["finger"], row["other"]} for row in found.fingers] == [{50, 999}]


def test_weak_scores_accuse_nobody():
    with pytest.warns(rm.RidgematchWarning, match="no label was checked"):
        assert suspect_labels(distances(0.5), LABELS)[:2] == ([], [])


def test_two_percent_of_real_labels_swapped(data):
    prints = rm.load(data / "minutiae/mindtct/neuro_crossmatch")
    matrix, random, counts = rm.square_matrix(prints), np.random.default_rng(0), []
    for _ in range(10):
        chosen = 8 * random.choice(51, 8, replace=False) + random.integers(8, size=8)
        labels = np.array(prints.labels)
        labels[chosen] = labels[np.roll(chosen, 4)]
        listed = np.isin([row["sample"] for row in suspect_labels(matrix, labels).samples], chosen)
        counts.append([listed.sum() / 8, (~listed).sum() / 400])
    found, wrongly = np.mean(counts, axis=0)
    assert found >= 0.9
    assert wrongly <= 0.005


def test_the_command_names_the_suspects(cli, tmp_path):
    order = np.arange(240)
    order[[5, 100]] = 100, 5
    np.save(tmp_path / "m.npy", distances(8)[order][:, order])
    (tmp_path / "m.names.txt").write_text("\n".join(NAMES))
    lines = cli("evaluate", tmp_path / "m.npy", "--suspects").out.splitlines()
    start = lines.index("Samples that match another finger and not their own")
    listed = sorted(line.split()[:3] for line in lines[start + 2 : start + 5])
    assert listed == [[], ["102_2", "102", "126"], ["126_1", "126", "102"]]


def test_a_sparse_list_has_the_suspects_of_its_matrix(tmp_path):
    random, fingers = np.random.default_rng(0), np.arange(150) // 6
    matrix = random.normal(size=(150, 150)) - 7 * (fingers[:, None] == fingers)
    matrix[random.random(matrix.shape) < 0.6] = np.nan
    matrix = np.where(np.tri(150, dtype=bool), matrix.T, matrix).round(4)
    fingers[[3, 40]], fingers[147:] = fingers[[40, 3]], 25
    names = [f"{finger}_{at}" for at, finger in enumerate(fingers)]
    listed = np.argwhere(np.triu(~np.isnan(matrix), 1))
    (path := tmp_path / "pairs.txt").write_text(
        "".join(f"{names[i]} {names[j]} {matrix[i, j]}\n" for i, j in listed)
    )
    found = rm.evaluation.suspect_labels(path, "name")
    expected = rm.evaluation.suspect_labels(matrix, list(map(str, fingers)))
    assert {"6_3", "0_40"} <= {row["sample"] for row in found.samples}
    assert found.samples == [row | {"sample": names[row["sample"]]} for row in expected.samples]
    assert found.fingers == expected.fingers != []
    assert found.threshold == expected.threshold
