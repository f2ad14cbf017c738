import base64
import html
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.evaluation import Dataset, benchmark
from ridgematch.matchers import FunctionMatcher, PrecomputedMatcher, VectorMatcher
from ridgematch.matchers.faces import load_faces
from ridgematch.plots.figures import detached_axes

pytestmark = pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")

RATES = ("eer", "eer_interval", "operating_points", "n_genuine", "n_impostor", "zero_fnmr")


def rates(entry):
    return {name: entry[name] for name in RATES}


@pytest.fixture(scope="module")
def prints():
    return rm.synthetic.generate(fingers=4, impressions=3, seed=1)


@pytest.fixture
def folder(prints, tmp_path):
    rm.save(prints, tmp_path / "set", "xyt")
    return tmp_path / "set"


@pytest.fixture
def vectors():
    random, labels = np.random.default_rng(0), np.repeat(np.arange(8), 4)
    samples = random.normal(size=(8, 3))[labels] + random.normal(0, 0.6, (32, 3))
    return Dataset("vectors", samples, labels, [f"v{index}" for index in range(32)])


@pytest.mark.parametrize("protocol", ["all", "unordered", "fvc", [(0, 1), (5, 4), (9, 0)]])
def test_every_route_gives_the_rates_of_the_whole_matrix(vectors, protocol):
    def uneven(a, b):
        return np.abs(a - b).sum() + a[0] / 9

    class Outside:
        name, kind, symmetric = "outside", "distance", False

        def scores(self, probes, gallery, *, threads=None):
            return FunctionMatcher(uneven).scores(probes, gallery)

    for matcher in (VectorMatcher(), FunctionMatcher(uneven), Outside()):
        matrix = matcher.scores(vectors.samples, vectors.samples)
        expected = rm.evaluate(matrix, vectors.labels, protocol=protocol)
        shuffled = PrecomputedMatcher(matrix[::-1, ::-1], names=vectors.names[::-1])
        outcome = benchmark(
            vectors, [matcher, PrecomputedMatcher(matrix), shuffled], protocol=protocol
        )
        for run in outcome.runs:
            np.testing.assert_array_equal(run.result.det(), expected.det())
        assert outcome.summary["results"][0]["eer_interval"] == expected.interval()
        assert [entry["seconds"] is None for entry in outcome.summary["results"]] == [0, 1, 1]


def test_a_symmetric_function_meets_each_pair_once(vectors):
    calls = []
    benchmark(vectors, FunctionMatcher(lambda a, b: calls.append(1) or 0, symmetric=True))
    assert len(calls) == 32 * 31 // 2


def test_means_and_differences(vectors):
    half = Dataset("half", vectors.samples[:16], vectors.labels[:16])
    outcome = benchmark([vectors, half], {"l2": VectorMatcher(), "cos": VectorMatcher("cosine")})
    means = [np.mean([outcome[d, m].eer for d in ("vectors", "half")]) for m in ("l2", "cos")]
    assert [entry["eer"] for entry in outcome.summary["means"]] == means
    first, _, overall = outcome.summary["comparisons"]
    paired = rm.evaluation.compare(outcome["vectors", "cos"], outcome["vectors", "l2"])
    assert first["eer"] == paired._asdict()
    assert (overall["dataset"], overall["eer"]["difference"]) == (None, means[1] - means[0])


def test_a_store_and_a_npy_give_the_rates_of_the_matcher(cli, folder, tmp_path):
    for output in ("m.zarr", "m.npy"):
        assert cli("matrix", folder, "-o", tmp_path / output).status == 0
    for protocol in ("--protocol=all", "--protocol=fvc", "--protocol=unordered"):
        expected = rates(cli("benchmark", folder, protocol, "--json").json()["results"][0])
        for path in (tmp_path / "m.zarr", tmp_path / "m.npy"):
            assert rates(cli("evaluate", path, protocol, "--json").json()) == expected
            for arguments in ([path], [folder, "-m", path]):
                (entry,) = cli("benchmark", *arguments, protocol, "--json").json()["results"]
                assert rates(entry) == expected
    store, prints = rm.open_matrix(tmp_path / "m.zarr"), rm.load(folder)
    square = rm.square_matrix(prints)
    assert rm.evaluate(store).auc == rm.evaluate(square, prints.labels).auc
    ranks = rm.evaluation.identify(square, prints.labels).cmc()
    assert rm.evaluation.identify(store).cmc().tolist() == ranks.tolist()


