"""A second process, which loads its libraries while the first does other work."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from caivi_pipeline.common.process import tune_process
from caivi_pipeline.common.system import holding_ctrl_c


class Helper:
    """It starts at once with `warm_up`, and ends when it is closed or when this process does, however that ends."""

    def __init__(self, warm_up: Callable[[], object]) -> None:
        os.environ["PYTHONSAFEPATH"] = "1"  # it must not import from the working folder, which people drop files in
        spawn = multiprocessing.get_context("spawn")
        theirs, self._lifeline = spawn.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(1, spawn, _prepare, (theirs,))
        with holding_ctrl_c():  # or it would print a traceback, until it is ready to ignore it
            self._pool.submit(warm_up)

    def call[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Wait for it to do some work. Raises `BrokenProcessPool` if it has died."""
        return self._pool.submit(function, *arguments).result()

    def close(self) -> None:
        """Stop it, even in the middle of some work."""
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)


def _prepare(lifeline: Connection) -> None:
    def end_with_the_first_process() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the first process
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # a library may print a cell as it fails
        os.dup2(nowhere, stream)
    threading.Thread(target=end_with_the_first_process, daemon=True).start()
