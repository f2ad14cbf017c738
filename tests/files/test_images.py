"""Reading images, and settling their resolution."""

import base64
import os
import random
import struct
import subprocess
import sys
import venv
import warnings
import zlib
from functools import partial

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import ridgematch as rm
from ridgematch.formats import wsq_images

pytestmark = pytest.mark.filterwarnings("error::ridgematch.RidgematchWarning")
load = partial(rm.load, extractor="mindtct")


@pytest.mark.parametrize("suffix", ["tif", "PNG", "bmp", "jpg", "jp2", "j2k", "pgm", "wsq"])
def test_each_image_format_gives_the_minutiae_that_were_drawn(
    tmp_path, drawing, assert_finds_the_points, suffix, request
):
    if suffix == "wsq":
        (tmp_path / "a.wsq").write_bytes(request.getfixturevalue("encode_wsq")(drawing()))
    else:
        drawing().save(tmp_path / f"a.{suffix}")
    (template,) = load(tmp_path)
    assert (template.dpi, template.size) == (500, (220, 280))
    assert_finds_the_points(template)


def test_an_image_may_be_wrapped_as_text(put, drawing, encoded, scans):
    for format in ("PNG", "BMP"):
        data = encoded(drawing(), format)
        uri = b"data:image/png;base64," + base64.b64encode(data)
        for text in (base64.encodebytes(data), uri, data.hex(" ")):
            ((pixels, _),) = scans(put("a.txt", text))
            assert np.array_equal(pixels, drawing())


def test_colour_depth_transparency_and_orientation_change_nothing(tmp_path, drawing, scans):
    image, pixels = drawing(), np.asarray(drawing())
    image.convert("RGB").save(tmp_path / "rgb.png")
    image.convert("P").save(tmp_path / "palette.bmp")
    Image.fromarray(pixels.astype(np.uint16) * 16).save(tmp_path / "deep.tif")
    black, white = np.zeros_like(pixels), np.full_like(pixels, 255)
    layers = {
        "ink": (black, 255 - pixels),
        "paper": (white, pixels),
        "copy": (pixels, pixels),
        "opaque": (pixels, white),
    }
    for name, pair in layers.items():
        Image.fromarray(np.dstack(pair)).save(tmp_path / f"{name}.png")
    exif = Image.Exif()
    exif[0x0112] = 2
    for suffix in ("png", "tif"):
        mirrored = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        mirrored.save(tmp_path / f"mirrored-{suffix}.{suffix}", exif=exif)
    assert [np.array_equal(found, pixels) for found, _ in scans(tmp_path)] == [True] * 9


def test_what_is_cut_out_by_transparency_stays_out(tmp_path, drawing, scans):
    alpha = np.full((280, 220), 255, np.uint8)
    alpha[200:] = 0
    Image.fromarray(np.dstack([drawing(), alpha])).save(tmp_path / "a.png")
    black = Image.fromarray(np.where(alpha, drawing(), 0).astype(np.uint8))
    black.convert("P").save(tmp_path / "palette.png", transparency=0)
    black.convert("RGB").save(tmp_path / "rgb.png", transparency=(0, 0, 0))
    expected = np.where(alpha, drawing(), 255)
    assert [np.array_equal(pixels, expected) for pixels, _ in scans(tmp_path)] == [True] * 3


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize(("dtype", "step"), [(np.uint16, 257), (np.uint16, 4), (np.float32, 1)])
def test_a_deep_tiff_with_zero_for_white_is_not_read_inverted(
    tmp_path, drawing, scans, dtype, step, compression
):
    pixels = np.array(drawing())
    pixels[0, 0] = 0
    negative = Image.fromarray((255 - pixels).astype(dtype) * step)
    negative.save(tmp_path / "a.tif", tiffinfo={262: 0}, compression=compression)
    assert np.abs(scans(tmp_path)[0][0] - pixels.astype(int)).max() <= 1


def test_resolution_comes_from_the_file_or_the_option(tmp_path, drawing, assert_finds_the_points):
    drawing(2).save(tmp_path / "fine.png", dpi=(1000, 1000))
    assert_finds_the_points(load(tmp_path / "fine.png")[0])
    drawing().save(tmp_path / "569.tif", dpi=(569, 569))
    assert load(tmp_path / "569.tif")[0].dpi == 569
    drawing().save(tmp_path / "odd.png", dpi=(197, 197))
    with pytest.raises(rm.InputError, match=r"197 dpi.*--dpi"):
        load(tmp_path / "odd.png")
    assert_finds_the_points(load(tmp_path / "odd.png", dpi=500)[0])


def rings(period, side=300):
    y, x = np.mgrid[:side, :side] - side // 2
    return Image.fromarray((128 + 100 * np.cos(2 * np.pi * np.hypot(x, y) / period)).astype("u1"))


