"""Any exception, as something to tell the user."""

import errno
import logging

from nextword.interface.messages import Problem


def problem_of(error: BaseException) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, MemoryError):
        return Problem("out_of_memory", "There is not enough memory for this.")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return Problem("disk_full", "The server’s disk is full. Delete something, or try again later.")
    if isinstance(error, ConnectionError):
        logging.getLogger(__name__).warning("The storage failed: %s", error)
        return Problem("unavailable", "The storage server refused, or did not answer. Try again in a moment.")
    logging.getLogger(__name__).error("Unexpected failure.", exc_info=error)
    return Problem(
        "internal", "Nextword has a fault (%(type)s). The server’s log says where.", type=type(error).__name__
    )
