"""Settings for a process that is ours alone. The Python API leaves its caller's as they are."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_LARGE_BLOCK = 30 * 2**20  # just under the most that glibc learns from: see M_MMAP_THRESHOLD in mallopt(3)


@cache
def tune_process() -> None:
    """Call it before the heavy imports."""
    # Our libraries load a million objects that live to the end, and rechecking them wastes up to a second.
    gc.set_threshold(1_000_000, 100, 100)
    atexit.register(gc.freeze)
    # pydantic would search every installed package for plugins, and show them the profile.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Our matrices are small, and OpenBLAS's idle threads spin on the cores that polars and DuckDB need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Short of memory, polars would spill rows to a temporary folder. Reviews belong in the store alone.
    os.environ["POLARS_OOC_MEMORY_BUDGET_FRACTION"] = "1000"
    # By default each of polars' threads has its own pool of memory, and asks the system for what another just freed.
    pools = max(1, (os.process_cpu_count() or 1) // 2)
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"narenas:{pools},oversize_threshold:0")
    # glibc too asks afresh for each large block, until it has seen a larger one freed.
    bytes(_LARGE_BLOCK)
    # A thread that returns from polars would wait 5 ms each time for one that is importing.
    sys.setswitchinterval(0.0002)


@contextmanager
def ending_quickly() -> Iterator[None]:
    """Wrap the whole program. Once its threads and exit handlers have run, Python would free each object in turn."""
    status = None

    def end() -> None:
        if isinstance(status, int) and sys.stdout:
            sys.stdout.flush()
            os._exit(status)

    atexit.register(end)  # the first to be registered is the last to run
    try:
        yield
    except SystemExit as ending:
        status = ending.code
        raise
