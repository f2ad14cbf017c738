"""Loading templates from files of any format."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..base.errors import InputError, RefusedGuess, naming, warn
from ..base.output import StrPath
from ..extraction import DEFAULT_EXTRACTOR
from ..extraction.protocol import Extractor
from ..formats import registry, sources
from ..formats.in_memory import InMemory, is_in_memory, items_of, memory_entry
from ..formats.opening import open_all
from ..formats.reading import Batch, Content, File, Reading, join
from ..formats.registry import Family
from ..formats.sources import Entry, Source
from ..labels.files import LABEL_FILE, is_own_label_file
from ..labels.guessing import BY_FOLDER_AND_NAME, guessed
from ..labels.names import bare
from ..labels.rules import BY_FOLDER, LabelRule, announce, is_label_file, stated
from ..tables import text
from ..templates.identities import Identities, joined, unshared
from ..templates.template import whole_dpi
from ..templates.template_set import TemplateSet, joined_columns
from .addresses import address_of, places_in
from .checking import Prints, checked_guess

# Naming one of these picks its files out of a folder that also holds what was made from them.
_ONE_SUFFIX_FORMATS = {
    "image": sources.IMAGE_SUFFIXES | sources.CONTAINER_SUFFIXES,
    "min": frozenset({".min"}),
}


class Loaded(NamedTuple):
    """Templates as their files describe them, and each file's path and what it held."""

    templates: TemplateSet
    paths: list[str]
    contents: list[Content]


def load(
    source: "Source | InMemory | Iterable[StrPath | InMemory]",
    format: str | None = None,
    dpi: float | None = None,
    *,
    labels: LabelRule | None = None,
    extractor: Extractor | str = DEFAULT_EXTRACTOR,
    threads: int | None = None,
) -> TemplateSet:
    """Read templates, or extract them from images, in the natural order of the file names.

    Args:
        source: A file, a folder with its subfolders, a glob, or a list of these. Or a file in
            memory: bytes, base64 text, an open binary file, a Pillow image or a 2-D array of grey
            levels. A list with any of those keeps its order. "all.rmt:NAME" or "all.rmt:#0" is
            one print of a packed file.
        format: Needed only for card records, and where an error asks for it.
        dpi: Resolution in dots an inch, overriding the files. Where they have none, 500,
            which is checked against the ridges of images.
        labels: "name" (the part before the last underscore), "folder", a CSV file of names and
            labels, a regular expression with a group, a mapping from names, or one label for
            each template. By default they are those stored, or a guess from the layout. If the
            prints contradict that guess, the set gets no labels.
        extractor: For images: "leader", the lighter "mindtct", or an `Extractor` of your own.
        threads: For images. By default, all cores.

    Raises:
        InputError: A file is unreadable, damaged, unsupported or ambiguous.
    """
    return labelled_set(source, reading_of(format, dpi, extractor, threads), labels)


def labelled_set(
    source: Any, reading: Reading, labels: LabelRule | Literal[False] | None
) -> TemplateSet:
    """Do the work of `load`. With `labels` False, for a job that needs none, guess none."""
    source = items_of(source)
    if labels is False:
        return read(source, reading, rule=()).templates
    on_disk = [] if any(map(is_in_memory, source)) else sources.paths_of(source)
    rule = stored_label_file(on_disk) if labels is None else labels
    templates, paths, contents = read(source, reading, rule=rule)
    known = templates.identities
    for what in unshared([content.identities for content in contents]) if rule is None else ():
        warn(f"only some of the files hold {what}, so those are dropped; see --labels (labels=)")
    if rule is not None or (known.labels is None and any(c.format != "packed" for c in contents)):
        known = labels_by(rule, known, paths, templates.__getitem__)
    announce(known, on_disk[0] if len(on_disk) == 1 else "")
    known = known._replace(extractor=templates.extractor)
    return TemplateSet.from_columns(templates.columns, known)