@pytest.mark.parametrize("dpi", [180, 250, 1000])
def test_ridges_that_do_not_fit_500_dpi_are_refused_with_what_would(tmp_path, scans, dpi):
    rings(9 * dpi / 500).save(tmp_path / "a.png")
    with pytest.raises(rm.InputError, match=rf"a\.png: no resolution is stated.*--dpi {dpi} "):
        scans(tmp_path)
    assert len(scans(tmp_path, dpi=dpi)[0][0]) == 300 * 500 // dpi


@pytest.mark.parametrize("tag", [{}, {"dpi": (500, 500)}, {"dpi": (569, 569)}])
def test_one_image_whose_ridges_contradict_its_resolution_is_an_error(tmp_path, scans, tag):
    for name, period in zip("abc", (5.1, 9, 10), strict=True):
        rings(period).save(tmp_path / f"{name}.png", **tag)
    for source in tmp_path, tmp_path / "a.png":
        with pytest.raises(rm.InputError, match=r"a\.png: .*--dpi"):
            scans(source)
    assert len(scans(tmp_path, dpi=500)) == 3


@pytest.mark.parametrize(("stated", "period"), [(300, 8.3), (400, 9), (1000, 13)])
def test_tag_that_needs_resampling_is_ambiguous_if_500_dpi_fits(tmp_path, scans, stated, period):
    rings(period).save(tmp_path / "a.png", dpi=(stated, stated))
    with pytest.raises(rm.InputError, match=rf"a\.png: .*{stated} dpi.*--dpi"):
        scans(tmp_path)
    assert np.array_equal(scans(tmp_path, dpi=500)[0][0], rings(period))


def test_real_image_tagged_300_dpi_is_never_resampled(data, tmp_path, scans):
    for path in sorted((data / "images").glob("*/*_1.*")):
        image = Image.open(path).convert("L")
        image.save(tmp_path / "a.png", dpi=(300, 300))
        try:
            with warnings.catch_warnings(action="ignore"):
                ((pixels, _),) = scans(tmp_path / "a.png")
        except rm.InputError as error:
            assert "--dpi" in str(error)
        else:
            assert np.array_equal(pixels, image)


def test_a_stated_resolution_that_the_ridges_contradict_is_overruled_aloud(tmp_path, scans):
    rings(9).save(tmp_path / "a.png", dpi=(1000, 1000))
    with pytest.warns(rm.RidgematchWarning, match="states 1000 dpi, but its ridges fit only 500"):
        assert np.array_equal(scans(tmp_path)[0][0], rings(9))


@pytest.mark.parametrize("grain", [0, 1, 3, 6])
def test_blotches_and_noise_are_not_taken_for_ridges(scans, grain):
    for seed in range(5):
        blotches = ndimage.gaussian_filter(
            np.random.default_rng(seed).normal(size=(300, 300)), grain
        )
        pixels = (0.4 * np.asarray(rings(9)) + 80 + 45 * blotches / blotches.std()).clip(0, 255)
        assert len(scans(pixels.astype(np.uint8))) == 1


