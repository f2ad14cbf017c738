"""Running a job's tiles on Dask workers.

Each task carries the samples of its own tile. So a worker holds only what it is working on, and
the scheduler drops everything when the client goes, however it goes.
"""

import queue
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker
from distributed.protocol import pickle

from .._core import __version__
from ..base.errors import InputError, warn
from ..matchers.protocol import BaseMatcher
from ..scores.lazy import LazyMatrix
from ..scores.tiling import Span

_Result = TypeVar("_Result")

# Tiles submitted ahead for each worker thread: enough to keep it busy, few enough to bound memory.
_AHEAD = 2
_POLL_SECONDS = 2
_RESUME = (
    "run the same command again: a .zarr matrix, and duplicates with -o or a checkpoint, "
    "go on from where they stopped"
)


def run_on_workers(
    client: Client,
    matcher: BaseMatcher,
    tasks: Iterator[tuple[Callable[[LazyMatrix, Span], _Result], LazyMatrix, Span]],
) -> Iterator[tuple[Span, _Result]]:
    """Yield each span with its result as it arrives. Dask redoes the tiles of a lost worker."""
    version, submitted = _version(matcher), dict[Future[Any], Span]()
    finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    told = False
    with _explained(client, version, submitted):
        client.run(_require_version, matcher, version)
        while True:
            threads = worker_threads(client)
            if not threads and not told:
                told = True
                warn(f"the cluster has no workers; waiting for one. Or stop this, and {_RESUME}")
            for work, part, span in islice(
                tasks, max(0, _AHEAD * max(1, threads) - len(submitted))
            ):
                future = _submit(client, version, work, part, span)
                submitted[future] = span
                future.add_done_callback(finished.put)
            if not submitted:
                return
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            result, span = future.result(), submitted.pop(future)
            future.release()
            yield span, result


def worker_threads(client: Client) -> int:
    """Count the threads of the cluster's workers."""
    if client.status != "running":
        raise _lost()
    try:
        return sum(client.nthreads().values())
    except (OSError, RuntimeError, CancelledError) as error:
        raise _lost() from error


def _submit(
    client: Client, version: str, work: Callable[..., Any], part: LazyMatrix, span: Span
) -> Future[Any]:
    sent = part.anonymous().replaced(threads=part.threads or 1)
    # Pickled here, by a protocol that copies arrays: Dask's own way may leave them misaligned.
    tile = pickle.dumps((version, work, sent, span), protocol=4)
    with warnings.catch_warnings():
        # Dask advises scattering large arguments, but scattered data dies with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        future: Future[Any] = client.submit(_run_tile, tile, pure=False)
    return future


def _run_tile(tile: bytes) -> Any:
    version, work, part, span = pickle.loads(tile)
    _require_version(part.matcher, version)
    return work(part, span)


@contextmanager
def _explained(client: Client, version: str, submitted: dict[Future[Any], Span]) -> Iterator[None]:
    """Turn a cluster's failures into one line each, and leave no task behind."""
    try:
        yield
    except ImportError as error:
        raise InputError(f"a worker cannot run {version}: {error}; install it there") from error
    except KilledWorker as error:
        raise InputError(
            f"{error.allowed_failures + 1} workers died on the same tile, perhaps for lack of "
            f"memory; see their logs, then {_RESUME}"
        ) from error
    except CancelledError as error:
        raise _lost() from error
    except Exception as error:
        if client.status != "running" and not isinstance(error, InputError):
            raise _lost() from error
        raise
    finally:
        for future in submitted:
            with suppress(OSError):
                future.release()


def _lost() -> InputError:
    return InputError(f"the scheduler was lost; start it and its workers, then {_RESUME}")


def _version(matcher: BaseMatcher) -> str:
    return f"ridgematch {__version__} ({matcher.identity})"


def _require_version(matcher: BaseMatcher, wanted: str) -> None:
    if _version(matcher) != wanted:
        raise InputError(
            f"a worker has {_version(matcher)}, but this job needs {wanted}; "
            "install the same version on every worker"
        )
