"""`ridgematch gallery`: enrol, verify, identify and update in one file."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option

import ridgematch as rm

from ...base.output import check_place
from .. import options
from ..groups import App
from ..options import Files, Method, Sources, count_of
from ..printing import Decided, print_json, print_table

if TYPE_CHECKING:
    from ...gallery import Change, Rules, Verification

app = App()
group = App(help="Keep users' templates in one file.", no_args_is_help=True)
app.add_typer(group, name="gallery")

File = Annotated[str, Argument(metavar="GALLERY", help="The gallery file.")]
User = Annotated[str, Argument(help="The user's name.")]
K = Annotated[str | None, Option("-k", "--k", help="Templates to keep, or auto. Default: 5.")]
Threshold = Annotated[float | None, Option(help="The largest distance that is accepted.")]
UpdateThreshold = Annotated[
    float | None, Option(help="The largest distance at which self-update admits a sample.")
]
Output = Annotated[str | None, Option("--output", "-o", help="The same.")]
Finger = Annotated[
    int | None,
    Option(help="ISO's code: 1 to 5 from the right thumb, 6 to 10 from the left."),
]
AllowPoor = Annotated[
    bool, Option("--allow-poor", help="Take captures such as noise or a small patch.")
]
AllowDuplicate = Annotated[
    bool, Option("--allow-duplicate", help="Take a finger that the gallery has already.")
]
MultipleFingers = Annotated[
    bool,
    Option("--multiple-fingers", help="A user's samples are of several fingers: sort them."),
]

_VERDICT = "user", "distance", "decision"


def _open(file: str) -> "rm.Gallery":
    return rm.Gallery(file, create=False)


@group.command("enroll", hidden=True)
@group.command()
def enrol(
    file: File,
    user: User,
    sources: Sources,
    files: Files,
    k: K = None,
    method: Method = "auto",
    finger: Finger = None,
    multiple_fingers: MultipleFingers = False,
    allow_poor: AllowPoor = False,
    allow_duplicate: AllowDuplicate = False,
    json: options.Json = False,
) -> None:
    """Add a user, or another finger of one. The gallery is created if need be."""
    count = count_of(k, method)
    check_place(Path(file).expanduser())
    templates = files.load(sources)
    allowed = {
        "multiple_fingers": multiple_fingers,
        "allow_poor": allow_poor,
        "allow_duplicate": allow_duplicate,
    }
    _enrol_in(
        file,
        lambda into: [into.enrol(user, templates, count, method, finger=finger, **allowed)],
        json,
    )


@group.command("enroll-all", hidden=True)
@group.command()
def enrol_all(
    file: File,
    sources: Sources,
    files: Files,
    k: K = None,
    method: Method = "auto",
    labels: options.Labels = None,
    by: Annotated[
        Literal["finger", "subject"], Option(help="Whether a user is a finger or a subject.")
    ] = "finger",
    multiple_fingers: MultipleFingers = False,
    allow_poor: AllowPoor = False,
    allow_duplicate: AllowDuplicate = False,
    skip_refused: Annotated[
        bool, Option("--skip-refused", help="If some users are refused, enrol the others.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Add every user of a labelled set. The gallery is created if need be."""
    count = count_of(k, method)
    check_place(Path(file).expanduser())
    templates = files.load(sources, labels)
    users = templates.subjects if by == "subject" else None
    if by == "subject" and users is None:
        raise rm.InputError("--by subject needs --labels that name each sample's subject")
    how = {
        "multiple_fingers": multiple_fingers,
        "allow_poor": allow_poor,
        "allow_duplicate": allow_duplicate,
        "skip_refused": skip_refused,
    }
    _enrol_in(file, lambda into: into.enrol_all(templates, users, count, method, **how), json)