def test_no_real_print_is_refused_alone_and_a_rescaled_set_is(data, scans):
    for path in sorted((data / "images").glob("*/*")):
        assert len(scans(path)) == 1
    prints = [Image.open(path).copy() for path in sorted((data / "images").glob("fvc2002*/*_1.*"))]
    for dpi in (180, 250, 1000):
        sizes = [(image.width * dpi // 500, image.height * dpi // 500) for image in prints]
        with pytest.raises(rm.InputError, match=f"--dpi {dpi} "):
            scans(list(map(Image.Image.resize, prints, sizes)))


def claiming(png, side):
    header = png[12:16] + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.filterwarnings("error")
def test_images_that_cannot_be_used_say_why(put, drawing, encoded):
    png = encoded(drawing(), "PNG")
    for content, cause in (
        (png[:3000], "truncated"),
        (encoded(drawing(), "JPEG2000")[:3000], "truncated"),
        (b"\x89PNG and no more", "damaged"),
        (encoded(Image.new("L", (10, 10)), "PNG"), "too small"),
        (encoded(drawing(), "TIFF", save_all=True, append_images=[drawing()]), "several pages"),
        (encoded(drawing(), "GIF"), "a GIF image; save it as PNG"),
        (claiming(png, 3000), "too large"),
        (claiming(png, 100_000), "too large"),
    ):
        with pytest.raises(rm.InputError, match=rf"a\.png: .*{cause}"):
            load(put("a.png", content))


def test_a_damaged_wsq_file_cannot_crash_the_caller(put, drawing, encode_wsq):
    good, rng = encode_wsq(drawing()), random.Random(0)
    table = good.index(b"\xff\xa6")
    for content in (good[:2000], good[: table + 5] + rng.randbytes(16) + good[table + 21 :]):
        with pytest.raises(rm.InputError, match="damaged"):
            load(put("a.wsq", content))


@pytest.fixture
def wsq_folder(tmp_path, drawing, encode_wsq):
    """Six different WSQ files, and their pixels as the package decodes them in this process."""
    codec, images = pytest.importorskip("_wsq"), []
    for number in range(6):
        content = encode_wsq(drawing(1 + number / 10))
        (tmp_path / f"{number}.wsq").write_bytes(content)
        pixels, width, height, _ = codec.decompress(content)
        images.append(np.frombuffer(pixels, np.uint8).reshape(height, width))
    return images


def test_wsq_decodes_with_the_package_added_through_sys_path(put, drawing, encode_wsq, tmp_path):
    path = put("a.wsq", encode_wsq(drawing()))
    venv.create(tmp_path / "empty")
    interpreter = tmp_path / "empty" / ("Scripts" if os.name == "nt" else "bin") / "python"
    program = f"""
import sys
sys.path[:0] = {sys.path!r}
import ridgematch as rm
print(rm.load({str(path)!r}, extractor="mindtct")[0].size)
"""
    process = subprocess.run([interpreter, "-c", program], capture_output=True, text=True)
    assert process.stdout == "(220, 280)\n", process.stderr


def grey_sum(pixels, dpi):
    return rm.Template([pixels.sum() % 30011], [pixels.shape[0]], [0])


@pytest.mark.parametrize("threads", [1, 3])
def test_wsq_decoders_are_reused_and_none_outlives_a_load(
    tmp_path, wsq_folder, monkeypatch, threads
):
    started, start = [], wsq_images.Popen

    def watched(*command, **options):
        started.append(start(*command, **options))
        return started[-1]

    monkeypatch.setattr(wsq_images, "Popen", watched)
    found = rm.load(tmp_path, dpi=500, extractor=grey_sum, threads=threads)
    assert list(found) == [grey_sum(pixels, 500) for pixels in wsq_folder]
    assert 1 <= len(started) <= (threads if hasattr(os, "fork") else 6)
    (tmp_path / "3.wsq").write_bytes((tmp_path / "3.wsq").read_bytes()[:2000])
    with pytest.raises(rm.InputError, match=r"3\.wsq: damaged"):
        rm.load(tmp_path, dpi=500, extractor=grey_sum, threads=threads)
    assert None not in [child.returncode for child in started]


def test_a_wsq_file_is_not_decoded_with_the_tables_of_the_one_before(tmp_path, wsq_folder, scans):
    good = (tmp_path / "1.wsq").read_bytes()
    table = good.index(b"\xff\xa5")
    end = table + 2 + int.from_bytes(good[table + 2 : table + 4])
    (tmp_path / "1.wsq").write_bytes(good[:table] + good[end:])
    with pytest.raises(rm.InputError, match=r"1\.wsq: damaged"):
        scans(tmp_path, dpi=500)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_neither_uses_nor_stops_our_wsq_decoder(tmp_path, wsq_folder):
    def decodes(number):
        pixels = wsq_folder[number]
        image = wsq_images.decode((tmp_path / f"{number}.wsq").read_bytes(), pixels.shape[::-1])
        return np.array_equal(image, pixels)

    assert decodes(0)
    if not (fork := os.fork()):
        status = 1
        try:
            status = int(not decodes(1))
            wsq_images.stop_decoders()
        finally:
            os._exit(status)
    assert os.waitpid(fork, 0)[1] == 0
    assert decodes(2)
    wsq_images.stop_decoders()


def test_extract_and_inspect_commands(cli, tmp_path, drawing, assert_finds_the_points, leader):
    for name in ("1_1.png", "1_2.png"):
        drawing().save(tmp_path / name)
    done = cli("extract", tmp_path, "-o", tmp_path / "out", "--json").json()
    assert (done["templates"], done["extractor"]) == (2, "leader")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["1_1.xyt", "1_2.xyt"]
    assert "already exists" in cli("extract", tmp_path, "-o", tmp_path / "out").err
    assert cli("extract", tmp_path, tmp_path / "out/all.rmt").status == 0
    packed = rm.load(tmp_path / "out/all.rmt")
    assert_finds_the_points(packed[1])
    assert packed.extractor == "leader"
    assert "holds no images" in cli("extract", tmp_path / "out", "-o", tmp_path / "b.rmt").err
    shown = cli("inspect", tmp_path / "1_1.png", "--plot", tmp_path / "plot.svg", "--json").json()
    assert shown["files"][0]["views"][0]["quality"] == round(rm.capture_quality(packed[0]))
    assert "<image" in (tmp_path / "plot.svg").read_text()
