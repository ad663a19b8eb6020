"""A remote worker's calls to its gateway. Each is safe to repeat."""

import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import httpx

from foamwright_service.errors import Fault
from foamwright_service.worker.protocol import Claim, Hello, Job

_PATIENCE_S = 120.0


class Unreachable(Fault):
    pass


class Refused(Fault):
    """A wrong token, other code, or a server that takes no workers: trying again will not help."""


class Link:
    def __init__(self, url: str, token: str | None, worker: str) -> None:
        self._worker = worker
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(base_url=f"{url.rstrip('/')}/worker", headers=headers, timeout=3)

    def hello(self, hello: Hello) -> float:
        """Gives the length of a lease."""
        reply = self._call("PUT", f"/workers/{self._worker}", json=hello.model_dump())
        return float(reply.json()["lease_s"])

    def leave(self) -> None:
        self._call("DELETE", f"/workers/{self._worker}")

    def claim(self, solve: int, code_version: str) -> Job | None:
        """We name the attempt, so a claim whose reply was lost can be made again."""
        path = f"/solves/{solve}/attempts/{os.urandom(16).hex()}"
        claim = Claim(worker=self._worker, code_version=code_version).model_dump()
        reply = _patiently(lambda: self._call("PUT", path, json=claim, timeout=10))
        return Job.model_validate_json(reply.content) if reply.is_success else None

    def renew(self, job: Job) -> bool:
        """False once the attempt has been cancelled, or given to another worker."""
        return self._call("POST", f"{_path(job)}/lease").is_success

    def problem(self, fingerprint: str) -> bytes:
        return _patiently(
            lambda: self._call("GET", f"/problems/{fingerprint}", timeout=300)
        ).content

    def report(self, job: Job, stream: Callable[[], Iterator[bytes]]) -> bool:
        """False if it came too late."""
        path = f"{_path(job)}/report"
        return _patiently(lambda: self._call("POST", path, content=stream(), timeout=30)).is_success

    def _call(self, method: str, path: str, **options: Any) -> httpx.Response:
        """A success, or 410 for a lease that is not ours."""
        try:
            reply = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise Unreachable(f"The gateway does not answer: {error!r}") from error
        if reply.is_success or reply.status_code == 410:
            return reply
        is_ours = reply.headers.get("content-type") == "application/problem+json"
        detail = reply.json()["detail"] if is_ours else reply.reason_phrase
        kind = Unreachable if reply.is_server_error else Refused
        raise kind(f"The gateway answered {reply.status_code}: {detail}")


def _path(job: Job) -> str:
    return f"/solves/{job.solve}/attempts/{job.attempt}"


def _patiently(call: Callable[[], httpx.Response]) -> httpx.Response:
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        try:
            return call()
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)
