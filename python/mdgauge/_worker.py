"""Calling the user's code in a forked process, so that its crash or hang fails one check and no more.

A fork has the calculator exactly as the user made it, which a pickle would not.
"""

import contextvars
import ctypes
import faulthandler
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

from ._cuda import DRIVER
from ._faults import Fault, describe
from ._kernel import NotProvided

_PR_SET_PDEATHSIG = 1
_CUDA_ERROR_NOT_INITIALIZED = 3


def obstacle_to_fork() -> str | None:
    """These rely on threads or on a device, which a fork does not inherit."""
    for module in ("jax", "tensorflow", "onnxruntime", "juliacall", "mpi4py.MPI"):
        if module in sys.modules:
            return module
    try:
        driver = ctypes.CDLL(DRIVER, os.RTLD_NOLOAD)
    except OSError:
        return None
    return None if driver.cuCtxGetCurrent(ctypes.byref(ctypes.c_void_p())) == _CUDA_ERROR_NOT_INITIALIZED else "CUDA"


def _answer(body: Callable[..., Any], line: Connection) -> None:
    while True:
        try:
            arguments = line.recv()
        except EOFError:
            return
        try:
            answer = body(*arguments)
        except BaseException as exception:
            answer = exception if isinstance(exception, NotProvided) else Fault(describe(exception))
        line.send(answer)


def _serve(body: Callable[..., Any], line: Connection) -> NoReturn:
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        faulthandler.disable()
        # GNU OpenMP would wait for ever for the forking thread's team. A new thread gets a team of its own.
        thread = threading.Thread(target=contextvars.copy_context().run, args=(_answer, body, line))
        thread.start()
        thread.join()
        sys.stdout.flush()
    finally:
        os._exit(0)


class Worker:
    """Stands for `body`. The process starts at the first call, and again after one that ended it."""

    def __init__(self, body: Callable[..., Any], timeout: float) -> None:
        self._body = body
        self._timeout = timeout
        self._line: Connection | None = None
        self._process = 0

    def _start(self) -> Connection:
        ours, theirs = Pipe()
        sys.stdout.flush()
        with warnings.catch_warnings(action="ignore"):  # of threads, such as BLAS's, that are made for this
            self._process = os.fork()
        if not self._process:
            ours.close()
            _serve(self._body, theirs)
        theirs.close()
        self._line = ours
        return ours

    def close(self, patience: float = 0) -> int:
        """Returns the exit status, or the signal's number negated."""
        if not self._line:
            return 0
        self._line.close()
        self._line = None
        killer = threading.Timer(patience, os.kill, (self._process, signal.SIGKILL))
        killer.start()
        os.waitid(os.P_PID, self._process, os.WEXITED | os.WNOWAIT)  # its number stays ours until the timer has gone
        killer.cancel()
        killer.join()
        return os.waitstatus_to_exitcode(os.waitpid(self._process, 0)[1])

    def __call__(self, *arguments: object) -> Any:
        line = self._line or self._start()
        try:
            line.send(arguments)
            if not line.poll(self._timeout):
                raise Fault(f"the calculator timed out: it was stopped after {self._timeout:g} s (plugin_timeout)")
            answer = line.recv()
        except (EOFError, ConnectionError):
            status = self.close(patience=1)
            how = f"crashed with signal {-status} ({signal.strsignal(-status)})" if status < 0 else "exited"
            raise Fault(f"the calculator {how}" + (f" with status {status}" if status >= 0 else "")) from None
        except BaseException:
            self.close()
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer
