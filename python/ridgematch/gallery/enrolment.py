"""Enrolling users: matching while others can write, and then storing all or none."""

import sqlite3
from collections.abc import Callable, Container, Mapping
from contextlib import AbstractContextManager

from ..base.errors import InputError, warn
from ..selection.users import Count
from . import choosing, history, identification, sorting
from .decisions import Judge
from .duplicates import DuplicateCheck
from .history import Change, Holding
from .identification import Roster

OpenTransaction = Callable[..., AbstractContextManager[tuple[sqlite3.Connection, Judge]]]


class EnrolmentError(InputError):
    """Nobody was enrolled or updated. `causes` says, for each user who was refused, why."""

    def __init__(self, causes: dict[str, str]) -> None:
        super().__init__(causes)
        self.causes = causes

    def __str__(self) -> str:
        return str(InputError(_listing(self.causes)))


def enrol(
    matching: OpenTransaction,
    everyone: Callable[[sqlite3.Connection], Roster],
    users: Mapping[str, list[Holding]],
    k: Count | None,
    method: str,
    *,
    allow_poor: bool,
    allow_duplicate: bool,
    split_positions: Container[int],
    skip_refused: bool = False,
) -> list[Change]:
    """Check, select and store. `matching` opens a transaction, and `everyone` reads the roster."""
    causes: dict[str, str] = {}

    def reject_users(errors: Mapping[str, str]) -> None:
        for user, error in errors.items():
            causes.setdefault(user, error)
        if causes and not skip_refused:
            raise EnrolmentError(causes)

    with matching() as (db, judge):
        k = choosing.checked_k(judge, k, method)
        reject_users(_find_conflicts(db, users))
        roster = everyone(db) if judge.matcher.calibrated and not allow_duplicate else None
    users = {user: holdings for user, holdings in users.items() if user not in causes}
    users, squares, errors = sorting.into_fingers(
        judge, users, k, split_positions=split_positions, allow_poor=allow_poor
    )
    reject_users(errors)
    users = choosing.selected(judge, users, k, method, squares) if users else {}
    if roster:
        check = DuplicateCheck(judge, users, roster)
        errors = check.find_in_gallery(roster)
        reject_users(errors | check.find_among_new_users(errors))
    while True:
        with matching(write=True) as (db, current):
            roster = read_unchecked_users(db, roster) if roster else None
            if roster is None:
                reject_users(_find_conflicts(db, users))
                changes = [
                    history.enrol(db, user, holdings, current.settings.history)
                    for user, holdings in users.items()
                    if user not in causes
                ]
                break
        # Whoever has been enrolled meanwhile is checked too, but not under the lock.
        reject_users(check.find_in_gallery(roster))
    if causes:
        warn(_listing(causes))
    return changes


def _find_conflicts(db: sqlite3.Connection, users: Mapping[str, list[Holding]]) -> dict[str, str]:
    errors = {}
    for user, holdings in users.items():
        if error := history.find_enrolment_conflict(db, user, history.by_finger(holdings)):
            errors[user] = error
    return errors


def read_unchecked_users(db: sqlite3.Connection, checked: Roster) -> Roster | None:
    """Return the users who were given supervised templates after `checked` was read, if any."""
    users = history.changed_since(db, checked.entry, supervised_only=True)
    if users is None:  # The file was replaced.
        return identification.read(db, None, checked.use_index)
    return identification.read(db, filter(None, users), checked.use_index) if users else None


def _listing(causes: Mapping[str, str]) -> str:
    """Say why the first of some users was refused, and who the others are."""
    first, *others = causes
    more = ", ".join([*map(repr, others[:5]), *["..."][: len(others) > 5]])
    return f"user {first!r} was refused: {causes[first]}" + (
        f". So were {len(others):,} more: {more}" if others else ""
    )
