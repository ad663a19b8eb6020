"""The methods by name. Each is imported when it is first used."""

import difflib
import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

from foamwright_optimisers.contract import Optimiser
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Space

#: name: (the label in tables, where the class is)
METHODS = {
    "default": ("Default", "default:TrustRegionGP"),
    "random": ("RS", "methods.random_search:RandomSearch"),
    "de": ("DE", "methods.de:DifferentialEvolution"),
    "shpso": ("SHPSO", "methods.shpso:SHPSO"),
    "ssl-a-pso": ("SSL-A-PSO", "methods.ssl_a_pso:SSLAPSO"),
    "gors-sslpso": ("GORS-SSLPSO", "methods.gors_sslpso:GORSSSLPSO"),
    "ms-mto": ("MS-MTO", "methods.ms_mto:MSMTO"),
    "tl-sslpso": ("TL-SSLPSO", "methods.tl_sslpso:TLSSLPSO"),
    "bis-saha": ("BiS-SAHA", "methods.bis_saha:BiSSAHA"),
    "ikaea": ("IKAEA", "methods.ikaea:IKAEA"),
    "samso": ("SAMSO", "methods.samso:SAMSO"),
    "ts-ddeo": ("TS-DDEO", "methods.ts_ddeo:TSDDEO"),
    "esa": ("ESA", "methods.esa:ESA"),
    "lsade": ("LSADE", "methods.lsade:LSADE"),
    "sapso": ("saPSO", "methods.sapso:SaPSO"),
}

#: The eleven surrogate-assisted methods that Kůdela and Dobrovský compared, in their order.
PUBLISHED = tuple(name for name in METHODS if name not in {"default", "random", "de", "sapso"})


def canonical_name(name: str) -> str:
    """The registered name for a name, label or class, whatever its case and punctuation."""
    names = {
        _letters(spelling): known
        for known, (label, where) in METHODS.items()
        for spelling in (known, label, where.partition(":")[2])
    }
    if (wanted := _letters(name)) in names:
        return names[wanted]
    close = difflib.get_close_matches(wanted, names, n=1, cutoff=0.75)
    guess = f"Did you mean {names[close[0]]}? " if close else ""
    raise SettingError(f"There is no method {name!r}. {guess}Choose from {', '.join(METHODS)}.")


def label_of(optimiser: Optimiser) -> str:
    """Its name in tables: a registered method's label, or else the name of its class."""
    kind = type(optimiser)
    labels = {where.partition(":")[2]: label for label, where in METHODS.values()}
    is_ours = kind.__module__.startswith(f"{__package__}.")
    return labels.get(kind.__name__, kind.__name__) if is_ours else kind.__name__


def method_class(name: str) -> type[Optimiser]:
    found: type[Optimiser] = pkgutil.resolve_name(
        f"{__package__}.{METHODS[canonical_name(name)][1]}"
    )
    return found


def create(name: str, space: Space, budget: float, seed: int = 0, **options: Any) -> Optimiser:
    """A new optimiser. `options` are the keyword arguments of the method's class."""
    check_options(name, options)
    return method_class(name)(space, budget, seed, **options)


def check_options(name: str, options: Mapping[str, Any]) -> None:
    parameters = inspect.signature(method_class(name)).parameters
    known = [key for key, each in parameters.items() if each.kind is each.KEYWORD_ONLY]
    for key in sorted(options.keys() - known):
        remedy = f"Choose from {', '.join(known)}." if known else "It takes none."
        raise SettingError(f"{name} has no option {key!r}. {remedy}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
