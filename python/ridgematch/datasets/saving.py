"""Saving templates as one file, or as a folder with a file for each."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..base import output
from ..base.errors import InputError, all_at_once, naming
from ..base.inputs import register_outputs
from ..base.output import StrPath, check_writable, whole_file
from ..base.permissions import PRIVATE_FILE_MODE, copy_permissions, make_private_directory
from ..base.progress import progress_bar
from ..base.staging import staging
from ..formats import registry, sources
from ..labels.files import LABEL_FILE, write_labels
from ..templates.identities import Identities
from ..templates.template import Template
from ..templates.template_set import TemplateSet, as_set
from . import appending
from .checking import checked_guess

_TEMPLATES_AT_ONCE = 256
_SUFFIXES = registry.SUFFIXES | {"csv": ".csv", "packed": ".rmt"}
_FORMAT_OF = {suffix: format for format, suffix in _SUFFIXES.items()} | {
    **dict.fromkeys((".ist", ".fmr", ".iso2005"), "iso2005"),
    ".ansi2004": "ansi2004",
}


class Target(NamedTuple):
    """What `save` will write."""

    path: Path
    format: str
    folder: bool


def save(
    templates: Template | Iterable[Template],
    path: StrPath,
    format: str | None = None,
    *,
    overwrite: bool = False,
    append: bool = False,
) -> None:
    """Write templates so that `load` reads them back with no option.

    Args:
        templates: One template, or many.
        path: A file, or a folder (a path without a suffix) to hold a file for each template.
        format: "packed" (.rmt) and "csv" hold a whole set, exactly. "iso2005" (.iso),
            "ansi2004" (.ansi) and "xyt" hold one template a file, in whole pixels. By default
            the suffix decides, and a folder gets "iso2005".
        overwrite: Whether files that exist may be replaced. A folder that would be left with
            other files besides the new ones is then refused.
        append: Add them to the end of a packed file, whose own keep their names and indices.
    """
    if isinstance(templates, str | os.PathLike):
        raise InputError("save takes the templates first, and then the path")
    chosen = as_set(templates)
    if append:
        appending.append(chosen, appending.check_appendable(path, format, overwrite=overwrite))
    else:
        write(chosen, target_of(path, format, overwrite=overwrite), overwrite=overwrite)


def write(chosen: TemplateSet, target: Target, *, overwrite: bool) -> None:
    """Do the work of `save` for a target that has been settled."""
    path = target.path
    if target.format in registry.SET_WRITERS:
        with whole_file(path, overwrite=overwrite) as temp_path, temp_path.open("wb") as stream:
            registry.SET_WRITERS[target.format](chosen, stream)
    elif target.folder:
        _save_folder(chosen, target, overwrite)
    elif len(chosen) != 1:
        raise InputError(
            f"{path}: an {target.format} file holds one template, not {len(chosen):,}; "
            "name a folder, or a .rmt or .csv file"
        )
    else:
        with naming(path):
            (data,) = registry.ENCODERS[target.format](chosen)
        with whole_file(path, overwrite=overwrite) as temp_path:
            temp_path.write_bytes(data)


def target_of(
    path: StrPath, format: str | None, *, overwrite: bool, for_folder: str = "iso2005"
) -> Target:
    """Settle the format of an output, and refuse one that cannot be written."""
    place = Path(path)
    folder = place.is_dir() or not place.suffix or os.fspath(path).endswith(("/", os.sep))
    format = registry.canonical(format) or (
        for_folder if folder else _FORMAT_OF.get(place.suffix.lower())
    )
    if format not in _SUFFIXES:
        choices = ", ".join(f"{name} ({suffix})" for name, suffix in _SUFFIXES.items())
        cause = f"{format} cannot be written" if format else "the suffix names no format"
        raise InputError(f"{path}: {cause}; choose from {choices}")
    folder = folder and format in registry.ENCODERS
    if folder and place.is_file():
        raise InputError(f"{path}: is a file; name a folder, or a file with a suffix")
    if folder and place.is_dir():
        output.check_place(place)
    else:
        check_writable(place, overwrite=overwrite)
    return Target(place, format, folder)


def check_free(target: Target, template_names: Iterable[str], *, overwrite: bool) -> list[str]:
    """Return the file of each name within a target folder, if all of them can be written."""
    filenames, seen = [], set()
    for name in template_names:
        filename = name + _SUFFIXES[target.format]
        *directories, basename = filename.split("/")
        is_ignored = sources.is_ignored(basename, is_directory=False) or any(
            not directory or sources.is_ignored(directory, is_directory=True)
            for directory in directories
        )
        if is_ignored or set(name) & set("\\:\0"):
            raise InputError(f"{target.path}: {name!r} cannot name a file; use a .rmt or .csv file")
        if name.casefold() in seen:
            raise InputError(f"{target.path}: two templates are named {name!r}")
        seen.add(name.casefold())
        filenames.append(filename)
    _check_replaceable(target.path, filenames, overwrite)
    return filenames


def _check_replaceable(folder: Path, filenames: list[str], overwrite: bool) -> None:
    if folder.is_dir():
        taken = [file for file in map(folder.joinpath, filenames) if file.exists()]
        register_outputs(taken)
        for file in taken:
            output.check_replaceable(file, overwrite=overwrite)


def _refuse_leftovers(folder: Path, filenames: list[str]) -> None:
    """Refuse to leave old files among the new. Nothing tells whose they are, so none is deleted."""
    new, stems = set(filenames), {filename.rpartition(".")[0] for filename in filenames}
    left = []
    with naming(folder):
        for file in map(Path, sources.files_in(str(folder))):
            name = file.relative_to(folder).as_posix()
            # Loading passes over an image beside the template that was extracted from it.
            extracted = file.suffix.lower() in sources.IMAGE_SUFFIXES
            if name not in new and not (extracted and name.rpartition(".")[0] in stems):
                left.append(name)
    if left:
        more = f" and {len(left) - 1:,} more" * (len(left) > 1)
        raise InputError(
            f"{folder}: holds {min(left)}{more}, which would stay among the new files; "
            "remove them, or name a new folder or a .rmt file"
        )


def _save_folder(templates: TemplateSet, target: Target, overwrite: bool) -> None:
    folder, existed = target.path, target.path.is_dir()
    filenames = check_free(target, templates.names, overwrite=overwrite)
    # A file of labels left from before would go on labelling the folder.
    labelled = templates.labels is not None and (
        (folder / LABEL_FILE).exists() or not _implied(templates, target.format)
    )
    if labelled:
        _check_replaceable(folder, [LABEL_FILE], overwrite)
    everything = filenames + [LABEL_FILE] * labelled
    if existed and overwrite:
        _refuse_leftovers(folder, everything)

    # Everything is written aside first, so that a failure leaves the folder as it was.
    with staging(folder) as temp_directory, naming(folder):
        staged = temp_directory / "templates"
        _write_files(templates, staged, filenames, registry.ENCODERS[target.format])
        if labelled:
            write_labels(staged / LABEL_FILE, templates.identities)
        output.sync_files(staged, filenames)
        if existed:
            _move_files(staged, folder, everything)
        else:
            staged.rename(os.path.realpath(folder))
    for directory in {*_list_directories(folder, everything), folder.resolve().parent}:
        output.sync_directory(directory)


def _move_files(source: Path, target: Path, filenames: list[str]) -> None:
    for filename in filenames:
        if (target / filename).exists():
            copy_permissions(target / filename, source / filename)
    for directory in _list_directories(target, filenames):
        make_private_directory(directory)
    for filename in filenames:
        (source / filename).replace(target / filename)


def _implied(templates: TemplateSet, format: str) -> bool:
    """Tell whether loading would give the same identities with no file of them."""
    guess = checked_guess(Identities(templates.names), templates.__getitem__)
    same = guess.labels == list(map(str, templates.labels or ()))
    return same and not templates.subjects and not (templates.positions and format == "xyt")


def _list_directories(root: Path, filenames: Iterable[str]) -> list[Path]:
    names = {"", *(filename.rpartition("/")[0] for filename in filenames)}
    return [root / name for name in names]


def _write_files(
    templates: TemplateSet, root: Path, filenames: list[str], encode: registry.Encoder
) -> None:
    for directory in _list_directories(root, filenames):
        make_private_directory(directory)
    private = partial(os.open, mode=PRIVATE_FILE_MODE)
    with progress_bar("Writing", len(templates)) as advance:
        for start in range(0, len(templates), _TEMPLATES_AT_ONCE):
            part = slice(start, start + _TEMPLATES_AT_ONCE)
            encoded = _encoded(templates[part], encode)
            for filename, data in zip(filenames[part], encoded, strict=True):
                with open(f"{root}/{filename}", "wb", opener=private) as file:
                    file.write(data)
            advance(len(encoded))


def _encoded(templates: TemplateSet, encode: registry.Encoder) -> list[bytes]:
    names = (f"template {name!r}" for name in templates.names)
    return all_at_once(lambda part: encode(templates[part]), names)
