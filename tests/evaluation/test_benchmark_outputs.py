"""Galleries and development sets on the command line, and every form of a benchmark's results."""

import html
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import ridgematch as rm
from ridgematch.evaluation import Dataset, benchmark
from ridgematch.matchers import FunctionMatcher, VectorMatcher
from ridgematch.plots.figures import detached_axes
from ridgematch.plots.rates import det_panels

pytestmark = pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")

ODD = r"[a] 5% & <b>_x \input{y} #$^~--"


@pytest.fixture(scope="module")
def outcome():
    random, labels = np.random.default_rng(0), np.arange(48) // 4
    samples = random.normal(size=(12, 3))[labels] + random.normal(0, 0.4, (48, 3))
    names = [f"<v{at}>" for at in range(48)]
    sets = {
        ODD: Dataset("", samples, labels, names),
        "=half": Dataset("", samples[:24], labels[:24]),
    }
    uneven = FunctionMatcher(lambda a, b: np.abs(a - b).sum() + a[0] / 9)
    return benchmark(sets, {"l2": VectorMatcher(), "uneven": uneven}, resamples=100)


def test_a_csv_file_holds_the_data_frame(outcome, tmp_path):
    rm.reports.write_benchmark(outcome, tmp_path / "t.csv")
    read, frame = pd.read_csv(tmp_path / "t.csv"), outcome.to_frame()
    assert read.dataset.tolist() == [ODD] * 2 + ["'=half"] * 2 + ["mean"] * 2
    columns = ["eer", "eer_low", "fnmr_at_0.01", "fnmr_at_0.001_high", "auc"]
    np.testing.assert_allclose(read[columns], frame[columns])
    assert frame.eer[:4].tolist() == [run.result.eer for run in outcome.runs]
    assert len(outcome.to_frame("comparisons")) == 3 * 3
    with pytest.raises(rm.InputError, match="choose results"):
        outcome.to_frame("other")


def test_a_latex_table_keeps_text_as_text(outcome, tmp_path):
    rm.reports.write_benchmark(outcome, tmp_path / "t.tex")
    rows = [line for line in (tmp_path / "t.tex").read_text().splitlines() if line.endswith(r"\\")]
    assert rows[1].startswith(
        r"{}[a] 5\% \& \textless{}b\textgreater{}\_x \textbackslash{}input\{y\} "
        r"\#\$\textasciicircum{}\textasciitilde{}-{}- & l2 & 1,128 & "
        rf"{100 * outcome.runs[0].result.eer:.2f}\% ["
    )
    assert [row.count(" & ") for row in rows] == [6] * 7


def test_a_latex_table_compiles(outcome, tmp_path):
    finder = shutil.which("kpsewhich")
    if not finder or subprocess.run([finder, "booktabs.sty"], check=False).returncode:
        pytest.skip("LaTeX with booktabs is not installed")
    rm.reports.write_benchmark(outcome, tmp_path / "t.tex")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{t}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True)
    assert (tmp_path / "paper.pdf").exists()


def test_a_notebook_shows_names_as_text(outcome):
    result = outcome[ODD, "l2"]
    worst = result.worst_impostors(3)
    assert worst.to_frame().probe.tolist() == [f"<v{pair.row}>" for pair in worst]
    assert f"&lt;v{worst[0].column}&gt;" in worst._repr_html_()
    assert html.escape(ODD) in outcome._repr_html_()
    assert f"<td>{result.eer:.4g}</td>" in result._repr_html_()


