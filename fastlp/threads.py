"""Helper threads that Ctrl-C and fork cannot leave stuck.

The standard library's pools take locks in Python code, and an interrupt at the wrong moment leaves one held.
Here threads only meet at queues and lists whose operations are single calls into C. At worst an interrupt
loses an idle thread.
"""

import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

_idle: list[SimpleQueue[Helper]] = []  # The inbox of each thread that waits for work.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # Threads do not survive a fork.


class Helper[Result]:
    """A call on another thread."""

    def __init__(self, call: Callable[[], Result]) -> None:
        self._unclaimed = [call]  # Whoever takes it out, the thread or `cancel`, decides whether it runs.
        self._is_cancelled = False
        self._outcome: list[tuple[Result | None, BaseException | None]] = []
        self._done: SimpleQueue[None] = SimpleQueue()

    def start(self) -> None:
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=_serve, args=(inbox,), name="fastlp", daemon=True).start()
        inbox.put(self)

    def cancel(self) -> bool:
        """Withdraw the call unless it has begun, and say whether it is withdrawn."""
        if self._claim() is not None:
            self._is_cancelled = True
        return self._is_cancelled

    def wait(self, seconds: float | None = None) -> None:
        try:
            if not self._outcome:
                self._done.get(timeout=seconds)
        except Empty:
            return

    def result(self) -> Result:
        self.wait()
        result, error = self._outcome[0]
        if error is not None:
            raise error
        return result  # type: ignore[return-value]

    def _claim(self) -> Callable[[], Result] | None:
        try:
            return self._unclaimed.pop()
        except IndexError:
            return None

    def _run(self, inbox: SimpleQueue[Helper]) -> None:
        try:
            if (call := self._claim()) is not None:
                self._outcome.append((call(), None))
        except BaseException as error:
            self._outcome.append((None, error))
        _idle.append(inbox)  # Before the caller goes on, so that its next call finds this thread.
        self._done.put(None)


def _serve(inbox: SimpleQueue[Helper]) -> None:
    while True:
        inbox.get()._run(inbox)
