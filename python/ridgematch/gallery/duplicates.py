"""Finding the new fingers that are enrolled already, or twice among themselves."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress

from .. import matrices
from ..base.arrays import Indices, pair_count
from ..matrices.close_pairs import Method, TooManyPairsError, close_pairs
from ..matrices.thresholds import tightened
from ..scores.lazy import LazyMatrix
from ..templates.template import Template
from ..templates.template_set import TemplateSet
from .decisions import Judge
from .history import Holding, prints_of
from .identification import Roster
from .layer import Layer
from .samples import Stored

_FALSE_REFUSALS = 1e-3
"""Expected in one call, however many users it enrols, since one refusal can stop them all."""
_MANY = 500
"""From so many new templates, building an index is quicker than matching them all."""
_MAX_DUPLICATE_PAIRS_PER_TEMPLATE = 10
"""Beyond this, one finger has many copies, and the slower check in batches takes over."""
_BATCH_SIZE = 512
"""In templates."""
_OVERRIDE = "pass allow_duplicate=True (--allow-duplicate) to enrol it anyway"


class DuplicateCheck:
    """Checks the new templates of some users. Each result maps a user to an error message."""

    def __init__(self, judge: Judge, users: Mapping[str, list[Holding]], roster: Roster) -> None:
        self._judge, self._users = judge, users
        self._templates, self._owners = self._collect_templates(users)
        count = len(self._owners)
        self._many = count >= _MANY and roster.use_index is not False
        pairs = count * roster.templates + count * (count - count / max(1, len(users))) / 2
        self._threshold = tightened(_FALSE_REFUSALS, pairs)

    def find_in_gallery(
        self, roster: Roster, ignored_fingers: Container[tuple[str, int]] = ()
    ) -> dict[str, str]:
        """Find the users who match a (user, finger) of `roster`, apart from `ignored_fingers`."""
        errors: dict[str, str] = {}
        for layer, live in roster.parts if self._owners else ():
            for new, index in self._close_pairs(layer, roster.indexed(self._judge)).tolist():
                # What self-update admitted may be half another finger, and must not shut that out.
                if not live[layer.owners[index]] or layer.origins[index] == "self":
                    continue
                other = layer.users[layer.owners[index]]
                if (other, layer.fingers[index]) not in ignored_fingers:
                    errors.setdefault(self._owners[new], _describe_duplicate(other))
        return errors

    def find_among_new_users(self, rejected_users: Container[str]) -> dict[str, str]:
        """Find the users who match an earlier user that is neither rejected here nor already."""
        candidates = [user for user in self._users if user not in rejected_users]
        if len(candidates) < 2:
            return {}
        mated_pair_count = sum(pair_count(len(self._users[user])) for user in candidates)
        max_pair_count = mated_pair_count + _MAX_DUPLICATE_PAIRS_PER_TEMPLATE * len(self._owners)
        exact_pair_count = sum(map(pair_count, Counter(self._templates).values()))
        if exact_pair_count <= max_pair_count:
            with suppress(TooManyPairsError):
                return self._find_within(candidates, max_pair_count)
        return self._find_in_batches(candidates)

    def _find_within(self, users: list[str], max_pair_count: int | None = None) -> dict[str, str]:
        templates, owners = self._collect_templates(users)
        method = Method(1.0 if self._many else None, None, None, max_pair_count)
        pairs, _ = close_pairs(LazyMatrix(templates), self._threshold, method)
        errors: dict[str, str] = {}
        # Pairs are sorted by their first template, so each user is decided before later ones.
        for earlier, later in pairs.tolist():
            if owners[earlier] != owners[later] and owners[earlier] not in errors:
                errors.setdefault(owners[later], _describe_duplicate(owners[earlier]))
        return errors

    def _find_in_batches(self, users: list[str]) -> dict[str, str]:
        """Compare each batch only with accepted users, so that n copies give n pairs, not n²/2."""
        errors: dict[str, str] = {}
        accepted = matrices.Index() if self._many else TemplateSet([])
        accepted_owners: list[str] = []
        for batch in self._iter_batches(users):
            if accepted_owners:
                templates, owners = self._collect_templates(batch)
                result = matrices.duplicates(templates, self._threshold, against=accepted)
                for new, earlier in result.pairs.tolist():
                    errors.setdefault(owners[new], _describe_duplicate(accepted_owners[earlier]))
            errors |= self._find_within([user for user in batch if user not in errors])
            templates, owners = self._collect_templates(batch, errors)
            accepted_owners += owners
            if isinstance(accepted, matrices.Index):
                accepted.add(templates)
            else:
                accepted += templates
        return errors

    def _iter_batches(self, users: Iterable[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        template_count = 0
        for user in users:
            if template_count >= _BATCH_SIZE:
                yield batch
                batch, template_count = [], 0
            batch.append(user)
            template_count += len(self._users[user])
        yield batch

    def _collect_templates(
        self, users: Iterable[str], excluded_users: Container[str] = ()
    ) -> tuple[TemplateSet, list[str]]:
        """Return the new templates of `users`, and the user of each."""
        templates: list[Template] = []
        owners: list[str] = []
        for user in users:
            if user not in excluded_users:
                templates += prints_of(self._users[user])
                owners += [user] * len(self._users[user])
        return Stored(templates), owners

    def _close_pairs(self, layer: Layer, indexed: bool) -> Indices:
        # Many newcomers get an index of their own, so that searches keep their prepared form.
        held = layer.samples if self._many and not indexed else layer.searched(self._judge, indexed)
        if self._many or isinstance(held, matrices.Index):
            found = matrices.duplicates(self._templates, self._threshold, against=held, index=True)
            return found.pairs
        return self._judge.matcher.close_pairs(self._templates, held, self._threshold)[0]


def _describe_duplicate(other_user: str) -> str:
    return f"user {other_user!r} has the same finger; {_OVERRIDE}"
