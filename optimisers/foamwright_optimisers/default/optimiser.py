"""When to sample, model, widen, restart and change fidelity."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.default.acquisition import Acquisition
from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.process import Process
from foamwright_optimisers.default.region import Region, Trust
from foamwright_optimisers.default.search import promising
from foamwright_optimisers.space import Floats, Space

MOST = 200
PAT = 1.0
INIT = 2
FRESH = True
EXP=0
BETA=3
EDGE=0
WIDE=1
CAP=20


class TrustRegionGP(Optimiser):
    def __init__(self, space: Space, budget: float, seed: int = 0) -> None:
        super().__init__(space, budget, seed)
        self._cube = Cube(space)
        self._seen: set[bytes] = set()
        self._restart()

    def _restart(self):
        d = self.space.dimension
        self._points, self._values = np.empty((0, d)), np.empty(0)
        self._trust = Trust(np.clip(PAT*d, 4, 15))
        self._objective = Process(self._cube.options)
        self._verdicts = Process(self._cube.options, warp=False)
        self._queue = None
        self._widened = False

    def _ask(self, n):
        if self._queue is None:
            self._queue = deque(self._cube.points(self.space.sample(self.rng, int(min(INIT*self.space.dimension, CAP, self.budget/4)+2))))
            for i in range(int(EDGE*len(self._queue))):
                w = self.rng.normal(size=self.space.dimension)
                c = promising(self.rng, lambda p: p @ w, Region(self._queue[i], 1, np.ones(len(w)), self._cube.options, self._cube.strides), self._cube)
                if len(c): self._queue[i] = c[0]
        pend = [p.x for p in self.pending]
        out = []
        for _ in range(n):
            if self._queue: c = [self._queue.popleft()]
            elif np.isfinite(self._values).sum() < 3: c = []
            else: c = self._model(self._cube.points(np.reshape(pend, (-1, self.space.dimension))))
            xs = [x for x in (self._cube.designs(p) for p in c) if x.tobytes() not in self._seen]
            x = xs[0] if xs else self.space.snap(self.space.sample(self.rng, 1))[0]
            self._seen.add(x.tobytes()); pend.append(x); out.append(Proposal(x))
        return out

    def _model(self, pending):
        P, V, cube = self._points, self._values, self._cube
        centre = P[V.argmin()]
        off = np.where(cube.options, P != centre, P - centre) / self._objective.lengths
        order = (off**2).sum(1).argsort()
        ok = order[np.isfinite(V[order])][:MOST]
        near = order[:MOST]
        failed = near[np.isinf(V[near])]
        self._objective.learn(P[ok], V[ok])
        post = self._objective.posterior(np.vstack([pending, P[failed]]))
        ver = None
        if len(failed):
            self._verdicts.learn(P[near], np.where(np.isinf(V[near]), -1.0, 1.0))
            ver = self._verdicts.posterior(pending[:0])
        best = post(np.vstack([centre, pending]))[0].min()
        region = Region(centre, self._trust.radius, self._objective.lengths, cube.options, cube.strides)
        if EXP and len(V) % EXP == 0:
            region = Region(centre, WIDE, self._objective.lengths, cube.options, cube.strides)
            def lcb(p):
                m, v = post(p)
                return BETA*np.sqrt(v) - m
            return promising(self.rng, lcb, region, cube)
        return promising(self.rng, Acquisition(post, best, ver), region, cube)

    def _tell(self, proposal, answer):
        value = answer.value if answer.feasible else np.inf
        fin = self._values[np.isfinite(self._values)]
        if len(fin) >= 3 and not self._queue:
            best = fin.min()
            self._trust.update(value < best - 1e-3 * min(abs(best), np.median(fin[:20]) - best))
        proposal.notes["r"] = round(self._trust.radius,4)
        self._points = np.vstack([self._points, self._cube.points(proposal.x)])
        self._values = np.append(self._values, value)
        if self._trust.stalled:
            if FRESH: self._restart()
            else: self._trust = Trust(self._trust.patience)