def test_the_report_says_what_was_run(outcome, tmp_path):
    rm.reports.write_benchmark(outcome, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert '"identity">euclidean {}<' in page
    assert '"protocol">all pairs, both orders<' in page
    assert '"labelled">as given<' in page
    assert "each pair counts in both orders: uneven." in page


def test_det_panels_share_axes_and_curves_differ_in_style(outcome, tmp_path):
    panels = {d: {m: outcome[d, m] for m in outcome.matchers} for d in outcome.datasets}
    first, second = det_panels(panels).axes
    assert (first.get_xlim(), first.get_ylim()) == (second.get_xlim(), second.get_ylim())
    assert len({line.get_linestyle() for line in first.get_legend().get_lines()}) == 2
    rm.reports.write_benchmark(outcome, tmp_path / "det.pdf")
    assert b"/Type3" not in (tmp_path / "det.pdf").read_bytes()


def test_a_det_curve_ends_at_its_last_error():
    results = {"some": rm.evaluate([1, 2, 4, 6], [3, 5, 7, 8]), "none": rm.evaluate([1], [2])}
    some, _, none, _ = rm.plots.plot_det(results, detached_axes()).lines
    assert some.get_xydata().tolist() == [[0.25, 0.5], [0.25, 0.25], [0.5, 0.25]]
    assert (none.get_label(), len(none.get_xydata())) == ("none (no errors)", 0)


@pytest.fixture
def sensors(prints, tmp_path):
    for name, first in (("a_long_name_for_one_sensor", 0), ("other", 2)):
        rm.save(prints[np.isin(np.arange(40) % 4, [first, first + 1])], tmp_path / name, "xyt")
    return tmp_path / "a_long_name_for_one_sensor", tmp_path / "other"


def test_probes_against_a_gallery(cli, sensors):
    probes, gallery = map(rm.load, sensors)
    matrix = rm.cdist(probes, gallery, matcher=rm.ElasticMatcher.classic())
    labels = {"labels": probes.labels, "column_labels": gallery.labels}
    options = "--gallery", sensors[1], "--matcher=classic", "--identification", "--json"
    (entry,) = cli("benchmark", sensors[0], *options).json()["results"]
    assert (entry["pairs"], entry["gallery"]) == (400, "other")
    assert entry["auc"] == rm.evaluate(matrix, **labels).auc
    assert entry["identification"]["cmc"] == rm.evaluation.identify(matrix, **labels).cmc().tolist()
    (run,) = benchmark(probes, rm.ElasticMatcher.classic(), gallery=gallery).runs
    assert run.result.auc == entry["auc"]
    with pytest.raises(rm.InputError, match="no probe has a label of the gallery"):
        benchmark(probes, gallery=rm.TemplateSet(gallery, range(20)))


def test_a_development_set_gives_the_thresholds(cli, sensors, tmp_path):
    test, trial = (rm.evaluate(rm.load(path)) for path in sensors)
    expected = test.rates_at(trial.eer_threshold)
    (entry,) = cli("benchmark", sensors[0], "--development", sensors[1], "--json").json()["results"]
    for path, name in zip(sensors, ("test.npy", "trial.npy"), strict=True):
        cli("matrix", path, "-o", tmp_path / name)
    files = cli(
        "evaluate", tmp_path / "test.npy", "--development", tmp_path / "trial.npy", "--json"
    )
    (python,) = benchmark(sensors[0], development=sensors[1]).summary["results"]
    for own in (entry, files.json(), python):
        point = own["transferred"][0]
        assert (point["threshold"], point["hter"]) == (expected.threshold, expected.hter)


def test_the_terminal_fits_100_columns_and_each_output_is_written(cli, sensors, tmp_path):
    outputs = [tmp_path / "t.csv", tmp_path / "t.tex"]
    options = "-m", "ours", "-m", "classic", "--threshold=0.5", "--fmr=5%", "--fmr=1%", "--fmr=10%"
    outcome = cli("benchmark", *sensors, *options, *(f"--report={path}" for path in outputs))
    assert 80 < max(map(len, outcome.out.splitlines())) <= 100
    assert all(heading in outcome.out for heading in ("pairs/CPU s", "FNMR at 10% FMR", "HTER"))
    assert all(path.exists() for path in outputs)


@pytest.mark.parametrize("kind", ["distance", "similarity"])
@pytest.mark.parametrize("decimals", [0, 9])
def test_a_histogram_holds_the_share_of_each_bin(kind, decimals):
    random = np.random.default_rng(0)
    classes = [random.normal(mean, 30, 50_000).round(decimals) for mean in (0, 70)]
    classes = classes if kind == "distance" else classes[::-1]
    ax = rm.plots.plot_histogram(rm.evaluate(*classes, kind), detached_axes())
    for patch, scores in zip(ax.patches, classes, strict=True):
        shares, edges, _ = patch.get_data()
        assert shares == pytest.approx(np.histogram(scores, edges)[0] / 50_000)
