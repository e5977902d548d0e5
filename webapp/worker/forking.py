"""Starting a job's process, as a fork of one that has done the imports."""

import os
import socket
from contextlib import suppress

import psutil

from webapp.runtime import lifeline

PLAIN, WITH_WORD_LISTS = b"p", b"w"  # what the fork server is to have loaded first


class JobProcess:
    """The worker's handle on a job's process. The first line that the process writes is its process id."""

    def __init__(self, orders: int, events: int) -> None:
        self.stdin = open(orders, "w", encoding="utf-8")  # noqa: SIM115
        self.stdout = open(events, encoding="utf-8")  # noqa: SIM115
        self.running: psutil.Process | None = None
        self._is_unwanted = False

    def await_start(self) -> None:
        with suppress(ValueError, psutil.Error):  # it died, which its next line shows
            self.running = psutil.Process(int(self.stdout.readline()))
        if self._is_unwanted:
            self.kill()

    def kill(self) -> None:
        self._is_unwanted = True
        with suppress(psutil.Error):
            if self.running:
                self.running.kill()

    def close(self) -> None:
        """Close the process's input, and wait until the process is gone."""
        with suppress(OSError):
            self.stdin.close()
        with self.stdout:
            self.stdout.read()


class ForkServer:
    """The process that jobs are forked from. It ends when its socket closes, and is started again if it has died."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = lifeline.spawn("webapp.worker.job", str(theirs.fileno()), pass_fds=[theirs.fileno()])

    def fork(self, needs: bytes) -> JobProcess:
        """Ask for a job's process, without waiting for it to start."""
        if self._process.poll() is not None:
            self.stop()
            self._start()
        their_orders, orders = os.pipe()
        events, their_events = os.pipe()
        with suppress(OSError):  # then the job seems to have died, and is tried again
            socket.send_fds(self._socket, [needs], [their_orders, their_events])
        os.close(their_orders)
        os.close(their_events)
        return JobProcess(orders, events)

    def stop(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.communicate()
