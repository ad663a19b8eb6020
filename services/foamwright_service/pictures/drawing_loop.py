"""The process that draws. It ends when its socket closes, so it cannot outlive the gateway."""

import contextlib
import os
import pickle
import signal
import sys
from typing import Any

from foamwright_service.casekit import Missing
from foamwright_service.errors import ProblemError
from foamwright_service.pictures.rendering import Renderer


def serve(link: int, limit_s: int) -> None:
    """`link` is the socket's descriptor. It stays open until the exit status is settled."""
    with open(link, "rb", closefd=False) as requests, open(link, "wb", closefd=False) as replies:
        while True:
            request, scratch = pickle.load(requests)
            signal.alarm(limit_s)  # unhandled, so it ends even a loop in C
            answer: Any
            try:
                renderer = Renderer(request, scratch)
                name = request.name
                answer = renderer.captions() if name is None else renderer.png(name)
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
