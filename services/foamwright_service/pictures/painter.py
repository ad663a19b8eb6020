"""The process that draws. It ends when its socket closes, so it cannot outlive the gateway."""

import contextlib
import os
import pickle
import signal
import sys
from typing import Any

from foamwright_service.errors import ProblemError
from foamwright_service.pictures import Missing
from foamwright_service.pictures.gallery import Gallery


def serve(link: int, limit_s: int) -> None:
    """`link` is the socket's descriptor. It stays open until the exit status is settled."""
    with open(link, "rb", closefd=False) as orders, open(link, "wb", closefd=False) as replies:
        while True:
            order, scratch = pickle.load(orders)
            signal.alarm(limit_s)  # unhandled, so it ends even a loop in C
            answer: Any
            try:
                gallery = Gallery(order, scratch)
                answer = gallery.captions() if order.name is None else gallery.png(order.name)
            except (Missing, ProblemError) as error:
                answer = error
            signal.alarm(0)
            content = pickle.dumps(answer)
            replies.write(len(content).to_bytes(8) + content)
            replies.flush()


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    with contextlib.suppress(EOFError, ConnectionError):
        serve(int(sys.argv[1]), int(sys.argv[2]))
