"""`Gallery`: each method changes the file in one transaction."""

import sqlite3
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

from ..base.checks import whole_number
from ..base.errors import InputError, naming, warn
from ..base.output import StrPath
from ..labels.fingers import Fingers
from ..matchers.adapters import as_matcher
from ..matchers.protocol import Matcher
from ..matchers.samples import Dataset
from ..scores.lazy import LazyMatrix
from ..selection.users import Count
from ..templates.identities import POSITIONS
from . import choosing, database, enrolment, exporting, history, identification
from .arguments import checked_name, checked_probes, of_finger, supervised
from .decisions import Candidates, Judge, Outcomes, Verification
from .history import Change, Holding
from .identification import Roster
from .pooling import SUM
from .samples import decode_all, listed
from .settings import RULES, USUAL_HISTORY, Rules, given_settings
from .supervised_update import SupervisedUpdate

User = str | int
_Revision = Callable[[Judge, str, list[Holding], list[Any]], tuple[list[Holding], str]]
"""From what a user holds and is offered, to what they are to hold and a detail for the log."""


class Gallery:
    """Users' templates in one SQLite file, which is created if it does not exist.

    Threads and processes may share the file. If its matcher is not the one at hand, everything
    works but matching, until `adopt` is called.

    Args:
        path: The file.
        matcher: Default: ours. With another, samples may also be NumPy arrays of one shape.
        create: Whether a missing file is created, or is an error.
        index: Whether searches use an `Index`, which is far quicker and may miss a weak match.
            Default: from 20,000 templates, with our matcher.
        settings: For a new file: `threshold`, `update_threshold`, `anchor_threshold`, `fusion`,
            `capacity`, `policy` and `history` (see `Rules`). For one that exists they must be
            its own.
    """

    def __init__(
        self,
        path: StrPath,
        matcher: Matcher | None = None,
        *,
        create: bool = True,
        index: bool | None = None,
        **settings: Any,
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self.matcher = as_matcher(matcher)
        self._roster = Roster(index)
        given = given_settings(settings)
        if not self.path.exists():
            if not create:
                raise InputError(f"{path}: no such gallery")
            database.create(self.path, Rules.for_matcher(self.matcher, given).install)
        database.check_format(self.path)
        stored = self.settings
        if matcher is not None:
            stored.require_matcher(self.matcher, self.path)
        for name, value in given.items():
            if value != getattr(stored, name):
                raise InputError(
                    f"{path}: its {name} is {getattr(stored, name)}, not {value}; "
                    "use configure to change it"
                )

    @property
    def settings(self) -> Rules:
        """The matcher's identity, the thresholds and the other rules that the file records."""
        with database.transaction(self.path) as db:
            return Rules.read(db)

    def enrol(
        self,
        user: User,
        samples: Any,
        k: Count | None = None,
        method: str = "auto",
        *,
        finger: int | None = None,
        multiple_fingers: bool = False,
        allow_poor: bool = False,
        allow_duplicate: bool = False,
    ) -> Change:
        """Add a user, or another finger of one, with the k samples a finger that `method` selects.

        Args:
            user: The user's name.
            samples: One sample or several.
            k: Default: 5, or all if fewer.
            method: As in `select`.
            finger: The ISO position of all the samples. Without it, they are sorted into fingers
                by the positions in their records.
            multiple_fingers: Whether samples without distinct positions may be of several
                fingers. They are then sorted by matching them.
            allow_poor: Whether to take captures such as noise or a small patch, or that do not
                match each other.
            allow_duplicate: Whether to take a finger that the gallery has already.

        Raises:
            EnrolmentError: Every capture of a finger is too poor, the samples of one position
                are of several fingers, or the finger is enrolled already.
        """
        if multiple_fingers and finger is not None:
            raise InputError(f"finger={finger} names one finger; omit multiple_fingers")
        return enrolment.enrol(
            self._matching,
            self._refreshed,
            {self._held_as(user): self._offered(samples, finger)},
            k,
            method,
            allow_poor=allow_poor,
            allow_duplicate=allow_duplicate,
            split_positions=POSITIONS if multiple_fingers else (),
        )[0]

    enroll = enrol

    def enrol_all(
        self,
        samples: Any,
        labels: Iterable[Hashable] | None = None,
        k: Count | None = None,
        method: str = "auto",
        *,
        multiple_fingers: bool = False,
        allow_poor: bool = False,
        allow_duplicate: bool = False,
        skip_refused: bool = False,
    ) -> list[Change]:
        """Call `enrol` for every label of a set, and enrol all or none.

        With `skip_refused`, a warning names those whom `enrol` would refuse, and the rest are
        enrolled. For users of several fingers, pass a set's `subjects` as the labels: samples
        of unknown position are then sorted as with `multiple_fingers`.
        """
        offered = self._offered(samples, None)
        metadata = Dataset.of("", samples).more
        known = metadata.updated(len(offered), labels=labels)
        split_positions: Container[int] = ()
        if multiple_fingers:
            split_positions = POSITIONS
        elif labels is not None and labels is metadata.subjects:
            split_positions = (0,)
        users: dict[str, list[Holding]] = {}
        for label, own in Fingers.of(known.required_labels()).members().items():
            users.setdefault(self._held_as(label), []).extend(offered[at] for at in own)
        return enrolment.enrol(
            self._matching,
            self._refreshed,
            users,
            k,
            method,
            allow_poor=allow_poor,
            allow_duplicate=allow_duplicate,
            split_positions=split_positions,
            skip_refused=skip_refused,
        )

    def verify(self, user: User, probe: Any, *, finger: int | None = None) -> Verification:
        """Compare a probe with one user's fingers, or with one `finger`. Nothing is changed.

        Several probes are taken for different fingers, and their evidence is combined.
        """
        name = self._held_as(user)
        with self._matching() as (db, judge):
            held = of_finger(name, history.holdings(db, name), finger)
        probes = checked_probes(probe, held[0].sample)
        return judge.explained([judge.verdict(name, held, probes)], probes).pop()

    def identify(self, probe: Any, k: int = 5, *, threshold: float | None = None) -> Candidates:
        """Return the k users nearest to a probe, or to several fingers of one person.

        To be accepted, a user must verify and be within `threshold`. With our matcher its default
        tightens as the gallery grows, so that a stranger is accepted in 1 search of 1,000 at most.
        """
        k = whole_number("k", k, 1)
        with self._matching() as (db, judge):
            like, roster = history.any_sample(db), self._refreshed(db)
        probes = checked_probes(probe, like)
        return judge.explained(roster.nearest(judge, probes, k, threshold), probes)

    def update(
        self,
        user: User,
        samples: Any,
        strategy: str = "self",
        k: Count | None = None,
        method: str = "auto",
        *,
        finger: int | None = None,
        replace: bool = False,
        allow_poor: bool = False,
        allow_duplicate: bool = False,
    ) -> Change:
        """Update a user's fingers, or one `finger`, from one new sample or several.

        "self" trusts nothing: it admits only the samples that pass the strict test, in turn.
        "augment" and "batch" are supervised, and select k templates by `method`: from the new
        samples and the finger's supervised templates, or from the new samples alone.
        The default k is 5, or the number of supervised templates if that is more.
        The result is true in a condition only if a template was added.

        A supervised update makes the checks of `enrol`. Its samples must verify as the user, unless
        `finger` is a position that the user lacks, or "batch" is told to `replace` the finger.

        Raises:
            EnrolmentError: A supervised update fails one of those checks.
        """
        if strategy not in ("self", "augment", "batch"):
            raise InputError(f"strategy must be 'self', 'augment' or 'batch', not {strategy!r}")
        if strategy == "self" and (k is not None or method != "auto"):
            raise InputError("k and method go with the strategies 'augment' and 'batch'")
        if replace and strategy != "batch":
            raise InputError(f"replace needs the strategy 'batch'; got {strategy!r}")
        name = self._held_as(user)
        if strategy != "self":
            update = SupervisedUpdate(
                user=name,
                strategy=strategy,
                k=k,
                method=method,
                finger=finger,
                replace=replace,
                allow_poor=allow_poor,
                allow_duplicate=allow_duplicate,
            )
            return update.apply(self._matching, self._refreshed, self._offered(samples, finger))

        def revise(
            judge: Judge, user: str, before: list[Holding], offered: list[Any]
        ) -> tuple[list[Holding], str]:
            of_finger(user, before, finger)
            after, admitted = choosing.self_update(judge, before, offered, finger)
            return after, f"admitted {admitted} of {len(offered)}"

        return self._revise({name: samples}, "self-update", revise)[0]

    def admit(self, user: User, samples: Any, *, finger: int | None = None) -> Change:
        """Add samples that another trait has vouched for, as co-update does, within the cap.

        Each goes to `finger`, or to the nearest. They are not checked here. They count in
        verification as enrolled ones do, but never admit others.
        """
        return self.admit_all({user: samples}, finger=finger)[0]

    def admit_all(self, samples: Mapping[User, Any], *, finger: int | None = None) -> list[Change]:
        """Call `admit` for each user and their samples, in one transaction."""
        named = {self._held_as(user): own for user, own in samples.items()}
        if len(named) < len(samples):
            raise InputError("a user is given twice, as a number and as text")

        def revise(
            judge: Judge, user: str, before: list[Holding], offered: list[Any]
        ) -> tuple[list[Holding], str]:
            of_finger(user, before, finger)
            return choosing.vouched(judge, before, offered, finger), ""

        return self._revise(named, "co-update", revise)

    def rollback(self, user: User) -> Change:
        """Undo the user's latest update. Calling it again undoes the one before."""
        name = self._held_as(user)
        with database.transaction(self.path, write=True) as db:
            return history.roll_back(db, name)

    def delete(self, *users: User) -> list[Change]:
        """Erase users, with their past templates and their names in the log.

        The whole file is rewritten once a call, so delete many users in one. That needs free
        space of twice the file's size; without it, nobody is deleted.
        """
        names = dict.fromkeys(map(self._held_as, users))
        with database.transaction(self.path, write=True) as db:
            changes = [history.erase(db, name) for name in names]
            database.scrub(db, self.path)
        if self._roster.parts:
            with database.transaction(self.path) as db:
                self._refreshed(db)
        return changes

    def prune(self, steps: int | None = None) -> Change:
        """Erase the past templates that only older steps of rollback need, and shrink the file.

        Each user keeps so many `steps`: by default the setting `history`, or 10 if that is "all".
        """
        with database.transaction(self.path, write=True) as db:
            if steps is None:
                usual = Rules.read(db).history
                steps = USUAL_HISTORY if usual == "all" else usual
            steps = whole_number("steps", steps, 0)
            erased = sum(history.forget(db, user, steps) for user in history.names(db))
            detail = f"erased {erased} past templates, and kept {steps} steps"
            change = history.record(db, None, "prune", detail=detail)
        try:
            database.compact(self.path)
        except InputError as error:
            # The erasure is committed, so an error would misreport the state of the file.
            warn(f"{error}; the past templates are erased, but prune again to shrink the file")
        return change

    def backup(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Copy the whole gallery, while others may write. A new file is owner-only."""
        self._refuse_itself(path)
        database.back_up(self.path, path, overwrite)

    def users(self) -> dict[str, int]:
        """Return each user's name and number of templates, in natural name order."""
        with database.transaction(self.path) as db:
            return history.counts(db)

    def holdings(self, user: User) -> list[Holding]:
        """Return a user's templates, oldest first, each with its origin."""
        name = self._held_as(user)
        with database.transaction(self.path) as db:
            return history.holdings(db, name)

    def templates(self, user: User) -> list[Any]:
        """Return a user's templates, oldest first."""
        return [holding.sample for holding in self.holdings(user)]

    def log(self, user: User | None = None) -> list[Change]:
        """Return every change, or one user's, oldest first."""
        name = None if user is None else self._held_as(user)
        with database.transaction(self.path) as db:
            return history.entries(db, name)

    def export(
        self,
        path: StrPath,
        format: str | None = None,
        *,
        user: User | None = None,
        overwrite: bool = False,
    ) -> int:
        """Write everyone's templates, or one user's, as `save` does. Return how many.

        Arrays go into a `.npz` file. New files are owner-only.
        """
        self._refuse_itself(path)
        name = None if user is None else self._held_as(user)
        with database.transaction(self.path) as db:
            rows = history.held_rows(db, None) if name is None else history.rows_of(db, name)
            if not rows:
                raise InputError("the gallery has no templates to export")
            samples = decode_all([row[1] for row in rows])
        return exporting.export(rows, samples, path, format, overwrite)

    def configure(self, **settings: Any) -> Rules:
        """Change some settings. A lower capacity applies to each user at their next update."""
        given = given_settings(settings)
        with self._matching(write=True) as (db, judge):
            return judge.settings.changed(self.matcher, given).install(db, "configure")

    def adopt(self, matcher: Matcher | None = None, **settings: Any) -> Rules:
        """Bind the file to another matcher, by default the one at hand, and keep the templates.

        The old thresholds are dropped: the new ones are those given, or the matcher's defaults.
        """
        matcher = self.matcher if matcher is None else as_matcher(matcher)
        if (sample := self._any_sample()) is not None:
            with naming(self.path):
                LazyMatrix([sample], None, matcher).block(slice(1), slice(1))
        with database.transaction(self.path, write=True) as db:
            recorded = Rules.read(db)
            rules = {name: getattr(recorded, name) for name in RULES}
            if rules["fusion"] == SUM and not matcher.calibrated:
                del rules["fusion"]
            adopted = Rules.for_matcher(matcher, rules | given_settings(settings))
            adopted.install(db, "adopt")
        self.matcher = matcher
        return adopted

    def close(self) -> None:
        """Forget the templates that `identify` keeps in memory. The file is never left open."""
        self._roster = Roster(self._roster.use_index)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        with database.transaction(self.path) as db:
            return len(history.names(db))

    def __iter__(self) -> Iterator[str]:
        return iter(self.users())

    def __contains__(self, user: User) -> bool:
        name = self._held_as(user)
        with database.transaction(self.path) as db:
            return history.is_enrolled(db, name)

    def __repr__(self) -> str:
        return f"<Gallery: {self.path}>"

    def _held_as(self, user: object) -> str:
        """Return a name in the Unicode form that is enrolled: folders and keyboards differ."""
        name = checked_name(user)
        if len(forms := dict.fromkeys([name, normalize("NFC", name), normalize("NFD", name)])) == 1:
            return name
        with database.transaction(self.path) as db:
            return next((form for form in forms if history.is_enrolled(db, form)), name)

    def _refuse_itself(self, path: StrPath) -> None:
        # SQLite would delete a file that has the name of the gallery's journal.
        journal = Path(path).resolve() == Path(f"{self.path.resolve()}-journal")
        if journal or (Path(path).exists() and self.path.samefile(path)):
            raise InputError(f"{path}: is the gallery itself{', as its journal' * journal}")

    def _offered(self, samples: Any, finger: int | None) -> list[Holding]:
        """Return samples to enrol, each with the position that is stated or in its record."""
        return supervised(listed(samples, self._any_sample()), samples, finger)

    def _refreshed(self, db: sqlite3.Connection) -> Roster:
        roster = self._roster = identification.refreshed(self._roster, db)
        return roster

    def _any_sample(self) -> Any:
        with database.transaction(self.path) as db:
            return history.any_sample(db)

    def _revise(self, samples: dict[str, Any], action: str, revise: _Revision) -> list[Change]:
        """Match while others can write, and start again if they have changed these users."""
        while True:
            with self._matching() as (db, judge):
                before = {user: history.holdings(db, user) for user in samples}
            samples = {user: listed(own, before[user][0].sample) for user, own in samples.items()}
            after = {user: revise(judge, user, before[user], own) for user, own in samples.items()}
            with self._matching(write=True) as (db, current):
                unchanged = (history.still_holds(db, user, held) for user, held in before.items())
                if current.settings == judge.settings and all(unchanged):
                    return Outcomes(
                        history.replace(
                            db, user, action, held, *after[user], steps=current.settings.history
                        )
                        for user, held in before.items()
                    )

    @contextmanager
    def _matching(self, *, write: bool = False) -> Iterator[tuple[sqlite3.Connection, Judge]]:
        # Read in each transaction, because another process may adopt or configure at any time.
        with database.transaction(self.path, write=write) as db:
            settings = Rules.read(db, write=write)
            settings.require_matcher(self.matcher, self.path)
            yield db, Judge(self.matcher, settings)
