"""ISO 19794-4 records, ANSI/NIST-ITL transactions, .mnt and MCC text, and unsupported files."""

import random
import struct

import numpy as np
import pytest

import ridgematch as rm

MNT = "left index\n2 400 300\n10 20 1.570796\n350 40 0.000000\n"
MCC = "400\n300\n569\n2\n10 20 1.570796\n350 40 0\n"


def record_2005(views, compression, *, ansi=False):
    body = b"".join(
        struct.pack(">IB4xHHx", 14 + len(image), position, 220, 280) + image
        for position, image in views
    )
    header = bytes(4 * ansi) + struct.pack(">4xBB4HBB2x", len(views), 2, *[197] * 4, 8, compression)
    return b"FIR\x00010\0" + (14 + len(header) + len(body)).to_bytes(6) + header + body


def record_2011(views, compression):
    body = b""
    for position, image in views:
        fields = struct.pack(
            ">BxB4HBBxHHI", position, 1, *[569] * 4, 8, compression, 220, 280, len(image)
        )
        # One quality block and one certificate.
        view = bytes(14) + b"\1" + bytes(5) + b"\1" + bytes(3) + fields + image
        body += struct.pack(">I", 4 + len(view)) + view
    return b"FIR\x00020\0" + struct.pack(">IHBB", 16 + len(body), len(views), 1, 1) + body


def tagged(kind, fields):
    rest = b"".join(
        b"\x1d%d.%03d:" % (kind, tag)
        + (value if tag == 999 else str(value).replace(",", "\x1f").replace(";", "\x1e").encode())
        for tag, value in fields.items()
    )
    length = len(f"{kind}.001:") + 7 + len(rest) + 1
    return kind, b"%d.001:%07d" % (kind, length) + rest + b"\x1c"


def type_4(position, pixels):
    return 4, struct.pack(">IBxB6xHHB", 18 + len(pixels), position, position, 220, 280, 0) + pixels


def type_14(position, image):
    return tagged(
        14,
        {2: 1, 6: 220, 7: 280, 8: 1, 9: 500, 10: 500, 11: "PNG", 12: 8, 13: position, 999: image},
    )


def transaction(*records):
    contents = ";".join([f"1,{len(records)}", *(f"{kind},01" for kind, _ in records)])
    first = tagged(1, {2: "0500", 3: contents, 11: "19.69", 12: "19.69"})
    return b"".join(data for _, data in (first, *records))


def test_each_container_gives_its_pixels_resolution_and_fingers(put, drawing, encoded, scans):
    raw, png = drawing().tobytes(), encoded(drawing(), "PNG")
    for data, dpi in (
        (record_2005([(2, raw), (12, raw)], 0), 500),
        (record_2005([(2, png), (12, png)], 5, ansi=True), 500),
        (record_2011([(2, png), (6, png)], 6), 569),
        (transaction(tagged(2, {2: 0}), type_4(2, raw), type_14(6, png)), 500),
    ):
        path = put("folder/a.iso", data)
        found = [(np.array_equal(pixels, drawing()), own) for pixels, own in scans(path)]
        assert found == [(True, dpi)] * 2
        prints = rm.load(path.parent, "image", extractor="mindtct")
        assert (prints.names, prints.positions) == (["a#1-finger2", "a#2-finger6"], [2, 6])


def test_a_slap_is_refused_unless_its_fingers_are_there_too(put, drawing, scans):
    raw = drawing().tobytes()
    for data in (record_2005([(13, raw)], 0), transaction(type_4(13, raw), type_4(11, raw))):
        with pytest.raises(rm.InputError, match=r"a\.an2: holds a slap of the right four fingers"):
            scans(put("a.an2", data))
    with pytest.warns(rm.RidgematchWarning, match="slaps and palms were passed over"):
        assert len(scans(put("a.an2", transaction(type_4(2, raw), type_4(13, raw))))) == 1


LEGACY = {2: 1, 6: 7, 10: 2, 12: "001,02540254200,2,A;002,05081016010,63,B,1,3"}
INCITS = {
    2: 1,
    128: 220,
    129: 280,
    130: 2,
    131: 197,
    132: 197,
    134: 7,
    136: 2,
    137: "1,50,230,10,1,100;2,100,80,95,2,1",
}
EXTENDED = {2: 1, 300: "900,900,254,0", 302: "7,DST", 331: "0,1168,20,E;254,406,190,B,5,5"}


