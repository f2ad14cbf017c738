"""The file: its tables, its creation, and transactions on it."""

import os
import pickle
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from urllib.parse import quote

from ..base.errors import InputError, naming
from ..base.output import StrPath, check_place, sync_directory, whole_file
from ..base.permissions import PRIVATE_FILE_MODE
from ..base.staging import remove_abandoned_staging, staging

APPLICATION_ID = int.from_bytes(b"RMGL")
FORMAT_VERSION = 2
_WAIT_SECONDS = 120
_SCRUB_BATCH_SIZE = 256
_NO_OTHER_FILE = "PRAGMA temp_store = MEMORY"
"""Keeps templates out of temporary files."""

_FINGER = "finger INTEGER NOT NULL DEFAULT 0"
"""The column that format 2 added."""
_TABLES = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (json TEXT NOT NULL);
CREATE TABLE samples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user TEXT NOT NULL,
    origin TEXT NOT NULL CHECK (origin IN ('supervised', 'self', 'vouched')),
    change INTEGER NOT NULL,  -- The log entry that added it.
    held INTEGER NOT NULL,    -- 0 once replaced: it then stays for rollback only.
    uses INTEGER NOT NULL,
    data BLOB NOT NULL,
    {_FINGER}
);
CREATE INDEX samples_of_user ON samples (user, held);
CREATE TABLE log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    user TEXT,
    action TEXT NOT NULL,
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    detail TEXT NOT NULL,
    undo TEXT                 -- JSON [[sample id, uses], ...] held before, while it can be undone.
);
CREATE INDEX log_of_user ON log (user);
"""


class DamagedGalleryError(sqlite3.DatabaseError):
    """A row cannot be decoded. The transaction turns it into an error that names the file."""

    def __init__(self, table: str, reason: object) -> None:
        super().__init__(f"its table {table!r} is damaged ({reason}); restore a backup")


def create(path: Path, fill: Callable[[sqlite3.Connection], object]) -> None:
    """Make the file appear whole, and readable by its owner only, unless another process does."""
    with drafting(path) as draft:
        draft.touch(PRIVATE_FILE_MODE)
        with _connection(draft, name=path) as database:
            database.executescript(f"BEGIN; {_TABLES}")
            fill(database)
            database.execute("COMMIT")
        publish(draft, path)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a place, which nobody else sees, to make the gallery that is to become `path`."""
    check_place(path)
    if Path(f"{path}-journal").exists() and not path.exists():
        raise _stray_journal(path)
    with staging(path) as folder:
        yield folder / "new"


def publish(draft: Path, path: Path) -> bool:
    """Give a draft its name. Return false if another gallery has taken that meanwhile."""
    try:
        os.link(draft, path)
    except OSError:
        # The name is taken, or the file system has no hard links, as on FAT or Android.
        try:
            path.touch(PRIVATE_FILE_MODE, exist_ok=False)
        except FileExistsError:
            return False
        draft.replace(path)
    sync_directory(path.parent)
    return True


def _stray_journal(path: StrPath) -> InputError:
    # SQLite would play it back into the new file.
    return InputError(f"{path}-journal: belongs to another gallery; remove it first")


def check_format(path: Path) -> None:
    """Refuse anything but a gallery that this version can read, without changing a byte."""
    found = None
    if path.is_file():
        # Immutable, so that another program's journal is not played back. A gallery's own may be
        # pending, and writable_schema lets SQLite read the header of such a file.
        with _connection(path, "immutable=1") as database:
            database.execute("PRAGMA writable_schema = ON")
            (found,) = database.execute("PRAGMA application_id").fetchone()
            (version,) = database.execute("PRAGMA user_version").fetchone()
    if found != APPLICATION_ID:
        raise InputError(f"{path}: is not a gallery")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: has gallery format {version}, newer than the {FORMAT_VERSION} that this "
            "version reads; upgrade ridgematch"
        )


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """Yield a connection that sees one state of the file, and commit if the block succeeds.

    Each transaction has its own connection, so a gallery may be shared by threads and forks.
    A fork waits for the block, so run no matcher in it, nor any other code of the caller's.
    """
    if write:
        remove_abandoned_staging(path)
    with _connection(path) as database:
        if write:
            database.execute("PRAGMA secure_delete = ON")
            database.execute(_NO_OTHER_FILE)
        database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        if database.execute("PRAGMA user_version").fetchone() == (1,):
            _read_format_1(database, write)
        yield database
        database.execute("COMMIT")


