"""Updating a user from samples that an operator supplies."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..base.arrays import clusters
from ..base.errors import warn
from ..selection.users import Count
from . import history, sorting
from .arguments import of_finger
from .captures import fault_of
from .choosing import USUAL_K, checked_k, distinct, selected
from .decisions import Judge
from .duplicates import DuplicateCheck
from .enrolment import EnrolmentError, OpenTransaction, read_unchecked_users
from .history import Change, Holding, by_finger, prints_of
from .identification import Roster

_UNVERIFIED = (
    "{} of {} new samples do not verify as the user; pass finger= (--finger) with a new position "
    "to add a finger, or replace=True (--replace) with the strategy 'batch' to replace one"
)


@dataclass(frozen=True, kw_only=True)
class SupervisedUpdate:
    """One call of `Gallery.update` with the strategy "augment" or "batch", and its arguments."""

    user: str
    strategy: str
    k: Count | None
    method: str
    finger: int | None
    replace: bool
    allow_poor: bool
    allow_duplicate: bool

    def apply(
        self,
        open_transaction: OpenTransaction,
        read_roster: Callable[[sqlite3.Connection], Roster],
        new_samples: list[Holding],
    ) -> Change:
        """Select and check while others can write, then store. Retry if the user has changed."""
        while True:
            with open_transaction() as (db, judge):
                before = history.holdings(db, self.user)
                needs_check = judge.matcher.calibrated and not self.allow_duplicate
                unchecked = read_roster(db) if needs_check else None
            after, detail = self.select_templates(judge, before, new_samples)
            while True:
                if unchecked:
                    self.check_duplicates(judge, unchecked, before, after)
                with open_transaction(write=True) as (db, current):
                    is_unchanged = history.still_holds(db, self.user, before)
                    if current.settings != judge.settings or not is_unchanged:
                        break
                    unchecked = read_unchecked_users(db, unchecked) if unchecked else None
                    if unchecked is None:
                        action, steps = f"{self.strategy}-update", judge.settings.history
                        return history.replace(
                            db, self.user, action, before, after, detail, steps=steps
                        )

    def select_templates(
        self, judge: Judge, enrolled: list[Holding], new_samples: list[Holding]
    ) -> tuple[list[Holding], str]:
        """Return the templates that the user is to hold, and the detail for the log."""
        fingers, k = by_finger(enrolled), checked_k(judge, self.k, self.method)
        new_samples = distinct(new_samples)
        if self.finger is not None and self.finger > 0 and self.finger not in fingers:
            new_samples = self._check_as_enrolment(judge, new_samples, self.finger, k)
        elif self.replace:
            replaced = self._get_replaced_finger(enrolled)
            recorded = new_samples[0].finger if new_samples else 0
            new_samples = self._check_as_enrolment(judge, new_samples, recorded or replaced, k)
            del fingers[replaced]
        elif new_samples:
            new_samples = self._assign_by_verification(judge, enrolled, new_samples)
        elif self.strategy == "batch":
            raise self._make_error(sorting.TOO_SMALL)

        selected_count = candidate_count = 0
        for finger, candidates in by_finger(new_samples).items():
            supervised = [item for item in fingers.get(finger, ()) if item.origin == "supervised"]
            if self.strategy == "augment":
                candidates = distinct([*supervised, *candidates])
            if self.k is None:
                k = min(max(USUAL_K, len(supervised)), judge.settings.capacity)
            fingers[finger] = selected(judge, {self.user: candidates}, k, self.method)[self.user]
            selected_count += len(fingers[finger])
            candidate_count += len(candidates)
        after = [holding for holdings in fingers.values() for holding in holdings]
        return after, f"{self.method} chose {selected_count} of {candidate_count}"

    def check_duplicates(
        self, judge: Judge, roster: Roster, before: list[Holding], after: list[Holding]
    ) -> None:
        """Raise `EnrolmentError` if a new template matches a finger that is not being updated."""
        added = [holding for holding in after if holding.id is None]
        updated_fingers = {*by_finger(added), *(by_finger(before).keys() - by_finger(after).keys())}
        ignored_fingers = {(self.user, finger) for finger in updated_fingers}
        check = DuplicateCheck(judge, {self.user: added}, roster)
        if errors := check.find_in_gallery(roster, ignored_fingers):
            raise EnrolmentError(errors)

    def _get_replaced_finger(self, enrolled: list[Holding]) -> int:
        fingers = list(by_finger(of_finger(self.user, enrolled, self.finger)))
        if len(fingers) > 1:
            raise self._make_error(f"replace needs finger= (--finger), one of {fingers}")
        return fingers[0]

    def _check_as_enrolment(
        self, judge: Judge, new_samples: list[Holding], finger: int, k: Count
    ) -> list[Holding]:
        """Return the samples that enrolment would keep for one `finger`."""
        users = {self.user: [holding._replace(finger=finger) for holding in new_samples]}
        users, _, errors = sorting.into_fingers(
            judge, users, k, split_positions=(), allow_poor=self.allow_poor
        )
        if errors:
            raise EnrolmentError(errors)
        return users[self.user]

    def _assign_by_verification(
        self, judge: Judge, enrolled: list[Holding], new_samples: list[Holding]
    ) -> list[Holding]:
        """Give each sample the finger that it verifies as, or that of a sample that it matches."""
        enrolled, samples = of_finger(self.user, enrolled, self.finger), prints_of(new_samples)
        distances, finger_rules = (
            judge.distances(samples, prints_of(enrolled)),
            judge.fingers(enrolled),
        )
        decisions = [
            judge.verdict(self.user, enrolled, [sample], (row[None], finger_rules))
            for sample, row in zip(samples, distances, strict=True)
        ]
        matches = judge.square(samples) <= np.float32(judge.settings.admission.threshold)
        cluster_ids = clusters(matches | matches.T).tolist()
        finger_by_cluster = {
            cluster_id: decision.finger
            for cluster_id, decision in zip(cluster_ids, decisions, strict=True)
            if decision.accepted
        }
        assigned, unverified_clusters = [], []
        for holding, decision, cluster_id in zip(new_samples, decisions, cluster_ids, strict=True):
            if cluster_id in finger_by_cluster:
                finger = decision.finger if decision.accepted else finger_by_cluster[cluster_id]
                assigned.append(holding._replace(finger=finger))
            else:
                unverified_clusters.append(cluster_id)

        if not assigned:
            self._check_quality(judge, new_samples)
        # One unverified sample may be a poor capture, but two that match are another finger.
        if not assigned or len(set(unverified_clusters)) < len(unverified_clusters):
            raise self._make_error(_UNVERIFIED.format(len(unverified_clusters), len(new_samples)))
        if self.strategy == "batch":
            for holdings in by_finger(assigned).values():
                self._check_quality(judge, holdings)
        if unverified_clusters:
            warn(
                f"user {self.user!r}: skipped {len(unverified_clusters)} of {len(new_samples)} new "
                "samples, which match neither the user nor the other samples"
            )
        return assigned

    def _check_quality(self, judge: Judge, holdings: list[Holding]) -> None:
        """Raise `EnrolmentError` if every one of the captures is too poor."""
        if judge.matcher.calibrated and not self.allow_poor:
            reasons = [fault_of(holding.sample) for holding in holdings]
            if all(reasons):
                raise self._make_error(sorting.describe_poor_capture(reasons[0]))

    def _make_error(self, message: str) -> EnrolmentError:
        return EnrolmentError({self.user: message})
