"""`ridgematch index`: build an index and save it."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ridgematch as rm

from .. import options
from ..groups import App
from ..printing import print_json

app = App()


@app.command()
def index(
    templates: options.Prints,
    files: options.Files,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="NAME.rmi. Default: beside the prints, where --index looks."),
    ] = None,
    labels: options.Labels = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Index prints, for search and duplicates that are tens of times quicker."""
    from ...datasets.addresses import address_of
    from ...labels.rules import is_label_file
    from ...matrices.index_file import SUFFIX, beside
    from ...matrices.index_source import IndexSource

    if output is None and set(templates) & set("*?") and not Path(templates).exists():
        raise rm.InputError("name the index of a glob with -o NAME.rmi")
    output = output or beside(templates)
    options.check_output(output, (SUFFIX,), overwrite)
    address = address_of(templates)
    sources = [IndexSource.record(address[0] if address else templates)]
    if labels is not None and is_label_file(labels):
        sources.append(IndexSource.record(labels))
    built = rm.Index(files.load(templates, labels), files.threads)
    built.sources = sources
    built.save(output, overwrite=overwrite)
    size = output.stat().st_size
    if json:
        print_json({"output": str(output), "templates": len(built), "bytes": size})
    else:
        print(f"wrote {output}: {len(built):,} templates in {size / 1e6:,.1f} MB")