@group.command()
def verify(
    file: File,
    user: User,
    probes: Annotated[list[str], Argument(help="A template or image, or one of each finger.")],
    files: Files,
    finger: Finger = None,
    json: options.Json = False,
) -> None:
    """Check a probe against one user. Exit status: 0 if accepted, 1 if rejected."""
    from ...gallery.decisions import MOST_PROBES

    gallery = _open(file)
    result = gallery.verify(user, files.load(probes, max_image_count=MOST_PROBES), finger=finger)
    print_json(asdict(result)) if json else print_table(_VERDICT, [_cells(result)])
    raise Decided(result)


@group.command()
def identify(
    file: File,
    sources: Sources,
    files: Files,
    k: Annotated[int, Option("-k", "--k", help="Candidates to list for each probe.")] = 5,
    threshold: Threshold = None,
    together: Annotated[
        bool, Option("--together", help="The probes are the fingers of one person.")
    ] = False,
    json: options.Json = False,
) -> None:
    """List the users nearest to each probe. Exit status: 0 if all are identified, or else 1."""
    from ...gallery.decisions import MOST_PROBES

    gallery = _open(file)
    probes = files.load(sources, max_image_count=MOST_PROBES if together else None)
    if not probes:
        raise rm.InputError(f"{', '.join(sources)}: holds no probes")
    named = (
        [("+".join(probes.names), probes)] if together else zip(probes.names, probes, strict=True)
    )
    searches = [(name, gallery.identify(own, k, threshold=threshold)) for name, own in named]
    found = ((name, verdict) for name, own in searches for verdict in own)
    if json:
        print_json({"candidates": ({"probe": name, **asdict(v)} for name, v in found)})
    else:
        print_table(("probe", *_VERDICT), ((name, *_cells(v)) for name, v in found))
    raise Decided(all(own for _, own in searches))


@group.command()
def update(
    file: File,
    user: User,
    sources: Sources,
    files: Files,
    strategy: Annotated[
        str,
        Option(
            help="self admits only samples that verify strictly. augment and batch are "
            "supervised, and select with or without the present templates."
        ),
    ] = "self",
    k: K = None,
    method: Method = "auto",
    finger: Finger = None,
    replace: Annotated[
        bool,
        Option("--replace", help="With batch: replace the finger by samples that do not verify."),
    ] = False,
    allow_poor: AllowPoor = False,
    allow_duplicate: AllowDuplicate = False,
    json: options.Json = False,
) -> None:
    """Update a user's templates from new samples."""
    gallery, count = _open(file), count_of(k, method)
    templates = files.load(sources)
    change = gallery.update(
        user,
        templates,
        strategy,
        count,
        method,
        finger=finger,
        replace=replace,
        allow_poor=allow_poor,
        allow_duplicate=allow_duplicate,
    )
    _committed([change], json)


@group.command()
def rollback(file: File, user: User, json: options.Json = False) -> None:
    """Undo a user's latest update."""
    _committed([_open(file).rollback(user)], json)


@group.command()
def delete(
    file: File,
    users: Annotated[list[str], Argument(help="The users' names.")],
    json: options.Json = False,
) -> None:
    """Erase users, with their past templates. This cannot be rolled back."""
    _committed(_open(file).delete(*users), json)


