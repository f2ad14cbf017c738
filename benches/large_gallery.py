"""Enrol 100,000 synthetic users of two templates, then identify with and without the index."""

import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scale import apart, peak_mb

import ridgematch as rm

PROBES = 100

warnings.simplefilter("ignore", rm.RidgematchWarning)


def timed(what, job, calls=1):
    start = time.process_time()
    result = job()
    seconds = (time.process_time() - start) / calls
    print(f"{what}: {seconds:.3g} s of CPU, peak {peak_mb():.0f} MB", flush=True)
    return result


def enrol(path, users):
    prints = rm.synthetic.generate(users, 3, seed=5)
    first = prints[np.arange(len(prints)) % 3 < 2]
    # Some synthetic pairs of impressions do not match each other.
    options = {"multiple_fingers": True, "skip_refused": True}
    changes = timed("enrol_all", lambda: rm.Gallery(path).enrol_all(first, **options))
    print(f"{users - len(changes)} users refused")
    return prints[2 : 3 * PROBES : 3]


def identify(path, index, probes):
    gallery = rm.Gallery(path, index=index)
    for call in "first", "second":
        timed(f"index={index}, {call} call", lambda: gallery.identify(probes[0]))
    found = timed("later calls", lambda: list(map(gallery.identify, probes)), len(probes))
    print(f"{sum(map(bool, found))} of {len(probes)} identified")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = Path(folder, "users.db")
        probes = apart(enrol, path, int(sys.argv[1]) if sys.argv[1:] else 100_000)
        for index in True, False:
            apart(identify, path, index, probes)
