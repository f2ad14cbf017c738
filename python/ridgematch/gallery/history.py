"""What each user holds, and the log through which that changes."""

import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from ..base.errors import InputError
from ..labels.names import natural_sorted
from ..tables.reading import Column
from . import samples
from .database import DamagedGalleryError

Origin = Literal["supervised", "self", "vouched"]
Steps = int | Literal["all"]
"""How many of a user's changes can be rolled back."""
Row = tuple[str, bytes, Origin, int, int, int]
"""A user, and the fields of a `Holding` whose sample is not decoded."""


class Holding(NamedTuple):
    """One of a user's templates.

    Attributes:
        sample: The template or array.
        origin: "supervised", "self" (self-update) or "vouched" (by another trait).
        uses: How often it was the nearest template to a sample that self-update admitted.
        id: Its number in the file, or None before it is stored.
        finger: ISO's position, from 1 to 10. Fingers of unknown position are 0, -1, -2 and so on.
    """

    sample: Any
    origin: Origin
    uses: int = 0
    id: int | None = None
    finger: int = 0


class Change(NamedTuple):
    """An entry of the log. `user` is None for the whole gallery, and once the user is deleted.

    An update is true in a condition only if it added a template.
    """

    id: int
    time: str
    user: str | None
    action: str
    added: int
    removed: int
    detail: str

    def __bool__(self) -> bool:
        return self.added > 0 or not self.action.endswith("-update")


def holdings(database: sqlite3.Connection, user: str) -> list[Holding]:
    """Return a user's templates, oldest first."""
    return [Holding(samples.decode(row[1]), *row[2:]) for row in rows_of(database, user)]


def rows_of(database: sqlite3.Connection, user: str) -> list[Row]:
    """Return them undecoded."""
    if not (rows := held_rows(database, [user])):
        raise InputError(f"no user {user!r} is enrolled")
    return rows


def held_rows(database: sqlite3.Connection, users: Iterable[str] | None) -> list[Row]:
    """Return the templates of some users, or of everyone: user by user, and oldest first."""
    query = "SELECT user, data, origin, uses, id, finger FROM samples WHERE held = 1"
    if users is None:
        rows = database.execute(f"{query} ORDER BY id").fetchall()
        owners = Column.of(map(itemgetter(0), rows)).codes
        return [rows[at] for at in owners.argsort(kind="stable").tolist()]
    own = (database.execute(f"{query} AND user = ? ORDER BY id", (user,)) for user in users)
    return list(chain.from_iterable(own))


def prints_of(held: Iterable[Holding]) -> list[Any]:
    """Return the samples alone."""
    return [holding.sample for holding in held]


def by_finger(held: Iterable[Holding]) -> dict[int, list[Holding]]:
    """Return the templates of each finger, in order."""
    fingers: dict[int, list[Holding]] = {}
    for holding in held:
        fingers.setdefault(holding.finger, []).append(holding)
    return fingers


def still_holds(database: sqlite3.Connection, user: str, held: Sequence[Holding]) -> bool:
    """Tell whether a user's templates are as `holdings` returned them earlier."""
    query = "SELECT id, uses FROM samples WHERE user = ? AND held = 1 ORDER BY id"
    return database.execute(query, (user,)).fetchall() == [(one.id, one.uses) for one in held]


def any_sample(database: sqlite3.Connection) -> Any:
    """Return one stored sample, to show what kind the gallery takes, or None."""
    row = database.execute("SELECT data FROM samples LIMIT 1").fetchone()
    return row and samples.decode(row[0])


def is_enrolled(database: sqlite3.Connection, user: str) -> bool:
    """Tell whether the user has templates."""
    return bool(database.execute("SELECT 1 FROM samples WHERE user = ?", (user,)).fetchone())


def find_enrolment_conflict(
    database: sqlite3.Connection, user: str, fingers: Iterable[int]
) -> str | None:
    """Return why `user` cannot add `fingers`. An enrolled user may only add new ISO positions."""
    query = "SELECT DISTINCT finger FROM samples WHERE user = ? AND held = 1"
    enrolled = {finger for (finger,) in database.execute(query, (user,))}
    for finger in fingers if enrolled else ():
        if finger <= 0 or finger in enrolled:
            who = f"finger {finger} of user" if finger > 0 else "user"
            return (
                f"{who} {user!r} is enrolled already; update or delete them, or name another finger"
            )
    return None


def names(database: sqlite3.Connection) -> set[str]:
    """Return who is enrolled."""
    return {user for (user,) in database.execute("SELECT DISTINCT user FROM samples")}


def counts(database: sqlite3.Connection) -> dict[str, int]:
    """Return each user's number of templates, in natural name order."""
    found = dict(database.execute("SELECT user, count(*) FROM samples WHERE held GROUP BY user"))
    return {user: found[user] for user in natural_sorted(found)}


def record(
    database: sqlite3.Connection,
    user: str | None,
    action: str,
    added: int = 0,
    removed: int = 0,
    detail: str = "",
    undo: str | None = None,
) -> Change:
    """Add an entry to the log."""
    # The microseconds distinguish this entry from one with its ID in a restored backup.
    time = datetime.now(UTC).isoformat(timespec="microseconds")
    entry = time, user, action, added, removed, detail
    cursor = database.execute("INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", (*entry, undo))
    return _to_change((cursor.lastrowid, *entry))


