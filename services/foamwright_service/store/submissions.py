"""Turns a request into evaluations, sharing a solve wherever an equal one exists."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from foamwright.model import Evaluation, ProblemDescription, Reason, Result, State
from foamwright_service.store import turns
from foamwright_service.store.database import Database
from foamwright_service.store.errors import BatchConflict, BatchTooLarge, QueueFull
from foamwright_service.store.evaluations import in_batch
from foamwright_service.store.tables import batches, evaluations, solves, versions
from foamwright_service.store.versions import remember


class Design(NamedTuple):
    sent: Sequence[Any]
    canonical: Sequence[float]
    key: str  # equal for designs that must get the same outputs
    refusal: str | None = None  # why it is out of region, which needs no worker


@dataclass(frozen=True)
class Submission:
    """`rescore` is asked about each design that has been solved only under another revision.

    It gets the design and the stored solution, and gives the new result if that still holds.
    """

    batch: str
    digest: str
    problem: str
    fingerprint: str
    revision: str
    code_version: str
    variables: Sequence[str]
    designs: Sequence[Design]
    fidelity: str = "standard"
    timeout_s: float | None = None
    tag: str | None = None
    fresh: bool = False
    stored_only: bool = False
    search: str | None = None
    rescore: Callable[[Design, Any], Result | None] | None = None
    description: ProblemDescription | None = None


_BATCH = sa.select(batches.c.digest).where(batches.c.key == sa.bindparam("batch"))
_LAST = sa.select(
    sa.func.coalesce(sa.select(sa.func.max(solves.c.id)).scalar_subquery(), 0),
    sa.func.coalesce(sa.select(sa.func.max(evaluations.c.number)).scalar_subquery(), 0),
    sa.exists().where(
        versions.c.fingerprint == sa.bindparam("fingerprint"), versions.c.description.is_not(None)
    ),
)
# Of several solves with one key, the latest finished one comes last, and so is the one used.
_EQUAL = (
    sa.select(*solves.c["key", "id", "state", "reason", "objective", "revision"])
    .add_columns(
        sa.case((solves.c.revision != sa.bindparam("revision"), solves.c.solution)).label(
            "solution"
        )
    )
    .where(solves.c.key.in_(sa.bindparam("keys", expanding=True)))
    .order_by(solves.c.state == "done", solves.c.id)
)
_SCORE_FIELDS = ("reason", "evidence", "objective", "objectives", "margins", "outputs")
_QUEUED = sa.select(sa.func.count()).where(solves.c.state == "queued")
_BRING_FORWARD = (
    solves.update()
    .where(solves.c.id == sa.bindparam("solve"))
    .where((solves.c.turn > sa.bindparam("to")) | (solves.c.pool != sa.bindparam("into")))
    .values(turn=sa.bindparam("to"), pool=sa.bindparam("into"))
)
_ADD_BATCH = batches.insert()
_ADD_SOLVES = solves.insert()
_ADD_EVALUATIONS = evaluations.insert()


class Submissions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, request: Submission, pool: str = "", max_queue: int = 2**62) -> list[Evaluation]:
        """All of it is stored, or none. A repeated request stores nothing new."""
        with self._database.writing() as connection:
            earlier = connection.execute(_BATCH, {"batch": request.batch}).first()
            if earlier is None:
                _insert(connection, request, pool, max_queue)
            elif earlier.digest != request.digest:
                fate = "named another request" if earlier.digest else "was cancelled"
                raise BatchConflict(f"The key {request.batch} {fate}. Send a new Idempotency-Key.")
            return in_batch(connection, request.batch)

    def repeated(self, batch: str, digest: str) -> list[Evaluation]:
        """The evaluations of this very request, if it has been stored."""
        with self._database.reading() as connection:
            is_stored = connection.scalar(_BATCH, {"batch": batch}) == digest
            return in_batch(connection, batch) if is_stored else []


def _insert(connection: sa.Connection, request: Submission, pool: str, max_queue: int) -> None:
    if request.search:
        turns.require_open(connection, request.search)
    version = {"fingerprint": request.fingerprint}
    last_solve, last_number, is_version_known = connection.execute(_LAST, version).one()
    if not is_version_known:
        remember(connection, request.fingerprint, request.variables, request.description)
    known = {} if request.fresh else _equal_solves(connection, request)
    now = time.time()
    prefix = f"{int(now):08x}{os.urandom(6).hex()}"
    new_solves: list[dict[str, Any]] = []
    new_evaluations = []
    waiting = {}
    for index, design in enumerate(request.designs):
        key = _key(request, design)
        solve = None if request.fresh else known.get(key)
        if request.stored_only and (solve is None or solve["state"] != State.DONE):
            continue
        is_cached = solve is not None
        if solve is None:
            place = {"id": last_solve + len(new_solves) + 1, "pool": pool, "turn": 0}
            solve = known[key] = _new_solve(request, design) | place
            new_solves.append(solve)
        if solve["state"] == State.QUEUED:
            waiting[solve["id"]] = solve
        identity = {"number": last_number + index + 1, "id": f"{prefix}{index:04x}"}
        evaluation = _new_evaluation(request, design, solve, now)
        new_evaluations.append(evaluation | identity | {"cached": is_cached})
    added = sum(solve["state"] == State.QUEUED for solve in new_solves)
    if added:
        _check_room(connection, added, max_queue)
    if waiting:
        _give_turns(connection, request, pool, list(waiting.values()), last_solve)
    connection.execute(_ADD_BATCH, {"key": request.batch, "digest": request.digest})
    if new_solves:
        connection.execute(_ADD_SOLVES, new_solves)
    if new_evaluations:
        connection.execute(_ADD_EVALUATIONS, new_evaluations)


def _give_turns(
    connection: sa.Connection, request: Submission, pool: str, waiting: list[Any], last_stored: int
) -> None:
    """A new solve's turn is set in its row. One that was queued before is brought forward."""
    first = turns.first_turn(connection, pool, len(waiting), request.search)
    stored = []
    for turn, solve in enumerate(waiting, first):
        if solve["id"] > last_stored:
            solve["turn"] = turn
        else:
            stored.append({"solve": solve["id"], "to": turn, "into": pool})
    if stored:
        connection.execute(_BRING_FORWARD, stored)
    if request.search:
        turns.note_last(connection, request.search, waiting[-1]["id"])