@pytest.mark.parametrize("fields", [LEGACY, INCITS, EXTENDED])
def test_the_three_kinds_of_type_9_share_one_frame(drawing, encoded, scans, fields):
    data = transaction(tagged(9, fields), type_14(7, encoded(drawing(), "PNG")))
    prints = rm.load(data)
    (template,) = prints
    found = [template.x, template.y, template.angle, template.kind]
    np.testing.assert_allclose(found, [[50, 100], [230, 80], [20, 190], [1, 2]], atol=0.1)
    assert prints.positions == [7]
    assert fields is EXTENDED or template.quality.tolist() == [100, 1]
    assert np.array_equal(scans(data, format="image")[0][0], drawing())


def test_laterally_reversed_print_is_mirrored_back(drawing, encoded, scans):
    mirrored = EXTENDED | {315: "L", 331: "900,1168,160,E;646,406,350,B"}
    assert (
        rm.load(transaction(tagged(9, mirrored)))[0] == rm.load(transaction(tagged(9, EXTENDED)))[0]
    )
    data = transaction(tagged(9, mirrored), type_14(7, encoded(drawing(), "PNG")))
    assert np.array_equal(scans(data, format="image")[0][0], np.fliplr(drawing()))
    with pytest.raises(rm.InputError, match=r"9\.315"):
        rm.load(transaction(tagged(9, EXTENDED | {315: "U"})))


@pytest.mark.parametrize("position", [13, 15, 21, 40])
def test_minutiae_of_a_slap_or_a_palm_are_not_a_finger(make_record, position):
    for fields in LEGACY | {6: position}, INCITS | {134: position}, EXTENDED | {302: position}:
        with pytest.raises(rm.InputError, match=f"position {position}"):
            rm.load(transaction(tagged(9, fields)))
        with pytest.warns(rm.RidgematchWarning, match="slaps and palms"):
            assert rm.load(transaction(tagged(9, fields), tagged(9, LEGACY))).positions == [7]
    with pytest.raises(rm.InputError, match=f"position {position}"):
        rm.load(make_record((position, [(1, 1, 1, 1, 1)])))


def test_images_without_type_9_minutiae_need_a_format(drawing, scans):
    images = [type_4(position, drawing().tobytes()) for position in (1, 2, 3, 4)]
    data = transaction(tagged(9, LEGACY), *images)
    with pytest.raises(rm.InputError, match=r"3 of .*--format"):
        rm.load(data)
    assert len(rm.load(data, "ansi-nist-minutiae")) == 1
    assert len(scans(data, format="image")) == 4


@pytest.mark.parametrize(
    "command", ["gallery verify g.db ann", "gallery identify g.db --together", "match a.iso"]
)
def test_too_many_views_are_rejected_before_extraction(put, cli, drawing, monkeypatch, command):
    path = put("a.iso", record_2005([(2, drawing().tobytes())] * 11, 0))
    monkeypatch.chdir(path.parent)
    rm.Gallery("g.db").enrol("ann", rm.synthetic.generate(1, 1))
    monkeypatch.setattr("ridgematch.extraction.batch.ready", pytest.fail)
    outcome = cli(*command.split(), "a.iso")
    assert outcome.status == 2 and "a.iso: got 11 images" in outcome.err


def test_containers_that_cannot_be_used_say_why(drawing):
    raw = drawing().tobytes()
    for data, cause in (
        (record_2005([(1, raw)], 0)[:-9], "truncated or damaged finger image record"),
        (record_2011([(1, raw)], 0)[:-9], "truncated or damaged finger image record"),
        (record_2005([(1, raw[1:])], 0), "61,599 bytes for 220 x 280 pixels"),
        (transaction(type_4(1, raw))[:-9], "truncated or damaged .* at its Type-4 record"),
        (
            transaction(tagged(10, {2: 1, 999: b"face"})),
            "no Type-4 or Type-14 image, only Types 1, 10",
        ),
        (transaction(tagged(9, {2: 1, 31: "vendor"})), "a vendor's own fields"),
        (transaction(tagged(9, LEGACY | {10: 3})), "declares 3 minutiae but lists 2"),
    ):
        with pytest.raises(rm.InputError, match=cause):
            rm.load(data, extractor="mindtct")


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
def test_damaged_containers_give_prints_or_one_clear_line(drawing, encoded, scans):
    png, rng, read = encoded(drawing().point(lambda _: 0), "PNG"), random.Random(0), 0
    samples = [record_2005([(2, png)], 5), record_2011([(2, png)], 6), transaction(type_14(2, png))]
    samples += [
        transaction(tagged(9, each), type_14(7, png)) for each in (LEGACY, INCITS, EXTENDED)
    ]
    for _ in range(600):
        data = bytearray(rng.choice(samples))
        data[rng.randrange(len(data) - len(png))] = rng.choice(b"09-:\x1d\x1e\x1f\0\xff")
        try:
            scans(data)
            read += 1
        except rm.InputError as error:
            assert len(str(error).splitlines()) == 1
    assert 50 < read < 550