def reading_of(
    format: str | None, dpi: float | None, extractor: Extractor | str, threads: int | None
) -> Reading:
    """Check the options of `load`."""
    whole = None if dpi is None else whole_dpi(dpi)
    return Reading(registry.canonical(format), whole, extractor, threads)


def read(source: Any, reading: Reading, *, rule: LabelRule | None) -> Loaded:
    """Read a source with few calls to each reader. `rule` will label it, and may be in it."""
    items = items_of(source)
    if any(map(is_in_memory, items)):
        entries = [e for at, item in enumerate(items) for e in _entries_at(at, item, reading, rule)]
        paths = []
    else:
        paths = sources.paths_of(items)
        if any(map(address_of, paths)):
            return _read_addressed(paths, reading, rule)
        entries = entries_of(paths, reading, rule)
    loaded = read_entries(entries, reading)
    if not loaded.paths:
        wanted = "images" if reading.format == "image" else "templates or fingerprint images"
        raise InputError(f"{', '.join(paths[:3]) or 'the list given'}: holds no {wanted}")
    return loaded


def _read_addressed(paths: Sequence[str], reading: Reading, rule: LabelRule | None) -> Loaded:
    """Read sources of which some name one print of a packed file, in the order given."""
    addresses = list(map(address_of, paths))
    wanted = defaultdict(list)
    for file, name in filter(None, addresses):
        wanted[file].append(name)
    prints = {}
    for file, names in wanted.items():
        held = read(file, reading, rule=rule).templates
        with naming(file):
            places = places_in(held, names)
        for name, at in places.items():
            one = held[[at]]
            prints[file, name] = Loaded(one, [file], [Content("packed", one.identities)])
    parts = [
        prints[address] if address else read(path, reading, rule=rule)
        for path, address in zip(paths, addresses, strict=True)
    ]
    sets, files, contents = zip(*parts, strict=True)
    templates = TemplateSet.from_columns(
        joined_columns([own.columns for own in sets]),
        joined([own.identities for own in sets]),
    )
    return Loaded(templates, [*chain(*files)], [*chain(*contents)])


def _entries_at(index: int, item: Any, reading: Reading, rule: LabelRule | None) -> list[Entry]:
    return [memory_entry(item, index)] if is_in_memory(item) else entries_of([item], reading, rule)


def read_entries(entries: Sequence[Entry], reading: Reading) -> Loaded:
    """Read some files, in this order."""
    files, families = open_all(entries, reading)
    if not files:
        return Loaded(TemplateSet([]), [], [])
    members: dict[Family, list[int]] = {}
    for index, family in enumerate(families):
        members.setdefault(family, []).append(index)
    columns, contents = join(
        [
            _read_family([files[i] for i in chosen], family, reading)
            for family, chosen in members.items()
        ]
    )
    if len(members) > 1:
        order = np.concatenate(list(members.values()))
        owners = np.repeat(order, [len(content.names) for content in contents])
        columns = TemplateSet.from_columns(columns)[np.argsort(owners, kind="stable")].columns
        contents = [contents[index] for index in np.argsort(order).tolist()]
    contents = _told_apart(files, contents, reading)
    reading.warn()
    identities = joined([content.identities for content in contents])
    paths = [file.path for file in files]
    templates = TemplateSet.from_columns(columns, identities)
    return Loaded(templates, paths, contents)


def _read_family(files: Sequence[File], family: Family, reading: Reading) -> Batch:
    if family.read:
        return family.read(files, reading)
    # Imported here so that loading templates does not wait for Pillow.
    from ..extraction.batch import read

    return read(files, family, reading)


