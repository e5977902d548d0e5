import threading
from contextlib import suppress
from multiprocessing.connection import Listener

import pytest

from nextword import Problem
from nextword.models.transformer.remote import Remote


def test_asking_a_transformer_that_is_not_loaded_opens_no_further_connections():
    accepted = []

    def answer_nothing(connection):
        with connection, suppress(EOFError, OSError):
            while connection.recv_bytes():
                connection.send_bytes(b"")

    def listen():
        with suppress(OSError):
            while True:
                accepted.append(listener.accept())
                threading.Thread(target=answer_nothing, args=[accepted[-1]], daemon=True).start()

    with Listener(family="AF_UNIX") as listener:
        threading.Thread(target=listen, daemon=True).start()
        remote = Remote(listener.address)
        for _ in range(5):
            with pytest.raises(Problem):
                remote.status(settled=True)
    assert len(accepted) == 1
