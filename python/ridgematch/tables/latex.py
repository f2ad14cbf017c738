"""LaTeX tables in which users' text stays text."""

from collections.abc import Sequence

from ..base.output import StrPath, whole_file
from ..base.printable import printable

_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "`": "asciigrave"}
_NAMED |= {"<": "less", ">": "greater", "|": "bar", "'": "quotesingle"}
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"\\text{name}{{}}" for mark, name in _NAMED.items()}
)


def escaped(text: str) -> str:
    """Return LaTeX that prints `text`."""
    plain = printable(text).translate(_ESCAPES).replace("--", "-{}-").replace("--", "-{}-")
    # At the start of a row, these would be taken as an option of the line break before it.
    return "{}" * plain.lstrip().startswith(("[", "*")) + plain


def write_latex(
    path: StrPath,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    names: int,
    comments: Sequence[str],
    *,
    overwrite: bool,
) -> None:
    r"""Write a `tabular` to `\input`. The first `names` columns are set left, the rest right."""
    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in (header, *rows))
    lines = [
        *(f"% {printable(line)}" for line in (r"Needs \usepackage{booktabs}.", *comments)),
        rf"\begin{{tabular}}{{{'l' * names}{'r' * (len(header) - names)}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
    ]
    with whole_file(path, overwrite=overwrite, private=False) as temp_path:
        temp_path.write_text("\n".join(lines) + "\n", encoding="utf-8", errors="backslashreplace")
