"""Writing a gallery's templates to other files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import InputError
from ..base.output import StrPath, whole_file
from ..datasets import saving
from ..templates.template_set import TemplateSet
from .history import Row


def export(
    rows: Sequence[Row],
    samples: Sequence[Any],
    path: StrPath,
    format: str | None,
    overwrite: bool,
) -> int:
    """Write the decoded `samples` of `rows`, named `<user>_<number>`. Return how many."""
    users, fingers = [row[0] for row in rows], [row[-1] for row in rows]
    if isinstance(samples, TemplateSet):
        names = (f"{user}_{n + 1}" for user, count in Counter(users).items() for n in range(count))
        templates = TemplateSet(samples, users, names)
        if any(fingers):
            pairs = list(zip(users, fingers, strict=True))
            counts = Counter(user for user, _ in set(pairs))
            templates = TemplateSet(
                templates,
                [f"{user}_{finger}" if counts[user] > 1 else user for user, finger in pairs],
                subjects=users,
                positions=[max(finger, 0) for finger in fingers],
            )
        saving.save(templates, path, format, overwrite=overwrite)
    elif Path(path).suffix == ".npz" and format is None:
        with whole_file(path, overwrite=overwrite) as scratch:
            np.savez(scratch, samples=np.stack(samples), labels=users)
    else:
        raise InputError(f"{path}: this gallery holds arrays, which go into a .npz file")
    return len(samples)
