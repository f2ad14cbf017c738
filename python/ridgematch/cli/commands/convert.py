"""`ridgematch convert` and `ridgematch extract`: load templates or images, and save templates."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ridgematch as rm

from ...base.errors import warn
from ...formats.sources import IMAGE_SUFFIXES, find
from .. import options
from ..groups import App
from ..printing import print_json

if TYPE_CHECKING:
    from ...datasets.saving import Target

app = App()

_TO = "Format to write: iso2005, ansi2004, xyt, csv or packed. Default: by the suffix"


@dataclass(frozen=True)
class Job:
    """What is loaded, and where it is saved."""

    sources: options.Sources
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            help="A folder, or a .rmt, .csv, .iso, .ansi or .xyt file. It may follow one source.",
        ),
    ] = None
    labels: options.Labels = None
    overwrite: options.Overwrite = False
    append: Annotated[
        bool,
        Option("--append", help="Add to a .rmt file, whose prints keep their names and places."),
    ] = False
    json: options.Json = False

    def run(self, files: options.Files, to: str | None, for_folder: str) -> None:
        """Load and save."""
        from ...datasets import appending, saving

        if self.append:
            if not self.output:
                raise rm.InputError("name the file to append to with -o")
            registry = appending.check_appendable(self.output, to, overwrite=self.overwrite)
            sources, target = self.sources, saving.Target(registry, "packed", folder=False)
        else:
            sources, target = _plan(self.sources, self.output, to, for_folder, self.overwrite)
        templates = files.load(sources, self.labels)
        templates.warn_of_too_small()
        if self.append:
            from ...matrices.index_file import beside

            appending.append(templates, target.path)
            if (index := beside(target.path)).exists():
                warn(f"{index} lacks the new prints; renew it with ridgematch index --overwrite")
        else:
            saving.write(templates, target, overwrite=self.overwrite)
        path, count = str(target.path), len(templates)
        if self.json:
            made_by = {"extractor": templates.extractor} if templates.extractor else {}
            print_json({"output": path, "format": target.format, "templates": count, **made_by})
        else:
            how = f", extracted by {templates.extractor}" if templates.extractor else ""
            done = "Added" if self.append else "Wrote"
            print(
                f"{done} {count:,} template{'s' * (count != 1)} to {path} as {target.format}{how}"
            )


@app.command()
def convert(
    job: Job,
    files: options.Files,
    to: Annotated[str | None, Option(help=f"{_TO}; iso2005 for a folder.")] = None,
) -> None:
    """Convert templates to another format, or pack them into one file."""
    job.run(files, to, "iso2005")


@app.command()
def extract(
    job: Job,
    images: options.Extracting,
    to: Annotated[str | None, Option("--to", "--format", help=f"{_TO}; xyt for a folder.")] = None,
) -> None:
    """Extract minutiae from fingerprint images: plain, WSQ, ISO 19794-4 or ANSI/NIST-ITL."""
    job.run(options.Files(**vars(images), format="image"), to, "xyt")


def _plan(
    sources: list[str], output: str | None, to: str | None, for_folder: str, overwrite: bool
) -> "tuple[list[str], Target]":
    """Settle the output, and refuse it now if images would be extracted in vain."""
    if output is None:
        if len(sources) != 2:
            raise rm.InputError("name the output with -o")
        *sources, output = sources
        # It may as well be a second source, which the output would spoil.
        if Path(output).is_dir() and any(Path(output).iterdir()):
            raise rm.InputError(f"{output}: holds files already; name the output with -o")
    target = rm.datasets.saving.target_of(output, to, overwrite=overwrite, for_folder=for_folder)
    if target.folder and target.path.is_dir():
        entries = find(sources)
        images = {e.name for e in entries if e.suffix in IMAGE_SUFFIXES}
        rm.datasets.saving.check_free(target, sorted(images), overwrite=overwrite)
    return sources, target
