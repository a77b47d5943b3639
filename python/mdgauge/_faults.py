"""From an exception in the user's code to a status and a message. None may pass through C."""

import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ._cuda import Unavailable
from ._headers import constants, types
from ._kernel import NotProvided

_PACKAGE = str(Path(__file__).parent) + "/"
_MOST_CAUSES = 3


class Fault(Exception):
    """Its text says all: there is no traceback to add."""


def _place(exception: BaseException) -> str:
    """Where it was raised, and if that is in a library, the user's last line before it."""
    frames = [frame for frame in traceback.extract_tb(exception.__traceback__)
              if not frame.filename.startswith((_PACKAGE, "<frozen"))]
    own = [frame for frame in frames[:-1] if "-packages/" not in frame.filename]
    shown = frames[-1:] + (own[-1:] if frames and "-packages/" in frames[-1].filename else [])
    places = [f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in shown]
    return f" ({', from '.join(places)})" if places else ""


def describe(exception: BaseException) -> str:
    if isinstance(exception, Fault | NotProvided | Unavailable):
        return str(exception)
    parts: list[str] = []
    cause: BaseException | None = exception
    while cause and len(parts) < _MOST_CAUSES:
        text = " ".join(str(cause).split())[:300]
        parts.append(f"{type(cause).__name__}{': ' if text else ''}{text}{_place(cause)}")
        cause = cause.__cause__ if cause.__suppress_context__ else cause.__context__
    return ", caused by ".join(parts)


def _print_traceback(exception: BaseException) -> None:
    """From the user's first frame on."""
    first = exception.__traceback__
    while first and first.tb_next and first.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        first = first.tb_next
    traceback.print_exception(type(exception), exception, first)


def fail(error: int, status: str, text: str) -> int:
    """MDG_FAIL."""
    room = types["mdg_error"].message.size - 1
    whole_letters = text.replace("\0", " ").encode(errors="replace")[:room].decode(errors="ignore")
    types["mdg_error"].from_address(error).message = whole_letters.encode()
    return constants[status]


class Guard:
    """Wraps the entries of a table. An interruption, such as Ctrl-C, ends the run and is kept to be raised after it."""

    def __init__(self, prints_tracebacks: bool) -> None:
        self.interruption: BaseException | None = None
        self._prints_tracebacks = prints_tracebacks
        self._may_raise = False

    def wrap(self, body: Callable[..., None], failure: str = "MDG_ERROR_DEVICE") -> Callable[..., int]:
        """The entry's last argument is its mdg_error, which `body` does not get."""
        def entry(*arguments: Any) -> int:
            try:
                self._attempt(body, arguments[:-1])
            except BaseException as exception:
                return self._report(exception, failure, arguments[-1])
            return 0
        return entry

    def _attempt(self, body: Callable[..., None], arguments: tuple[Any, ...]) -> None:
        if self.interruption:
            raise self.interruption
        try:
            self._may_raise = True
            body(*arguments)
        finally:
            self._may_raise = False

    def _report(self, exception: BaseException, failure: str, error: int) -> int:
        if exception is self.interruption or not isinstance(exception, Exception | SystemExit):
            self.interruption = exception
            return fail(error, "MDG_ERROR_MEMORY", "the run was interrupted")  # the one status that ends a run
        if isinstance(exception, NotProvided):
            failure = "MDG_ERROR_NOT_PROVIDED"
        elif isinstance(exception, Unavailable):
            failure = "MDG_ERROR_UNAVAILABLE"
        elif self._prints_tracebacks and not isinstance(exception, Fault):
            _print_traceback(exception)
        return fail(error, failure, describe(exception))

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Python would raise KeyboardInterrupt on the first line of a callback, where nothing catches it."""
        earlier = signal.getsignal(signal.SIGINT)

        def on_signal(number: int, frame: Any) -> None:
            try:
                earlier(number, frame)  # type: ignore[operator, misc]
            except BaseException as exception:
                self.interruption = exception
                if self._may_raise:
                    raise

        is_ours = callable(earlier) and threading.current_thread() is threading.main_thread()
        if is_ours:
            signal.signal(signal.SIGINT, on_signal)
        try:
            yield
        finally:
            if is_ours:
                signal.signal(signal.SIGINT, earlier)
        if self.interruption:
            raise self.interruption