@pytest.mark.parametrize("name", ["a.mnt", "a.txt", "a.xyt", "a.csv"])
def test_text_with_a_header_is_never_read_as_plain_columns(put, name):
    expected = {MNT: ([270, 0], 500), MCC: ([90, 0], 569)}
    for content, (angles, dpi) in expected.items():
        path = put(name, content)
        assert rm.load(path)[0] == rm.Template(
            [10, 350], [20, 40], angles, dpi=dpi, size=(400, 300)
        )
        for format in ("xyt", "csv"):
            with pytest.raises(
                rm.InputError, match=r"is a FingerNet \.mnt file|is an MCC text file"
            ):
                rm.load(path, format)


def test_mnt_confidences_sides_and_faults(put):
    assert rm.load(b"a\n3 400 300\n1 2 0\n3 4 0.5\n5 6 1.5\n").counts.tolist() == [3]
    (template,) = rm.load(put("a.mnt", "a\r\n1 300 400\r\n350\t20\t0.5\t0.87\r\n"))
    assert (template.quality.tolist(), template.size) == ([87], (400, 300))
    assert rm.load(put("a.mnt", "a\n0 300 400\n")).counts.tolist() == [0]
    for content, cause in (
        (MNT.replace("2 400", "3 400"), "declares 3 minutiae but lists 2"),
        (MNT.replace("0.000000", "90"), "line 4: '90' is not in radians"),
        ("10 20\n", "does not start as a FingerNet"),
    ):
        with pytest.raises(rm.InputError, match=cause):
            rm.load(put("a.mnt", content))


def test_a_refusal_names_what_the_file_is(put, drawing):
    for content, what in (
        (drawing().rotate(30).tobytes(), "raw grey pixels with no header, probably 220 x 280"),
        (b"PK\3\4" + bytes(50), "a zip archive"),
        (b"FAC\0" + bytes(50), "an ISO face image record"),
        (b'{"minutiae": 3}', "JSON that is no SourceAFIS template"),
        (b"two words\nand more\n", "text that is no known listing"),
        (random.Random(0).randbytes(120), "proprietary .* --format iso-compact"),
        (random.Random(0).randbytes(64 * 100), "proprietary or damaged template, or none at all$"),
    ):
        with pytest.raises(rm.InputError, match=rf"a\.raw: unsupported format: .*{what}"):
            rm.load(put("a.raw", content))


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
def test_real_containers(data, leader):
    def load(name, *format):
        return rm.load(data / "containers" / name, *format)

    threshold = rm.ElasticMatcher().threshold()
    legacy, incits = load("type-9-14-std.an2"), load("type-9-14-m1.an2")
    assert legacy.positions == incits.positions == [8]
    assert np.abs([legacy[0].x - incits[0].x, legacy[0].y - incits[0].y]).max() < 1
    assert rm.match(legacy[0], load("type-9-14-m1.an2", "image")[0]).distance <= threshold
    assert load("info_left_index_auth.jp2")[0] == load("info_left_index_auth_jp2000.iso")[0]
    whorls = [load(name, None, 500)[0] for name in ("whorl.png", "whorl.jpg")]
    assert rm.match(*whorls).distance < threshold / 4
    assert load("FingerPrintLeft_Index.iso").positions == [7]
    assert (len(load("1.mnt")[0]), load("1.mnt")[0].size) == (16, (800, 768))
    with pytest.raises(rm.InputError, match="a slap of the left four fingers"):
        load("type-4-slaps.an2")