def entries_of(paths: Sequence[str], reading: Reading, rule: LabelRule | None) -> list[Entry]:
    """List the files to read: neither files of labels, nor those that repeat a print."""
    entries = sources.find(paths)
    if is_label_file(rule):
        own = Path(str(rule)).resolve()
        suffix = own.suffix.lower()
        entries = [e for e in entries if e.suffix != suffix or Path(e.path).resolve() != own]
    unused = {e for e in entries if e.suffix == ".csv" and Path(e.path).name == LABEL_FILE}
    if unused and len(unused) < len(entries):
        entries = [entry for entry in entries if entry not in unused]
        for entry in sorted(unused) if rule is None else ():
            reading.note(entry.path, "not used for labels; pass it as --labels (labels=) to use it")
    if reading.format in _ONE_SUFFIX_FORMATS:
        others = sources.TEMPLATE_SUFFIXES - _ONE_SUFFIX_FORMATS[reading.format]
        return [entry for entry in entries if entry.named or entry.suffix not in others]
    entries, repeats = sources.one_for_each_print(entries)
    if reading.format is None:
        sources.check_templates_are_current(entries, repeats)
    elif registry.FAMILIES[reading.format].read:  # The caller has asked for templates only.
        unsupported = {
            e for e in entries if not e.named and e.suffix in sources.UNSUPPORTED_IMAGE_SUFFIXES
        }
        for entry in sorted(unsupported):
            reading.note(entry.path, f"skipped: it is an image, and format is {reading.format}")
        entries = [entry for entry in entries if entry not in unsupported]
    for entry in repeats:
        reading.note(entry.path, "passed over for the template file of the same name")
    return entries


def _told_apart(files: Sequence[File], contents: list[Content], reading: Reading) -> list[Content]:
    """Where files give the same names, add what tells the files apart."""
    if len(files) == 1:
        return contents
    uses = Counter(name for content in contents for name in content.names)
    if max(uses.values(), default=0) <= 1:
        return contents
    told = []
    for file, content in zip(files, contents, strict=True):
        held, known = content.names, content.identities
        if any(uses[name] > 1 for name in held):
            if held == ["0"] and known.labels is None:  # A lone template, saved without a name.
                known = known._replace(names=[file.name])
            elif held[0].startswith(file.name):
                full = file.name + Path(file.path).suffix
                known = known._replace(names=[name.replace(file.name, full, 1) for name in held])
            else:
                reading.note(file.path, "repeats names from other files; taken as other fingers")
                lists: list[Any] = [own and [f"{file.name}/{x}" for x in own] for own in known[:3]]
                known = Identities._make([*lists, *known[3:]])
        told.append(Content(content.format, known))
    return told


def stored_label_file(paths: Sequence[str]) -> Path | None:
    """Return the file of labels that `save` leaves in a folder, if the source has one."""
    path = Path(paths[0], LABEL_FILE) if len(paths) == 1 else None
    if path is None or not os.path.isfile(path):  # noqa: PTH113 (Path raises on a long name)
        return None
    with naming(path), path.open("rb") as stream:
        return path if is_own_label_file(text.preview(stream.read(registry.HEAD_BYTES))) else None


def labels_by(
    rule: LabelRule | None, known: Identities, paths: Sequence[str], prints: Prints
) -> Identities:
    """Label the samples in the files at `paths`: as stated, or by a guess that `prints` allow."""
    names = known.names or []
    if isinstance(rule, str) and rule == "folder" and not any("/" in name for name in names):
        folder = Path(paths[0]).resolve().parent.name
        return known._replace(labels=[folder] * len(names), rule=BY_FOLDER)
    if rule is not None:
        return stated(rule, known, len(names))
    stems = Counter(bare(name) if "." in name else name for name in names)
    if len(stems) < len(names) == len(paths) and guessed(Identities(list(stems))).labels:
        twice = stems.most_common(1)[0][0]
        found = known._replace(rule=f"several files are named {twice}, and may hold one print")
    else:
        found = checked_guess(known, prints)
    if found.rule == BY_FOLDER_AND_NAME:
        warn(
            "file names repeat between folders, so each folder is taken to hold other fingers; "
            "pass --labels name (labels='name') if they are the same fingers"
        )
    elif found.labels is None and found.rule:
        warn(
            f"{found.rule}. So the set has no labels; state them with --labels (labels=)",
            RefusedGuess,
        )
    return found
