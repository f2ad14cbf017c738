"""LEADER, MINDTCT, a user's own extractor, and capture quality."""

import os
import subprocess
import sys

import numpy as np
import pytest
import real_images
from real_sets import distances, errors

import ridgematch as rm
from ridgematch.reference.minutiae import KEPT
from ridgematch.templates.template import MATCHED_MINUTIAE


def python(program):
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("dpi", [500, 569])
def test_leader_finds_the_minutiae_that_were_drawn(leader, drawing, assert_finds_the_points, dpi):
    image = drawing(dpi / 500)
    prints = rm.load(image, dpi=dpi)
    assert (prints.extractor, prints[0].dpi, prints[0].size) == ("leader", dpi, image.size)
    assert_finds_the_points(prints[0], dpi / 500)
    assert np.sum(prints[0].quality > 50) == 5


def test_leader_sees_a_print_alike_anywhere_in_a_frame_and_across_tiles(leader, drawing):
    alone = rm.load(np.pad(drawing(), 40, constant_values=255))[0]
    frame = np.full((1100, 400), 255, np.uint8)
    tops = (30, 400, 790)
    for top in tops:
        frame[top : top + 280, 100:320] = drawing()
    thrice = rm.load(frame)[0]
    sure = alone.quality > 80
    assert sure.sum() >= 5
    for top in tops:
        for x, y in zip(alone.x[sure] + 60, alone.y[sure] + top - 40, strict=True):
            assert np.sum(np.hypot(thrice.x - x, thrice.y - y) < 4) == 1


def test_threads_change_nothing(leader, drawing):
    images = [drawing().rotate(degrees, fillcolor=255) for degrees in range(0, 60, 10)]
    assert list(rm.load(images, threads=3)) == list(rm.load(images, threads=1))


def test_blank_frames_and_noise_have_no_quality(leader):
    rng = np.random.default_rng(0)
    frames = [np.full((300, 300), level) for level in (0, 128, 255)]
    frames += [rng.integers(0, 256, (300, 300)), rng.normal(128, 20, (300, 300)).round()]
    prints = rm.load(frames)
    assert prints.counts[:3].tolist() == [0, 0, 0]
    assert max(map(rm.capture_quality, prints)) < 1


def test_capture_quality_grows_with_the_number_and_quality_of_minutiae():
    def quality(count, each):
        return rm.capture_quality(rm.Template(*np.ones((3, count)), [each] * count))

    assert 0 == quality(0, 1) < quality(40, 20) < quality(20, 90) < quality(40, 90) < 100
    with pytest.raises(rm.InputError, match="no qualities"):
        quality(40, 0)


def test_a_missing_runtime_is_an_error_that_names_the_other_extractor():
    program = (
        "import sys, numpy, ridgematch as rm; sys.modules['onnxruntime'] = None;"
        "frame = numpy.zeros((99, 99)); print(len(rm.load(frame, extractor='mindtct')));"
        "rm.load(frame)"
    )
    done = python(program)
    assert done.stdout.strip() == "1"
    assert "--extractor mindtct" in done.stderr.splitlines()[-1]


