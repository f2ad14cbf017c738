"""An outside program as a matcher."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any, Self

import numpy as np

from ..base.arrays import Floats, Indices
from ..base.errors import InputError, warn
from ..base.machine import usable_cores
from ..base.output import StrPath
from ..base.stopping import Stopped, stopping_cleanly
from ..formats.registry import ENCODERS, SUFFIXES
from ..templates.template import Template
from ..templates.template_set import as_set
from .protocol import BaseMatcher, ScoreKind, checked_kind
from .samples import Samples

_PAIRS_A_RUN = 2000
TRIAL_PAIR_COUNT = 8

_Pair = tuple[str, str]


class _NoScore(Exception):
    """A run ended without its scores."""


class ProgramMatcher(BaseMatcher):
    """A program that reads two files and prints their score. No shell is involved.

    A sample is a `Template`, which is written once to a private scratch folder, or a path, which
    is passed as it is. A pair on which the program fails, or runs out of time, is a failure to
    match (NaN). A program that scores none of the first pairs tried is an error.

    Args:
        command: The program and its arguments, as a list or as a string to split. `{probe}` and
            `{gallery}` stand for the two files, which otherwise go last. Or `{pairs}` stands for a
            file that lists many, probe and gallery on alternate lines; the program then prints one
            score a line, which is far quicker.
        kind: "similarity" if high scores mean alike, "distance" if low ones do.
        symmetric: Whether the order of the two files never matters, which halves the work.
        name: For tables. Default: the program's.
        format: How templates are written: "xyt" (native, 500 dpi), "iso2005" or "ansi2004".
        timeout: Seconds allowed for a run, to which each further pair in it adds one.
    """

    def __init__(
        self,
        command: StrPath | Sequence[StrPath],
        kind: ScoreKind = "similarity",
        *,
        symmetric: bool = False,
        name: str | None = None,
        format: str = "xyt",
        timeout: float = 60,
    ) -> None:
        words = split_command(command)
        program = shutil.which(Path(words[0]).expanduser() if words[0][:1] == "~" else words[0])
        if program is None:
            here = f"; for the one here, write ./{words[0]}" * bool(shutil.which(f"./{words[0]}"))
            raise InputError(f"{words[0]}: no such program, or it is not executable{here}")
        if format not in SUFFIXES:
            raise InputError(f"format must be one of {', '.join(SUFFIXES)}, not {format!r}")
        marks = {m for m in ("{probe}", "{gallery}", "{pairs}") if any(m in word for word in words)}
        if marks not in (set(), {"{probe}", "{gallery}"}, {"{pairs}"}):
            raise InputError("a command takes both {probe} and {gallery}, or {pairs} alone")
        files = () if marks else ("{probe}", "{gallery}")
        self.command = [str(Path(program).absolute()), *words[1:], *files]
        self.kind, self.symmetric = checked_kind(kind), symmetric
        self.name = name or Path(program).name
        self.format, self.timeout = format, timeout
        self.listed = "{pairs}" in marks
        # A program that takes a list of pairs is started anew for each batch.
        self.pairs_at_once = 8 * _PAIRS_A_RUN if self.listed else 256
        self._proven = False
        self._scratch: TemporaryDirectory[str] | None = None
        self._written: dict[Template, str] = {}

    @classmethod
    def bozorth3(cls, command: StrPath | Sequence[StrPath] = "bozorth3", **options: Any) -> Self:
        """Run NIST's `bozorth3`, or a program with its command line, on many pairs at a time."""
        return cls([*split_command(command), "-M", "{pairs}"], **options)

    def scores(self, probes: Samples, gallery: Samples, *, threads: int | None = None) -> Floats:
        """Return the score of each probe (row) against each gallery sample (column)."""
        shape = len(probes), len(gallery)
        pairs = np.indices(shape).reshape(2, -1).T
        return self.pair_scores(probes, gallery, pairs, threads=threads).reshape(shape)

    def pair_scores(
        self, probes: Samples, gallery: Samples, pairs: Indices, *, threads: int | None = None
    ) -> Floats:
        """Return the score of each (probe, gallery) pair of indices, in `threads` runs at once."""
        with stopping_cleanly():
            try:
                return self._pair_scores(probes, gallery, pairs, threads)
            except Stopped:
                if self._scratch is not None:
                    self._scratch.cleanup()
                raise

    def _pair_scores(
        self, probes: Samples, gallery: Samples, pairs: Indices, threads: int | None
    ) -> Floats:
        if not len(pairs):
            return np.empty(0)
        rows, columns = pairs.T.tolist()
        first = {row: self._file(probes[row]) for row in sorted(set(rows))}
        second = {column: self._file(gallery[column]) for column in sorted(set(columns))}
        files = [(first[row], second[column]) for row, column in zip(rows, columns, strict=True)]
        self._prove(files)
        workers = threads or usable_cores()
        step = min(_PAIRS_A_RUN, -(-len(files) // (4 * workers))) if self.listed else 1
        faults: list[str] = []
        pool = ThreadPoolExecutor(workers)
        try:
            batches = (files[start : start + step] for start in range(0, len(files), step))
            parts = list(pool.map(lambda batch: self._salvage(batch, faults), batches))
        finally:
            pool.shutdown(cancel_futures=True)
        if faults:
            message = f"{self.name} failed on {len(faults):,} of {len(files):,} pairs: {faults[0]}"
            warn(message)
        return np.array([score for part in parts for score in part])

    def _folder(self) -> str:
        self._scratch = self._scratch or TemporaryDirectory(prefix="ridgematch-")
        return self._scratch.name

    def _file(self, sample: Template | StrPath) -> str:
        folder = self._folder()
        if isinstance(sample, Template):
            if sample not in self._written:
                path = Path(folder, f"{len(self._written)}{SUFFIXES[self.format]}")
                path.write_bytes(ENCODERS[self.format](as_set(sample))[0])
                self._written[sample] = str(path)
            return self._written[sample]
        if not isinstance(sample, str | os.PathLike):
            raise InputError(f"a program takes templates or paths, not a {type(sample).__name__}")
        # An absolute path cannot be taken for an option.
        file = str(Path(sample).absolute())
        if not Path(file).exists():
            raise InputError(f"{sample}: no such file")
        if self.listed and "\n" in file:
            raise InputError(f"{file!r}: a name with a line break cannot go in a list of pairs")
        return file

    def _prove(self, files: list[_Pair]) -> None:
        """Stop early on a command that never works, rather than count every pair a failure."""
        if self._proven:
            return
        for at in np.unique(np.linspace(0, len(files) - 1, TRIAL_PAIR_COUNT).astype(int))[::-1]:
            try:
                self._run([files[at]])
            except _NoScore as error:
                fault = error
            else:
                self._proven = True
                return
        example = " and ".join(files[0])
        raise InputError(f"{self.name} gave no score for any pair tried, as {example}: {fault}")

    def _salvage(self, pairs: list[_Pair], faults: list[str]) -> list[float]:
        """Score pairs, halving a failed run until the pairs at fault stand alone."""
        try:
            return self._run(pairs)
        except _NoScore as fault:
            if len(pairs) == 1:
                faults.append(str(fault))
                return [np.nan]
        half = len(pairs) // 2
        return self._salvage(pairs[:half], faults) + self._salvage(pairs[half:], faults)

    def _run(self, pairs: list[_Pair]) -> list[float]:
        if not self.listed:
            probe, gallery = pairs[0]
            command = [
                probe.join(part.replace("{gallery}", gallery) for part in word.split("{probe}"))
                for word in self.command
            ]
            return self._scores_from(command, 1)
        with NamedTemporaryFile(suffix=".lis", dir=self._folder(), delete=False) as listing:
            listing.write(os.fsencode("".join(f"{probe}\n{other}\n" for probe, other in pairs)))
        try:
            command = [word.replace("{pairs}", listing.name) for word in self.command]
            return self._scores_from(command, len(pairs))
        finally:
            Path(listing.name).unlink()

    def _scores_from(self, command: list[str], count: int) -> list[float]:
        try:
            run = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=self.timeout + count - 1,
            )
        except subprocess.TimeoutExpired as error:
            raise _NoScore(f"no answer in {self.timeout:g} s") from error
        if run.returncode:
            last = "".join(run.stderr.strip().splitlines()[-1:])
            raise _NoScore(f"exit status {run.returncode} {last[:200]!r}")
        scores = [score for line in run.stdout.splitlines() for score in _numbers(line)]
        if len(scores) != count:
            raise _NoScore(f"expected one number for each pair, but got {run.stdout[:200]!r}")
        return scores

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_scratch": None, "_written": {}}


def split_command(command: StrPath | Sequence[StrPath]) -> list[str]:
    """Return the words of a command. A string is split as a shell would, unless it is a file."""
    if isinstance(command, str) and not shutil.which(command):
        # On Windows a backslash parts folders and escapes nothing.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    elif isinstance(command, str | os.PathLike):
        words = [os.fspath(command)]
    else:
        words = [str(word) for word in command]
    if not words:
        raise InputError("the command is empty")
    return words


def _numbers(line: str) -> list[float]:
    numbers = []
    for word in line.split():
        # Python reads "101_1" as a number, but here it is a name.
        if "_" not in word:
            try:
                numbers.append(float(word))
            except ValueError:
                continue
    return numbers