def _check_room(connection: sa.Connection, added: int, max_queue: int) -> None:
    if added > max_queue:
        raise BatchTooLarge(
            f"{added:,} new designs pass the queue's limit of {max_queue:,}. Send fewer at once, "
            "or raise the server's FOAMWRIGHT_MAX_QUEUE."
        )
    queued = connection.execute(_QUEUED).scalar_one()
    if queued + added > max_queue:
        raise QueueFull(
            f"The queue holds {queued:,} designs, and {added:,} more would pass its limit of "
            f"{max_queue:,}. Send fewer, or try again when some have finished."
        )


def _key(request: Submission, design: Design) -> str:
    """A refusal holds only for its own revision, since the constraints are part of that."""
    return f"{design.key} {request.revision}" if design.refusal else design.key


def _equal_solves(connection: sa.Connection, request: Submission) -> dict[str, Any]:
    """By key, a solve of this revision, or else one whose solution can be scored again."""
    designs = {_key(request, design): design for design in request.designs}
    rows = connection.execute(_EQUAL, {"keys": list(designs), "revision": request.revision})
    found: dict[str, Any] = {}
    of_other_revisions = []
    for row in rows.mappings():
        if row["revision"] == request.revision:
            found[row["key"]] = row
        elif row["solution"]:
            of_other_revisions.append(row)
    for row in reversed(of_other_revisions):
        if row["key"] in found or not request.rescore:
            continue
        result = request.rescore(designs[row["key"]], orjson.loads(row["solution"]))
        if result is not None:
            score = {name: getattr(result, name) for name in _SCORE_FIELDS}
            found[row["key"]] = {**row, **score, "score": orjson.dumps(score).decode()}
    return found


def _new_solve(request: Submission, design: Design) -> dict[str, Any]:
    refusal = design.refusal
    return {
        **_version(request),
        "key": _key(request, design),
        "code_version": request.code_version,
        "timeout_s": request.timeout_s,
        "design": orjson.dumps(design.canonical).decode(),
        "fresh": request.fresh,
        "attempts": 0,
        "state": State.DONE if refusal else State.QUEUED,
        "reason": Reason.OUT_OF_REGION if refusal else None,
        "objective": None,
        "details": orjson.dumps({"evidence": refusal}).decode() if refusal else None,
    }


def _new_evaluation(request: Submission, design: Design, solve: Any, now: float) -> dict[str, Any]:
    is_done = solve["state"] == State.DONE
    return {
        **_version(request),
        "solve": solve["id"],
        "batch": request.batch,
        "search": request.search,
        "design": orjson.dumps(design.sent).decode(),
        "tag": request.tag,
        "created_at": now,
        "finished_at": now if is_done else None,
        "state": solve["state"],
        "reason": solve["reason"],
        "feasible": solve["reason"] == Reason.CONVERGED if is_done else None,
        "objective": solve["objective"],
        "score": solve.get("score"),
    }


def _version(request: Submission) -> dict[str, str]:
    return {
        "problem": request.problem,
        "fingerprint": request.fingerprint,
        "revision": request.revision,
        "fidelity": request.fidelity,
    }
