"""Random search."""

from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.space import Floats, Space


class RandomSearch(Optimiser):
    """Independent uniform designs: the baseline of Kůdela and Dobrovský, who give no details.

    It skips designs that a known constraint refuses, and those it has proposed before.
    """

    generational = True
    takes_several_objectives = True

    def __init__(self, space: Space, budget: float, seed: int = 0) -> None:
        super().__init__(space, budget, seed)
        self._seen: set[bytes] = set()
        self._drawn: list[Floats] = []

    def _ask(self, n: int) -> list[Proposal]:
        # Drawing in blocks of a fixed size keeps the sequence the same whatever n is.
        fruitless = 0
        while len(self._drawn) < n and fruitless < 50:
            fruitless += 1
            for x in self.space.snap(self.space.sample(self.rng, 100, latin=False)):
                if x.tobytes() not in self._seen:
                    self._seen.add(x.tobytes())
                    self._drawn.append(x)
                    fruitless = 0
        chosen = self._drawn[:n]
        self._drawn = self._drawn[n:]
        return [Proposal(x) for x in chosen]

    def _tell(self, proposal: Proposal, answer: Answer) -> None:
        pass

    def _observe(self, design: Floats, answer: Answer) -> None:
        self._seen.add(design.tobytes())
