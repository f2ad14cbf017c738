"""Naming one print of a packed file: `prints.rmt:NAME`, or `prints.rmt:#INDEX`."""

import os
import re
from collections.abc import Iterable
from unicodedata import normalize

from ..base.errors import InputError
from ..templates.template_set import TemplateSet

_ADDRESS = re.compile(r"(.+?\.rmt):(.+)", re.IGNORECASE | re.DOTALL)


def address_of(path: str) -> tuple[str, str] | None:
    """Split an address into a packed file and a print. A file that exists is never one."""
    parts = _ADDRESS.fullmatch(path)
    return None if parts is None or os.path.lexists(path) else (parts[1], parts[2])


def places_in(templates: TemplateSet, prints: Iterable[str]) -> dict[str, int]:
    """Return the index of each print among a file's templates."""
    found: dict[str, list[int]] = {name: [] for name in prints}
    for at, name in enumerate(templates.names):
        if name in found or (name := normalize("NFC", name)) in found:
            found[name].append(at)
    for name, places in found.items():
        if not places and re.fullmatch(r"#\d{1,18}", name) and int(name[1:]) < len(templates):
            places.append(int(name[1:]))
        if len(places) != 1:
            raise InputError(
                f"holds {len(places) or 'no'} prints named {name}; give a name, "
                f"or an index from #0 to #{len(templates) - 1}"
            )
    return {name: at for name, (at,) in found.items()}
