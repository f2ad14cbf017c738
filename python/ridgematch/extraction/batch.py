"""Templates from many images, in parallel."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..base.checks import whole_number
from ..base.errors import InputError, naming
from ..base.machine import available_memory, usable_cores
from ..base.progress import progress_bar
from ..formats.image_files import StoredImage, images_in
from ..formats.reading import Batch, Content, File, Reading
from ..formats.registry import Family
from ..formats.wsq_images import stop_decoders
from ..templates.template import Template
from ..templates.template_set import TemplateSet
from . import resolution
from .extractors import ready
from .protocol import Extractor, name_of

_BYTES_A_THREAD = 1 << 29


def read(files: Sequence[File], family: Family, reading: Reading) -> Batch:
    """Extract one template from each image."""
    listed = [images_in(file, family, reading) for file in files]
    images = [image for _, held in listed for image in held]
    if reading.max_image_count is not None and len(images) > reading.max_image_count:
        raise InputError(
            f"{files[0].path}: got {len(images):,} images, but this command takes at most "
            f"{reading.max_image_count}"
        )
    templates = []
    pool = ThreadPoolExecutor(_thread_count(reading.threads))
    try:
        images = resolution.settled(images, reading, pool)
        run = ready(reading.extractor)
        with progress_bar("Extracting", len(images)) as advance:
            for template in pool.map(partial(_extract, run, reading), images):
                templates.append(template)
                advance(1)
    finally:
        # After an error or Ctrl-C, the images that have not been started are dropped.
        pool.shutdown(cancel_futures=True)
        stop_decoders()
    name = name_of(reading.extractor)
    contents = [Content(format, known._replace(extractor=name)) for (format, known), _ in listed]
    return Batch(TemplateSet(templates).columns, contents)


def _thread_count(wanted: int | None) -> int:
    if wanted is not None:
        return whole_number("threads", wanted, 1)
    return max(1, min(usable_cores(), available_memory() // _BYTES_A_THREAD))


def _extract(extractor: Extractor, reading: Reading, image: StoredImage) -> Template:
    with naming(image.file.path):
        scan = image.scan()
        if reading.dpi is None:
            resolution.check_ridge_period(image, scan)
        template = extractor(scan.pixels, scan.dpi)
        if not isinstance(template, Template):
            kind = type(template).__name__
            raise InputError(f"the extractor {name_of(extractor)} gave a {kind}, not a Template")
    return template