def test_a_function_and_a_program_from_the_command_line(cli, folder, tmp_path):
    (tmp_path / "mine.py").write_text("def gap(a, b):\n    return abs(len(a) - len(b))\n")
    (tmp_path / "tool.py").write_text(
        "import sys\n"
        "sizes = [len(open(f).readlines()) for f in open(sys.argv[1]).read().splitlines()]\n"
        "for a, b in zip(sizes[::2], sizes[1::2]): print(-abs(a - b))\n"
    )
    tool = shlex.join([sys.executable, "-IS", str(tmp_path / "tool.py"), "{pairs}"])
    matchers = [
        f"distance:{tmp_path}/mine.py:gap",
        f"my tool=similarity:symmetric:program:{tool}",
        "classic",
    ]
    outcome = cli("benchmark", folder, *(f"--matcher={m}" for m in matchers), "--json")
    function, program, classic = outcome.json()["results"]
    assert (function["matcher"], function["kind"], function["pairs"]) == ("gap", "distance", 132)
    assert (program["matcher"], program["kind"], program["pairs"]) == ("my tool", "similarity", 66)
    assert function["eer"] == program["eer"]
    assert classic["pairs_per_second"] > 0


@pytest.mark.parametrize(("sign", "kind"), [(1, "distance"), (-1, "similarity")])
def test_an_undeclared_polarity_is_told_from_the_scores(cli, folder, tmp_path, sign, kind):
    np.save(tmp_path / "m.npy", sign * rm.square_matrix(rm.load(folder)))
    (tmp_path / "mine.py").write_text(
        f"import ridgematch as rm\ndef score(a, b): return {sign} * rm.match(a, b).distance\n"
    )
    matchers = ["ours", tmp_path / "m.npy", f"python:{tmp_path}/mine.py:score"]
    results = cli("benchmark", folder, *(f"--matcher={m}" for m in matchers), "--json").json()[
        "results"
    ]
    assert [entry["kind"] for entry in results] == ["distance", kind, kind]
    assert len({entry["eer"] for entry in results}) == 1


def test_eigenfaces_on_real_faces(cli, data):
    (entry,) = cli("benchmark", data / "faces/orl", "-m", "eigenfaces", "--json").json()["results"]
    assert (entry["n_fingers"], entry["n_genuine"]) == (40, 1800)
    faces = load_faces(data / "faces/orl")
    matrix = rm.matchers.FaceMatcher(faces.images).scores(faces.images, faces.images)
    assert entry["eer"] == pytest.approx(rm.evaluate(matrix, faces.labels).eer, abs=1e-4)


def test_evaluate_prints_thresholds_that_can_be_typed_back(cli, tmp_path):
    genuine, impostor = tmp_path / "g.npy", tmp_path / "i.npy"
    np.save(genuine, np.float32([0.1, 0.3, 0.7, np.nan]))
    np.save(impostor, np.float32([0.5, 0.8, 0.9, 1]))
    out = cli("evaluate", genuine, impostor, "--fmr", "25%").out
    assert "1 genuine and 0 impostor comparisons failed" in out
    threshold, *shown = re.search(r"FMR <= 25% +(.*)", out)[1].split()
    assert shown == ["25.00%", "25.00%"]
    options = ["--genuine", genuine, "--impostor", impostor, "--threshold", threshold, "--json"]
    (point,) = cli("evaluate", *options).json()["thresholds"]
    assert (point["fmr"], point["fnmr"], point["fnmr_with_failures"]) == (0.25, 0.25, 0.25)


