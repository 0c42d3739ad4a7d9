"""Ctrl-C ends a command at once, even inside compiled code, which Python cannot interrupt."""

import contextlib
import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

from hardphase.io.unfinished import discard_unfinished

INTERRUPTED = 130
#: Seconds that Python gets to notice Ctrl-C, and then to store its work and stop its workers.
TO_NOTICE, TO_TIDY = 0.5, 3.0


class Interrupt:
    """Takes charge of Ctrl-C for the rest of the process. `noticed` is whether Python has."""

    def __init__(self) -> None:
        self.noticed = False
        self._ending = threading.Lock()
        # A shell has its background jobs ignore the signal.
        if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
            return
        # A signal's number is written to this pair even while Python is inside compiled code.
        self._sender, self._receiver = socket.socketpair()
        self._sender.setblocking(False)
        signal.set_wakeup_fd(self._sender.fileno())
        signal.signal(signal.SIGINT, self._notice)
        sys.unraisablehook = self._swallowed
        threading.Thread(target=self._watch, daemon=True).start()

    def _notice(self, *_: object) -> None:
        # A second Ctrl-C would only cut the tidying short.
        if not self.noticed:
            self.noticed = True
            raise KeyboardInterrupt

    def _swallowed(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """An exception cannot leave a destructor, or a callback of the compiler's."""
        if self.noticed:
            self.end()
        sys.__unraisablehook__(unraisable)

    def _watch(self) -> None:
        while self._receiver.recv(1)[0] != signal.SIGINT:
            pass
        time.sleep(TO_NOTICE)
        time.sleep(TO_TIDY if self.noticed else 0)
        self.end()

    def end(self) -> NoReturn:
        """Exit without waiting for the threads that are still in compiled code."""
        with self._ending:
            with contextlib.suppress(OSError):
                discard_unfinished()
                os.write(2, b"\nhardphase: interrupted.\n")
            os._exit(INTERRUPTED)
