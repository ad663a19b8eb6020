"""`foamwright worker`: Celery's prefork pool, each process of which is a slot."""

import contextlib
import logging
import os
import re
import socket
import threading
import time
from typing import Any

from celery import bootsteps, signals
from kombu.transport import virtual

from foamwright_service.errors import Fault
from foamwright_service.processes.seats import Seats
from foamwright_service.worker import protocol
from foamwright_service.worker.broker import celery_app
from foamwright_service.worker.jobs import perform
from foamwright_service.worker.link import Link, Unreachable
from foamwright_service.worker.protocol import CODE_VERSION, RENEWALS_PER_LEASE, Hello, Job
from foamwright_service.worker.settings import WorkerSettings

_log = logging.getLogger(__name__)


def run(settings: WorkerSettings) -> int:
    """Works until SIGTERM or Ctrl-C, finishes what it has begun, and gives the exit status."""
    name = settings.worker_name or socket.gethostname()
    identity = f"{re.sub(r'[^A-Za-z0-9_.-]', '-', name)[:64]}-{os.urandom(4).hex()}"
    # The slots inherit a link that has never connected, so that no two share a socket.
    slots_link = Link(settings.gateway, settings.worker_token, identity)
    own_link = Link(settings.gateway, settings.worker_token, identity)
    seats = Seats(settings.workers)
    presence = _Presence(own_link, name, settings)
    presence.introduce()

    app = celery_app(settings.broker)
    # The gateway offers lost messages again. Kombu would dump them to a file whenever Redis goes.
    virtual.QoS.restore_at_shutdown = False

    def attempt(solve: int) -> None:
        _attempt(slots_link, seats, solve)

    app.task(name=protocol.TASK, shared=False)(attempt)
    app.steps["consumer"].add(presence.while_consuming())
    signals.setup_logging.connect(lambda **_: None, weak=False)  # or Celery replaces ours
    signals.worker_shutting_down.connect(lambda **_: presence.drain(), weak=False)
    worker = app.Worker(
        hostname=f"foamwright@{identity}",
        concurrency=settings.workers,
        queues=[protocol.shared_queue(CODE_VERSION), protocol.own_queue(identity)],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )
    worker.start()
    with contextlib.suppress(Fault):
        own_link.leave()
    return int(worker.exitcode or 0)


class _Presence:
    """Tells the gateway that we are alive, for as long as the broker can reach us."""

    def __init__(self, link: Link, name: str, settings: WorkerSettings) -> None:
        self._link = link
        self._alive_file = settings.alive_file
        self._hello = Hello(name=name, code_version=CODE_VERSION, slots=settings.workers)
        self._interval_s = 1.0
        self._trouble = ""

    def introduce(self) -> None:
        """Waits for a gateway that is still starting. Raises Refused if it will not have us."""
        while True:
            try:
                lease_s = self._link.hello(self._hello.model_copy(update={"draining": True}))
            except Unreachable as error:
                self._note(str(error))
                time.sleep(1)
            else:
                self._interval_s = lease_s / RENEWALS_PER_LEASE
                return

    def beat(self) -> None:
        try:
            self._interval_s = self._link.hello(self._hello) / RENEWALS_PER_LEASE
            if self._alive_file:
                self._alive_file.touch()
        except (Fault, OSError) as error:
            self._note(str(error))
        else:
            self._note("")

    def drain(self) -> None:
        """Runs in a signal handler, which may have interrupted a call on the same link."""
        self._hello = self._hello.model_copy(update={"draining": True})
        threading.Thread(target=self.beat, daemon=True).start()

    def while_consuming(self) -> Any:
        presence = self

        class Beating(bootsteps.StartStopStep):  # type: ignore[misc]
            requires = ("celery.worker.consumer.tasks:Tasks",)
            timer: Any = None

            def start(self, consumer: Any) -> None:
                presence.beat()
                _log.info("worker ready", extra=presence._hello.model_dump(exclude={"name"}))
                self.timer = consumer.timer.call_repeatedly(presence._interval_s, presence.beat)

            def stop(self, consumer: Any) -> None:
                if self.timer:
                    self.timer.cancel()

            shutdown = stop

        return Beating

    def _note(self, trouble: str) -> None:
        if trouble and trouble != self._trouble:
            _log.warning("gateway unusable", extra={"error": trouble})
        self._trouble = trouble


def _attempt(link: Link, seats: Seats, solve: int) -> None:
    try:
        job = link.claim(int(solve), CODE_VERSION)
        if not job:
            return
        fields = {"solve": solve, "attempt": job.attempts, "problem": job.problem}
        _log.info("attempt started", extra=fields)
        cancel = threading.Event()
        finished = threading.Event()
        threading.Thread(
            target=_keep_lease, args=(link, job, cancel, finished), daemon=True
        ).start()
        try:
            with perform(job, cancel, seats, link.problem) as stream:
                _log.info("attempt reported", extra=fields | {"used": link.report(job, stream)})
        finally:
            finished.set()
    except Fault as error:  # the lease runs out, and the gateway offers the solve again
        _log.warning("attempt abandoned", extra={"solve": solve, "error": str(error)})


def _keep_lease(link: Link, job: Job, cancel: threading.Event, finished: threading.Event) -> None:
    """The solve goes on while the gateway is away, since it may well still want the answer."""
    while not finished.wait(job.lease_s / RENEWALS_PER_LEASE):
        with contextlib.suppress(Fault):
            if not link.renew(job):
                cancel.set()
                return