def test_the_report_stands_alone_and_keeps_text_as_text(cli, tmp_path):
    odd = "<script>alert(1)</script> $\\frac{$"
    scores = tmp_path / ("$x^{$.csv" if sys.platform == "win32" else "<i>$x^{$.csv")
    scores.write_text(f"claimed,real,score\n{odd},{odd},9\n{odd},b,2\nb,b,8\nc,b,1\nc,c,1.5\n")
    assert cli("evaluate", scores, "-o", tmp_path / "r.html").status == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert html.escape(odd) in page
    assert "<script" not in page
    assert "<i>" not in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == 2
    for source in sources:
        assert b"<svg" in base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
    again = cli("evaluate", scores, "-o", tmp_path / "r.html")
    assert (again.status, again.out) == (2, "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-m", "best"], "choose ours"),
        (["-m", "bozorth3:/no/such/bozorth3"], "no such program"),
        (["-m", "python:no_such_module:f"], "No module named"),
        (["-m", "python:math:pi"], "expected a function"),
        (["--fmr", "5"], "fraction"),
        (["--labels", "(.)x?$", "--pairs", "p.csv", "--protocol", "fvc"], "not both"),
        (["--labels", "(.*)"], "two samples of one"),
        (["-o", "report.json"], ".html"),
        ([".", "-m", "m.npy"], "{dataset}"),
    ],
)
def test_bad_options_give_one_line(cli, folder, options, message):
    outcome = cli("benchmark", folder, *options)
    assert outcome.status == 2
    assert message in outcome.err
    assert outcome.err.count("\n") == 1


def test_curves_hold_the_rates_and_stay_small():
    random = np.random.default_rng(0)
    result = rm.evaluate(random.normal(-3, 1, 50_000), random.normal(0, 1, 200_000))
    ax = rm.plots.plot_det({"_cost $1 or $2": result}, ax=detached_axes())
    fmr, fnmr = ax.lines[0].get_data()
    assert len(fmr) < 10_000
    assert np.interp(0.01, fmr, fnmr) == pytest.approx(result.fnmr_at(0.01), abs=0.002)
    assert ax.get_legend().texts[0].get_text().endswith(r"_cost \$1 or \$2")
    fmr, tmr = rm.plots.plot_roc(result, ax=detached_axes()).lines[0].get_data()
    assert np.trapezoid(tmr, fmr) == pytest.approx(result.auc, abs=0.001)


@pytest.mark.parametrize("scores", [([5], [5]), ([0.5], [np.inf]), ([-np.inf], [np.inf])])
def test_degenerate_scores_can_be_drawn(scores, tmp_path):
    result = rm.evaluate(*scores)
    rm.plots.plot_det(result, ax=detached_axes()).figure.draw_without_rendering()
    ax = rm.plots.plot_histogram(result, ax=detached_axes())
    assert [patch.get_data().values.sum() for patch in ax.patches] == [1, 1]
    rm.plots.save_figure(ax.figure, tmp_path / "h.png")
    with pytest.raises(rm.InputError, match="already exists"):
        rm.plots.save_figure(ax.figure, tmp_path / "h.png")


def test_a_match_drawing_joins_aligned_minutiae(prints):
    a = prints[0]
    turned = rm.Template(a.y + 40, 600 - a.x, a.angle + 90)
    match = rm.match(a, turned)
    joins = np.array(
        rm.plots.plot_match(a, turned, match, detached_axes()).collections[-1].get_segments()
    )
    assert len(joins) == len(match.pairs) > len(a) / 2
    assert np.abs(joins[:, 0] - joins[:, 1]).max() < 5
    empty = rm.Template([], [], [])
    assert "0 pairs" in rm.plots.plot_match(empty, a, ax=detached_axes()).get_title()


def test_plain_evaluation_loads_no_heavy_library():
    code = (
        "import sys, ridgematch as rm; rm.evaluate([1], [2]).eer; rm.reports.evaluation_tables;"
        "rm.evaluation.evaluate_file; print({'scipy', 'matplotlib', 'zarr'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