def test_the_runtime_loads_only_for_images_and_without_telemetry(leader):
    program = (
        "import os, sys, ridgematch as rm;"
        "heavy = lambda: sorted({'PIL', 'h5py', 'onnxruntime', 'pyfing'} & {*sys.modules});"
        "rm.load(rm.Template([1], [2], [3]).to_bytes()); print(heavy());"
        "import numpy; rm.load(numpy.zeros((99, 99)));"
        "print(heavy(), os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert python(program).stdout.splitlines() == ["[]", "['PIL', 'h5py', 'onnxruntime'] 1"]


def test_other_weights_are_refused(leader, monkeypatch):
    from ridgematch.extraction.leader import weights

    monkeypatch.setattr(weights, "_FILE", "pyfing/__init__.py")
    with pytest.raises(rm.InputError, match="not the LEADER weights"):
        weights.Weights()


def test_a_function_is_an_extractor(drawing):
    def corner(pixels, dpi):
        return rm.Template([pixels.shape[1]], [pixels.shape[0]], [0], dpi=dpi)

    prints = rm.load(drawing(), extractor=corner)
    assert (prints.extractor, prints[0].x[0], prints[0].y[0]) == ("corner", 220, 280)
    with pytest.raises(rm.InputError, match="gave a list, not a Template"):
        rm.load(drawing(), extractor=lambda pixels, dpi: [])
    with pytest.raises(rm.InputError, match="choose leader or mindtct"):
        rm.load(drawing(), extractor="other")


def test_commands_take_a_function_and_reports_name_it(cli, put, tmp_path, drawing):
    (tmp_path / "scans").mkdir()
    for name in ("1_1", "1_2", "2_1", "2_2"):
        drawing().save(tmp_path / "scans" / f"{name}.png")
    code = "import ridgematch as rm\ndef mine(p, dpi): return rm.synthetic.generate(1, 1)[0]\n"
    options = ("--labels", "name", "--extractor", f"python:{put('own.py', code)}:mine")
    report = tmp_path / "report.html"
    result = cli("benchmark", tmp_path / "scans", *options, "--report", report, "--json").json()
    assert result["results"][0]["extractor"] == "mine"
    assert "from the extractor mine" in report.read_text(encoding="utf-8")
    faulty = f"python:{put('bad.py', 'def mine(p, dpi): return 1 / 0')}:mine"
    assert "line 1: ZeroDivision" in cli("inspect", tmp_path / "scans", "--extractor", faulty).err


def test_cutting_a_template_is_announced(cli, tmp_path, make_template):
    assert MATCHED_MINUTIAE == KEPT
    large, path = make_template(count=KEPT + 1), tmp_path / "large.iso"
    rm.save(large, path)
    for command in (
        ("inspect", path),
        ("match", path, path),
        ("search", path, path),
        ("gallery", "enrol", tmp_path / "g.db", "ann", path),
    ):
        assert "the best 128 are matched" in cli(*command).err, command
    for call in (rm.match, lambda a, b: rm.cdist([a], [b]), lambda a, b: rm.pdist([a, b])):
        with pytest.warns(rm.RidgematchWarning, match="the best 128 are matched"):
            call(large, make_template())


def test_the_light_extractor_gives_what_nists_mindtct_gave(data):
    extracted = rm.load(data / "images/fvc2002_db1_b/10[12]_*", extractor="mindtct")
    for ours, theirs in zip(
        extracted, rm.load(data / "minutiae/mindtct/fvc2002_db1_b/10[12]_*"), strict=True
    ):
        assert np.array_equal(
            [ours.x, ours.y - ours.y.min(), ours.angle, ours.quality],
            [theirs.x, theirs.y, theirs.angle, theirs.quality],
        )


def test_the_network_gives_what_pyfing_gave(leader, data):
    """The stored minutiae are its peaks of 50% or more, rounded."""
    from ridgematch.extraction.leader.network import Network

    pixels = real_images.read("fvc2004_db1_b")[0][2]
    peaks = Network().peaks(pixels, 0.5)
    x, y_up, theta, quality = np.loadtxt(data / "minutiae/leader/fvc2004_db1_b/101_3.xyt").T
    ours, theirs = np.lexsort([peaks.x, peaks.y]), np.lexsort([x, -y_up])
    assert np.array_equal([peaks.x[ours], len(pixels) - peaks.y[ours]], [x[theirs], y_up[theirs]])
    assert np.abs(100 * peaks.confidence[ours] - quality[theirs]).max() <= 0.51
    assert np.abs((peaks.angle[ours] - theta[theirs]) % 360 - 180).max() <= 0.51


def test_the_two_extractors_share_one_frame(leader, data):
    path = data / "images/fvc2002_db1_b/101_1.tif"
    match = rm.match(rm.load(path)[0], rm.load(path, extractor="mindtct")[0])
    assert match.distance <= rm.ElasticMatcher().threshold()
    assert abs((match.rotation + 180) % 360 - 180) < 5


def test_error_rates_from_real_images(leader, data):
    sets = [rm.load(data / "images" / name) for name in real_images.SETS]
    eer, fnmr = np.mean([errors(*distances(prints)) for prints in sets], axis=0)
    assert eer <= 0.5
    assert fnmr <= 0.8
    cut = np.quantile(
        [rm.capture_quality(template) for prints in sets for template in prints], 0.05
    )
    every, best = (
        sum(real_images.rejected_share(prints, least) for prints in sets) for least in (0, cut)
    )
    assert best < every


@pytest.mark.parametrize(
    ("spoil", "most"), [(real_images.over_residue, 0), (real_images.captioned, 0.003)]
)
def test_what_all_images_share_does_not_make_strangers_match(leader, data, spoil, most):
    images, labels = real_images.read("fvc2002_db1_b")
    prints = real_images.extracted(*spoil(images[::2], labels[::2]))
    accepted, pairs = real_images.strangers_accepted(prints)
    assert accepted <= most * pairs


def test_faint_fingerprint_beside_black_lettering_is_not_cropped_away(leader, data):
    first, second = rm.load(data / "images-faint")
    assert rm.match(first, second).distance < 0.2
