"""Every fusion rule keeps the false accept rates that the manual promises."""

import itertools

import numpy as np
import pytest
from fusion_correction import (
    FUSIONS,
    compute_non_mated,
    fuse_templates,
    make_judge,
    make_real_population,
)
from real_sets import SQUEEZED, mirrored

import ridgematch as rm

pytestmark = pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
ALLOW_ALL = {"allow_poor": True, "allow_duplicate": True}


@pytest.mark.parametrize("template_count", [5, 10])
def test_identify_holds_the_fpir_on_synthetic_fingers(tmp_path, template_count):
    gallery = rm.Gallery(tmp_path / "g")
    templates = rm.synthetic.generate(100, template_count, seed=21)
    gallery.enrol_all(templates, k=template_count, **ALLOW_ALL)
    probes = rm.synthetic.generate(1000, 1, seed=22)
    assert sum(bool(gallery.identify(probe, 1)) for probe in probes) <= 1


def test_identify_holds_the_fpir_on_mirror_images_of_real_fingers(data, tmp_path):
    directories = sorted((data / "minutiae" / "mindtct").iterdir())
    templates = rm.TemplateSet(t for directory in directories for t in rm.load(directory))
    gallery = rm.Gallery(tmp_path / "g")
    gallery.enrol_all(templates, np.arange(len(templates)) // 8, k=8, **ALLOW_ALL)
    assert sum(bool(gallery.identify(probe, 1)) for probe in mirrored(templates)) <= 1


@pytest.mark.parametrize("fusion", FUSIONS)
def test_verify_holds_the_fmr_with_several_probes_on_squeezed_templates(data, fusion):
    population = make_real_population("squeezed", [data.joinpath("minutiae", *SQUEEZED)])
    judge = make_judge(fusion)
    for template_count, probe_count in itertools.product([1, 8], [2, 4]):
        fused = fuse_templates(judge, population, template_count)
        distances = compute_non_mated(judge, population, fused, template_count, probe_count)
        assert np.mean(distances <= judge.settings.threshold) <= 1e-5