def _to_change(row: Sequence[Any]) -> Change:
    """Return a row of the log, with its time in whole seconds."""
    change = Change._make(row)
    return change._replace(time=re.sub(r"\.\d+", "", change.time))


def entries(database: sqlite3.Connection, user: str | None) -> list[Change]:
    """Return the log, or one user's part of it, oldest first."""
    where, values = ("", ()) if user is None else ("WHERE user = ?", (user,))
    query = f"SELECT {', '.join(Change._fields)} FROM log {where} ORDER BY id"
    return list(map(_to_change, database.execute(query, values)))


def latest(database: sqlite3.Connection) -> tuple[int, str]:
    """Return the number and time of the last log entry."""
    row = database.execute("SELECT id, time FROM log ORDER BY id DESC LIMIT 1").fetchone()
    if row is None:
        raise DamagedGalleryError("log", "it is empty")
    return tuple(row)


def changed_since(
    database: sqlite3.Connection, entry: tuple[int, str], *, supervised_only: bool = False
) -> list[str | None] | None:
    """Return whose templates have changed, with None for anyone deleted; None for another file."""
    if not database.execute("SELECT 1 FROM log WHERE id = ? AND time = ?", entry).fetchone():
        return None
    query = "SELECT user FROM log WHERE id > ? AND (added OR removed)"
    if supervised_only:
        query += " AND action IN ('enrol', 'augment-update', 'batch-update')"
    return list({user: None for (user,) in database.execute(query, entry[:1])})


def replace(
    database: sqlite3.Connection,
    user: str,
    action: str,
    before: Sequence[Holding],
    after: Sequence[Holding],
    detail: str = "",
    *,
    steps: Steps,
) -> Change:
    """Make `after` the user's templates, and log how to get `before` back, for so many `steps`."""
    new = [holding for holding in after if holding.id is None]
    kept = [(holding.id, holding.uses) for holding in after if holding.id is not None]
    previous = [(holding.id, holding.uses) for holding in before]
    undo = json.dumps(previous) if before and (new or kept != previous) else None
    change = record(database, user, action, len(new), len(before) - len(kept), detail, undo)
    _hold_only(database, user, kept)
    database.executemany(
        "INSERT INTO samples VALUES (NULL, ?, ?, ?, 1, ?, ?, ?)",
        [(user, h.origin, change.id, h.uses, samples.encode(h.sample), h.finger) for h in new],
    )
    if before and steps != "all":
        forget(database, user, steps)
    return change


def enrol(database: sqlite3.Connection, user: str, new: list[Holding], steps: Steps) -> Change:
    """Add a user, or more fingers of one."""
    held = holdings(database, user) if is_enrolled(database, user) else []
    return replace(database, user, "enrol", held, held + new, steps=steps)


def forget(database: sqlite3.Connection, user: str, steps: int) -> int:
    """Keep only so many steps of a user's rollback. Return how many past templates that erased."""
    query = "SELECT id, undo FROM log WHERE user = ? AND undo IS NOT NULL ORDER BY id DESC"
    undoable = database.execute(query, (user,)).fetchall()
    database.executemany(
        "UPDATE log SET undo = NULL WHERE id = ?", [row[:1] for row in undoable[steps:]]
    )
    needed = {id for _, undo in undoable[:steps] for id, _ in _decode_undo(undo)}
    past = database.execute("SELECT id FROM samples WHERE user = ? AND held = 0", (user,))
    erased = [row for row in past if row[0] not in needed]
    database.executemany("DELETE FROM samples WHERE id = ?", erased)
    return len(erased)


def roll_back(database: sqlite3.Connection, user: str) -> Change:
    """Undo the user's latest update that is still in force, and erase what it added."""
    row = database.execute(
        "SELECT id, added, removed, undo FROM log WHERE user = ? AND undo IS NOT NULL "
        "ORDER BY id DESC LIMIT 1",
        (user,),
    ).fetchone()
    if row is None:
        rows_of(database, user)
        raise InputError(f"user {user!r} has no update to roll back")
    change, added, removed, undo = row
    database.execute("DELETE FROM samples WHERE user = ? AND change = ?", (user, change))
    database.execute("UPDATE log SET undo = NULL WHERE id = ?", (change,))
    _hold_only(database, user, _decode_undo(undo))
    return record(database, user, "rollback", removed, added, f"undoes change {change}")


def erase(database: sqlite3.Connection, user: str) -> Change:
    """Delete a user's samples, past ones too, and take their name out of the log."""
    removed = len(rows_of(database, user))
    database.execute("DELETE FROM samples WHERE user = ?", (user,))
    database.execute("UPDATE log SET user = NULL, undo = NULL WHERE user = ?", (user,))
    return record(database, None, "delete", 0, removed)


def _decode_undo(text: str) -> list[tuple[int, int]]:
    """Return the ID and the use count of each template that was held before a change."""
    try:
        return [(int(sample_id), int(uses)) for sample_id, uses in json.loads(text)]
    except (TypeError, ValueError) as error:
        raise DamagedGalleryError("log", error) from error


def _hold_only(database: sqlite3.Connection, user: str, kept: Sequence[Sequence[Any]]) -> None:
    database.execute("UPDATE samples SET held = 0 WHERE user = ? AND held = 1", (user,))
    database.executemany(
        "UPDATE samples SET held = 1, uses = ? WHERE id = ?", [(uses, id) for id, uses in kept]
    )
