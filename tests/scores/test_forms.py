"""Every form of a matrix gives the same result in everything that takes scores."""

from itertools import product

import numpy as np
import pytest

import ridgematch as rm

pytestmark = pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")

FORMS = (
    *("square", "list", "condensed", "upper", "lower", "zeros", "store", "lazy", "function"),
    *("m.npy", "m.csv", "m.zarr", "condensed.npy", "similar.npy", "pairs.txt"),
)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A set, its square matrix, and each form with the keywords that it needs."""
    folder, prints = tmp_path_factory.mktemp("forms"), rm.synthetic.generate(5, 8, seed=2)
    square, below = rm.square_matrix(prints), np.tri(40, dtype=bool)
    for name, scores in {"m.npy": square, "m.csv": square, "similar.npy": -square}.items():
        rm.matrices.save_matrix(folder / name, scores, prints.names)
    rm.matrices.save_matrix(folder / "condensed.npy", rm.pdist(prints), prints.names)
    lines = (
        f"{prints.names[i]} {prints.names[j]} {square[i, j]:.12f}" for i, j in np.argwhere(~below)
    )
    (folder / "pairs.txt").write_text("\n".join(lines))
    arrays = {
        "square": square,
        "list": square.tolist(),
        "condensed": rm.pdist(prints),
        "upper": np.where(below, np.nan, square),
        "lower": np.where(below, square, np.nan),
        "zeros": np.triu(square),
    }
    forms = {name: (data, {"labels": prints.labels}) for name, data in arrays.items()}
    forms["store"], forms["lazy"] = (rm.store_matrix(folder / "m.zarr", prints), {}), (prints, {})
    looked_up = rm.matchers.FunctionMatcher(lambda i, j: square[i, j])
    forms["function"] = range(40), {"labels": prints.labels, "matcher": looked_up}
    return forms | {name: (folder / name, {}) for name in FORMS if "." in name}


def listed(chosen):
    return {user: own.tolist() for user, own in chosen.items()}


def without_labels(function):
    return lambda data, labels=None, **options: function(data, **options)


CONSUMERS = {
    "evaluate": lambda data, **options: rm.evaluate(data, protocol="unordered", **options).auc,
    "fvc": lambda data, **options: rm.evaluate(data, protocol="fvc", **options).n_impostor,
    "identify": lambda data, **options: rm.evaluation.identify(data, **options).cmc().tolist(),
    "select_all": lambda data, **options: listed(
        rm.select_all(data, k=3, method="dend", **options)
    ),
    "select": without_labels(
        lambda data, **options: rm.select(data, 3, "mdist", **options).tolist()
    ),
    "augment": without_labels(
        lambda data, **options: listed(
            rm.update.augment(data, {"a": [0, 1]}, {"a": range(2, 8)}, 2, "mdist", **options)
        )
    ),
    "estimate": lambda data, **options: rm.coupdate.estimate(data, **options).m.tolist(),
    "experiment": lambda data, **options: listed(
        rm.experiments.selection.run(data, train=3, k=2, **options).example.chosen["mdist"]
    ),
}


@pytest.mark.parametrize(("form", "consumer"), [*product(FORMS, CONSUMERS)])
def test_each_form_through_each_call(study, form, consumer):
    call = CONSUMERS[consumer]
    (data, options), (square, labels) = study[form], study["square"]
    assert call(data, **options) == call(square, **labels)


@pytest.mark.parametrize("form", [form for form in FORMS if "." in form])
def test_each_file_through_each_command(cli, study, form):
    path, (square, labels) = study[form][0], study["square"]
    rates = cli("evaluate", path, "--resamples=0", "--json").json()
    assert rates["eer"] == rm.evaluate(square, **labels).eer
    chosen = cli("select", path, "-k3", "--method=dend", "--json").json()["indices"]
    assert chosen == CONSUMERS["select_all"](square, **labels)
    (trait,) = cli("coupdate", "estimate", path, "--json").json()["traits"]
    assert [client["m"] for client in trait["clients"]] == CONSUMERS["estimate"](square, **labels)


def test_what_names_no_samples_is_refused_by_those_that_need_them(tmp_path):
    (tmp_path / "s.csv").write_text("label,score\n1,0.1\n0,0.9\n")
    for call in (rm.select, rm.select_all, rm.coupdate.estimate):
        with pytest.raises(rm.InputError, match=r"s\.csv: these scores do not name both samples"):
            call(tmp_path / "s.csv")
    with pytest.raises(rm.InputError, match="must be square"):
        rm.select(np.ones((2, 3)))


def test_labels_may_be_the_second_argument_of_evaluate_for_every_form(tmp_path, prints):
    distances, labels = rm.square_matrix(prints), prints.labels
    np.save(tmp_path / "m.npy", distances)
    expected = rm.evaluate(distances, labels=labels).score_counts()["genuine"][0]
    for scores in prints, list(prints), tmp_path / "m.npy", str(tmp_path / "m.npy"):
        assert np.array_equal(rm.evaluate(scores, labels).score_counts()["genuine"][0], expected)
    vectors = np.eye(10)[np.arange(40) // 4]
    assert rm.evaluate(vectors, labels, matcher=rm.matchers.VectorMatcher()).eer == 0


@pytest.mark.parametrize("seed", range(3))
def test_fvc_protocol_does_not_depend_on_the_order_of_named_rows(tmp_path, seed):
    random = np.random.default_rng(seed)
    names = np.array([f"{finger}_{n}" for finger in range(1, 13) for n in range(1, 12)])
    labels, distances = np.arange(len(names)) // 11, random.random((len(names), len(names)))
    np.fill_diagonal(distances, 0)
    order = random.permutation(len(names))
    rm.matrices.save_matrix(
        tmp_path / "m.npy", distances[np.ix_(order, order)], names[order].tolist()
    )
    expected = rm.evaluate(distances, labels=labels, protocol="fvc").score_counts()
    actual = rm.evaluate(tmp_path / "m.npy", kind="distance", protocol="fvc").score_counts()
    for name in "genuine", "impostor":
        assert np.array_equal(actual[name][0], expected[name][0])
