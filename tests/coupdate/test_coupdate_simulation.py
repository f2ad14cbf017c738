"""Estimation, the fast simulation against the plain algorithm, and the sharper predictor."""

import itertools
import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist, squareform

import ridgematch as rm
from ridgematch import coupdate
from ridgematch.coupdate import sharper, simulation
from ridgematch.coupdate.galleries import BitGalleries, BitGraph


def clouds(seed, counts, spread=0.55):
    """Distances between noisy points, grouped by client."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(counts)), counts)
    points = rng.normal(size=(len(counts), 8))[labels] + rng.normal(0, spread, (len(labels), 8))
    return cdist(points, points).astype(np.float32), labels


class Lookup:
    """A matcher whose samples are row numbers."""

    name, kind, symmetric = "lookup", "distance", False

    def __init__(self, distances):
        self.distances = distances

    def scores(self, probes, gallery, *, threads=None):
        return self.distances[np.ix_(probes, gallery)]


def test_estimate_equals_counting_by_hand():
    distances, labels = clouds(0, [7, 12, 1, 9, 70])
    order = np.random.default_rng(0).permutation(len(labels))
    distances, labels = distances[np.ix_(order, order)], labels[order]
    nearest_impostor = distances[labels[:, None] != labels].min()
    for trait in (
        coupdate.estimate(distances, labels),
        coupdate.estimate(squareform(distances), labels.tolist()),
        coupdate.estimate(-distances, labels, kind="similarity"),
    ):
        assert abs(trait.threshold) < nearest_impostor and trait.threshold_from_data
        assert not len(trait.false_matches)
        for at, client in enumerate(trait.clients):
            own = np.flatnonzero(labels == client)
            degrees = [sum(distances[i, j] < nearest_impostor for j in own if j != i) for i in own]
            connected = [degree for degree in degrees if degree]
            assert trait.degrees[at].tolist() == degrees
            assert trait.fc[at] == len(connected) / len(own)
            assert trait.m[at] == (math.floor(np.mean(connected) + 0.5) if connected else 0)


def test_m_rounds_half_up_and_the_first_template_is_the_nearest_in_degree():
    distances = np.ones((6, 6))
    for i, j in (0, 1), (1, 2), (2, 3), (3, 0), (0, 2):
        distances[i, j] = distances[j, i] = 0.1
    distances[4, 5] = distances[5, 4] = np.nan
    trait = coupdate.estimate(distances, ["a"] * 6, threshold=0.1)
    assert (trait.m[0], trait.first_templates[0].tolist()) == (3, [0, 2])
    assert not trait.threshold_from_data

    star = np.ones((7, 7))
    star[1, 2:] = star[2:, 1] = 0.1
    trait = coupdate.estimate(star, ["a"] * 7, threshold=0.5)
    assert (trait.m[0], trait.first_templates[0].tolist()) == (2, [2, 3, 4, 5, 6])


def test_a_chosen_fmr_is_kept():
    distances, labels = clouds(1, [10] * 10)
    assert len(coupdate.estimate(distances, labels, fmr=0.01).false_matches) == 90


@pytest.mark.parametrize("supervised_only", [False, True])
@pytest.mark.parametrize("fmrs", [(0, 0), (0.03, 0), (0.02, 0.05)])
def test_fast_simulation_equals_the_plain_algorithm(fmrs, supervised_only):
    rng = np.random.default_rng(2)
    sets = clouds(3, [9, 67, 5, 11]), clouds(4, [6, 8, 13, 7])
    sets[1][0][:] += rng.uniform(0, 0.4, sets[1][0].shape)  # An asymmetric matcher.
    traits = [coupdate.estimate(*one, fmr=fmr) for one, fmr in zip(sets, fmrs, strict=True)]
    clients = np.arange(4)
    firsts = [t.starts + [c[0] for c in t.first_templates] for t in traits]
    batches = [simulation._draw(rng, traits, clients[None], clients, 5, 0.3) for _ in range(8)]
    fast = [
        BitGalleries(BitGraph(trait, any(fmrs)), clients, first)
        for trait, first in zip(traits, firsts, strict=True)
    ]
    course = list(simulation.replay(fast, batches, "co-update", supervised_only))

    plain = [
        coupdate.MemoryGallery(Lookup(distances), trait.threshold)
        for (distances, _), trait in zip(sets, traits, strict=True)
    ]
    for client, trait in itertools.product(clients, (0, 1)):
        plain[trait].enrol(client, firsts[trait][client])
    for (ones, others), measures in zip(batches, course[1:], strict=True):
        batch = [(c, *pair) for c in clients for pair in zip(ones[c], others[c], strict=True)]
        coupdate.update(*plain, batch, supervised_only=supervised_only)
        for client, trait in itertools.product(clients, (0, 1)):
            own, held = sets[trait][1] == client, plain[trait].templates(client)
            passes = np.array([plain[trait].verify(client, i) for i in range(len(own))])
            expected = len(held), 1 - passes[own].mean(), passes[~own].mean(), 1 - own[held].mean()
            assert measures[:, client, trait] == pytest.approx(expected)
    assert course[-1][0].max() > 5
    assert course[-1][3].any() == any(fmrs)


def test_self_update_reaches_exactly_the_first_templates_component():
    path = np.ones((6, 6))
    for i, j in (0, 1), (1, 2), (2, 3):
        path[i, j] = path[j, i] = 0
    trait = coupdate.estimate(path, [0] * 6, threshold=0.5)

    def last(**options):
        run = coupdate.simulate(trait, trait, **options).mean()
        return run.size[-1, 0], run.frr[-1, 0]

    assert last(update="none") == pytest.approx((1, 4 / 6))
    assert last(update="self-update") == pytest.approx((4, 2 / 6))
    assert last(update="self-update", supervised_only=True) == pytest.approx((3, 2 / 6))
    assert last(update="co-update") == pytest.approx((6, 2 / 6))


def test_the_first_step_has_its_exact_expectation():
    traits = coupdate.random_traits((4, 2), (1, 0.5), (20, 12))
    run = coupdate.simulate(*traits, steps=1, trials=40_000, batch=10)
    verifies = 1 - run.frr[0, 0, ::-1]
    totals = np.array([20, 12])
    expected = 1 + (totals - 1) * (1 - (1 - verifies / totals) ** 10)
    assert run.size[0, 1] == pytest.approx(expected, abs=0.02)


def test_impostors_get_in_only_above_zero_fmr():
    sets = clouds(5, [10] * 12), clouds(6, [10] * 12)

    def last(fmr, **options):
        traits = (coupdate.estimate(*one, fmr=fmr) for one in sets)
        run = coupdate.simulate(*traits, couplings=3, impostors=0.3, **options).mean()
        return run.contamination[-1].mean(), run.fmr[-1].mean()

    assert last(0) == (0, 0)
    chained, anchored = last(0.01), last(0.01, supervised_only=True)
    assert chained[0] > anchored[0] > last(0.01, update="none")[0] == 0
    assert chained[1] > anchored[1] > last(0.01, update="none")[1] > 0


def test_clients_pair_by_label_or_at_random():
    distances, labels = clouds(7, [4, 5, 6])
    trait = coupdate.estimate(distances, labels)
    backwards = coupdate.estimate(distances[::-1, ::-1], labels[::-1])
    assert coupdate.parameters(trait, backwards).n_total.tolist() == [[4, 4], [5, 5], [6, 6]]
    strangers = coupdate.estimate(distances, labels + 1)
    with pytest.raises(rm.InputError, match="different clients"):
        coupdate.simulate(trait, strangers)
    assert (np.sort(coupdate.couple(trait, strangers, 5)) == [0, 1, 2]).all()
    runs = [coupdate.simulate(trait, strangers, couplings=5, seed=seed).size for seed in (1, 1, 2)]
    assert runs[0].shape == (15, 51, 2)
    assert np.array_equal(runs[0], runs[1]) and not np.array_equal(runs[0], runs[2])
    with pytest.raises(rm.InputError, match="different clients, 3 and 2"):
        coupdate.simulate(trait, coupdate.estimate(distances[:9, :9], labels[:9]), couplings=5)


def test_random_graphs_have_the_parameters_asked_for():
    m, fc, total = coupdate.table1()
    for column, trait in enumerate(coupdate.random_traits(m, fc, total, seed=3)):
        assert trait.m.tolist() == m[:, column].tolist()
        assert trait.fc == pytest.approx(fc[:, column])
        graphs = trait.matches.reshape(42, 20, 20)
        assert (graphs == graphs.mT).all() and not np.trace(graphs, axis1=1, axis2=2).any()
    complete, single = coupdate.random_traits((10, 1), (0.25, 0.05))
    assert (complete.m[0], single.fc[0]) == (4, 0)


@pytest.mark.parametrize("seed", range(3))
def test_sharper_predictor_halves_the_error_on_random_graphs(seed):
    traits = coupdate.random_traits(*coupdate.table1(), seed=seed)
    simulated = coupdate.simulate(*traits, trials=50, seed=seed).mean().frr
    paper = abs(coupdate.predict(*coupdate.table1()).mean().frr - simulated).max(axis=0)
    ours = abs(coupdate.predict_from_traits(*traits).mean().frr - simulated).max(axis=0)
    assert (ours <= paper / 2).all()


def test_frr_by_size_equals_enumeration_on_a_regular_graph():
    ring = [{(i - 1) % 7, (i + 1) % 7} for i in range(7)]
    for size, frr in enumerate(sharper._frr_by_size(np.full(7, 2), 0), 1):
        galleries = [{0, *others} for others in itertools.combinations(range(1, 7), size - 1)]
        assert frr == pytest.approx(np.mean([not near & g for near in ring for g in galleries]))


def test_sharper_predictor_at_large_n_and_with_nothing_connected():
    traits = coupdate.random_traits((150, 60), (0.9, 0.5), 1000)
    predicted = coupdate.predict_from_traits(*traits, batch=100)
    assert predicted.frr == pytest.approx(
        coupdate.simulate(*traits, batch=100, trials=200).frr, abs=0.03
    )
    stuck = coupdate.predict_from_degrees(([1, 1, 0], [0]), (0, 0))
    assert stuck.frr == pytest.approx(np.tile([2 / 3, 1], (51, 1)))
    with pytest.raises(rm.InputError, match="from 0 to N - 1"):
        coupdate.predict_from_degrees(([2, 1], [1, 1]), (0, 0))


@pytest.mark.filterwarnings("error")
def test_sharper_predictor_gives_rates_for_any_degrees():
    for degrees in itertools.product(range(4), repeat=4):
        frr = sharper._frr_by_size(np.array(degrees), 0)
        assert (np.diff(frr) <= 1e-12).all() and frr[-1] == pytest.approx(degrees.count(0) / 4)


@pytest.mark.parametrize("lopsided", [0, 0.2])
def test_estimate_finds_every_accepted_pair_across_tiles(monkeypatch, lopsided):
    monkeypatch.setattr("ridgematch.scores.matrix._SIDE", 16)
    distances, labels = clouds(7, [10] * 5)
    distances += np.random.default_rng(0).uniform(0, lopsided, distances.shape)
    threshold = np.quantile(distances, 0.3)
    given = distances if lopsided else squareform(distances)
    trait = coupdate.estimate(given, labels, threshold=threshold)
    close, own = (distances <= threshold).T & ~np.eye(50, dtype=bool), labels[:, None] == labels
    assert np.array_equal(trait.matches.ravel(), close[own])
    assert sorted(trait.false_matches.tolist()) == np.argwhere(close & ~own).tolist() != []