def _read_format_1(database: sqlite3.Connection, write: bool) -> None:
    """Migrate a file together with its first change. Reading leaves it as it is."""
    if write:
        database.execute(f"ALTER TABLE samples ADD COLUMN {_FINGER}")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    else:
        database.execute("CREATE TEMP VIEW samples AS SELECT *, 0 AS finger FROM main.samples")


def back_up(path: Path, target: StrPath, overwrite: bool) -> None:
    """Copy one state of the file, page for page."""
    if Path(f"{target}-journal").exists():
        raise _stray_journal(target)
    with (
        whole_file(target, overwrite=overwrite) as scratch,
        _connection(path) as database,
        closing(sqlite3.connect(scratch)) as copy,
    ):
        database.backup(copy)


def compact(path: Path) -> None:
    """Give the file's free space back.

    A plain VACUUM would copy the gallery into memory, or into the system's temporary directory.
    """
    with staging(path) as directory, _connection(path) as database:
        # The lock then lasts until the connection closes, so that no write is lost in between.
        database.executescript(
            f"{_NO_OTHER_FILE}; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT"
        )
        copy_path = directory / "compacted"
        copy_path.touch(PRIVATE_FILE_MODE)
        database.execute("VACUUM INTO ?", (address_of(copy_path),))
        with closing(sqlite3.connect(copy_path)) as copy:
            copy.backup(database)


def scrub(database: sqlite3.Connection, path: Path) -> None:
    """Rewrite every row: even with secure_delete, SQLite leaves copies of rows that it has moved.

    Unlike VACUUM, this is part of the transaction, which a full disk therefore undoes whole. The
    rows pass through a file that has no name, on the disk of the gallery at `path`.
    """
    for table in ("samples", "log"):
        with naming(path), TemporaryFile(dir=path.resolve().parent) as spool:
            cursor = database.execute(f"SELECT * FROM {table}")
            placeholders = ", ".join("?" * len(cursor.description))
            batch_count = 0
            while rows := cursor.fetchmany(_SCRUB_BATCH_SIZE):
                pickle.dump(rows, spool)
                batch_count += 1
            database.execute(f"DELETE FROM {table}")
            spool.seek(0)
            for _ in range(batch_count):
                rows = pickle.load(spool)
                database.executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)


def address_of(path: PurePath) -> str:
    """Return the URI of an absolute path. SQLite takes no host, so a UNC server is in the path."""
    name = path.as_posix()
    return f"file://{'' if name.startswith('/') else '/'}{quote(os.fsencode(name), '/:')}"


@contextmanager
def _connection(
    path: Path, query: str = "mode=rw", name: Path | None = None
) -> Iterator[sqlite3.Connection]:
    address = f"{address_of(path.absolute())}?{query}"
    try:
        with (
            _holding_off_forks(),
            closing(
                sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
            ) as database,
        ):
            yield database
    except sqlite3.Error as error:
        foreign = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB
        raise InputError(f"{name or path}: {'is not a gallery' if foreign else error}") from error


# A child forked while a connection is open inherits SQLite's record of its locks, and nobody
# would ever release them. So a fork stops new connections, and waits for the open ones.
_forking = threading.Lock()
_open_connections: set[threading.Event] = set()


@contextmanager
def _holding_off_forks() -> Iterator[None]:
    closed = threading.Event()
    try:
        with _forking:
            _open_connections.add(closed)
        yield
    finally:
        _open_connections.discard(closed)
        closed.set()


def _await_connections() -> None:
    _forking.acquire()
    for closed in _open_connections.copy():
        closed.wait(_WAIT_SECONDS)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_await_connections, after_in_parent=_forking.release, after_in_child=_forking.release
    )