@group.command()
def prune(
    file: File,
    steps: Annotated[
        int | None, Option(help="Steps of rollback to keep. Default: the history setting, or 10.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Erase old past templates, and shrink the file."""
    _committed([_open(file).prune(steps)], json)


@group.command()
def backup(
    file: File,
    target: Annotated[str | None, Argument(metavar="[OUTPUT]", help="The new file.")] = None,
    output: Output = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Copy the whole gallery, even while others write to it."""
    path = _one_output(target, output, "a file")
    _open(file).backup(path, overwrite=overwrite)
    print_json({"output": path}) if json else print(f"Wrote {path}")


@group.command("list")
def list_users(file: File, json: options.Json = False) -> None:
    """List the users, and how many templates each has."""
    users = _open(file).users()
    print_json({"users": users}) if json else print_table(("user", "templates"), users.items())


@group.command()
def log(
    file: File,
    user: Annotated[str | None, Argument(help="Show this user's changes only.")] = None,
    json: options.Json = False,
) -> None:
    """List the changes, oldest first."""
    _show_changes(_open(file).log(user), json)


@group.command()
def export(
    file: File,
    target: Annotated[
        str | None, Argument(metavar="[OUTPUT]", help="A folder, or a .rmt or .csv file.")
    ] = None,
    output: Output = None,
    user: Annotated[str | None, Option(help="Export this user only.")] = None,
    to: Annotated[
        str | None, Option("--to", "--format", help="Default: by the suffix, or iso2005.")
    ] = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Write the templates to files."""
    path = _one_output(target, output, "a folder, or a .rmt or .csv file")
    count = _open(file).export(path, to, user=user, overwrite=overwrite)
    if json:
        print_json({"output": path, "templates": count})
    else:
        print(f"Wrote {count:,} template{'s' * (count != 1)} to {path}")


@group.command("create", help="Create an empty gallery with these settings.")
@group.command("settings")
def settings(
    context: Context,
    file: File,
    threshold: Threshold = None,
    update_threshold: UpdateThreshold = None,
    anchor_threshold: Annotated[
        float | None,
        Option(help="A probe must be this near a template that self-update did not admit."),
    ] = None,
    fusion: Annotated[str | None, Option(help="sum, mean or min.")] = None,
    capacity: Annotated[int | None, Option(help="The most templates a finger.")] = None,
    policy: Annotated[
        str | None, Option(help="What to evict: fifo, lfu or a selection method.")
    ] = None,
    history: Annotated[
        str | None, Option(help="How many of a user's updates can be rolled back, or all.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Show or change a gallery's settings."""
    from ...gallery.settings import NAMES

    given = {name: context.params[name] for name in NAMES}
    given["history"] = int(history) if history and history.isdecimal() else history
    if context.info_name == "create":
        if Path(file).expanduser().exists():
            raise rm.InputError(f"{file}: already exists")
        _show_settings(rm.Gallery(file, **given).settings, json)
    elif any(value is not None for value in given.values()):
        _show_settings(_open(file).configure(**given), json)
    else:
        _show_settings(_open(file).settings, json)
        return
    raise Decided


@group.command()
def adopt(
    file: File,
    threshold: Threshold = None,
    update_threshold: UpdateThreshold = None,
    json: options.Json = False,
) -> None:
    """Bind a gallery to this version's matcher. Its thresholds are replaced."""
    _show_settings(_open(file).adopt(threshold=threshold, update_threshold=update_threshold), json)
    raise Decided


def _enrol_in(file: str, enrol: "Callable[[rm.Gallery], list[Change]]", json: bool) -> None:
    """A new gallery appears only with its first users, so that a refusal leaves no file."""
    from ...gallery import database

    changes = None
    if not (path := Path(file).expanduser()).exists():
        with database.drafting(path) as draft:
            drafted = enrol(rm.Gallery(draft))
            changes = drafted if database.publish(draft, path) else None
    _committed(enrol(rm.Gallery(file)) if changes is None else changes, json)


def _one_output(argument: str | None, option: str | None, kind: str) -> str:
    if (path := option or argument) is None or (option and argument):
        raise rm.InputError(f"name one output: {kind}")
    return path


def _committed(changes: "Sequence[Change]", json: bool) -> None:
    _show_changes(changes, json)
    raise Decided


def _show_changes(changes: "Sequence[Change]", json: bool) -> None:
    if json:
        print_json({"changes": (change._asdict() for change in changes)})
    else:
        rows = (change._replace(user=change.user or "-") for change in changes)
        print_table(("id", "time", "user", "action", "added", "removed", "detail"), rows)


def _cells(verdict: "Verification") -> tuple[str, str, str]:
    refusal = "rejected: poor capture" if verdict.poor_capture else "rejected"
    return verdict.user, f"{verdict.distance:.4f}", "accepted" if verdict else refusal


def _show_settings(shown: "Rules", json: bool) -> None:
    print_json(asdict(shown)) if json else print_table(("setting", "value"), asdict(shown).items())
