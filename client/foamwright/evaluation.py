"""An evaluation as a client gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from foamwright import model
from foamwright._http import Http
from foamwright.errors import FoamwrightError
from foamwright.picture import Picture, fetch


@dataclass(kw_only=True, repr=False)
class Evaluation(model.Evaluation):
    """An evaluation as the server last reported it: plain data, which outlives its client."""

    variables: Sequence[str] = ()  # the name of each value of `design`

    @classmethod
    def received(cls, record: Mapping[str, Any], variables: Sequence[str], http: Http) -> Self:
        evaluation = cls.from_json(record)
        evaluation.variables = variables
        vars(evaluation)["_http"] = http  # not a field: it is never compared, exported or pickled
        return evaluation

    def picture(self, name: str | None = None) -> Picture:
        """The main picture, or a named one. The client that gave the evaluation must be open."""
        http = vars(self).get("_http")
        if not http:
            raise FoamwrightError("This evaluation has no client. Use client.picture(evaluation).")
        return fetch(http, self.id, name)

    def __getstate__(self) -> dict[str, Any]:
        return self.to_json()
