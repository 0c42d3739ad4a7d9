"""A prior from its name, as commands, files and stores spell it."""

import dataclasses
import warnings
from typing import Annotated, Any

import numpy as np

from hardphase.core.priors.base import Prior
from hardphase.core.priors.discrete import Discrete
from hardphase.core.priors.families import (
    GaussBernoulli,
    Gaussian,
    Rademacher,
    SparseRademacher,
    Spherical,
    TwoPoint,
)
from hardphase.core.usercode import is_reference, load_with_settings
from hardphase.core.validation import Converted, Parsed
from hardphase.errors import InputError, choose, unknown

PRIORS: dict[str, type[Prior]] = {
    prior.name: prior
    for prior in (
        Rademacher,
        Gaussian,
        Spherical,
        SparseRademacher,
        GaussBernoulli,
        TwoPoint,
        Discrete,
    )
}


def as_prior(value: Any, **settings: Any) -> Prior:
    """A prior from an object, a name such as `two-point:0.1`, `file.py:NAME` or (values, weights).

    `settings` give or replace its parameter: `as_prior("two-point", p=0.1)`. If `NAME` is a
    function that returns a prior, they are its arguments.
    """
    if isinstance(value, str) and is_reference(value):
        with warnings.catch_warnings():
            if settings:  # A diagram builds dozens of them, each with a factor of its own.
                warnings.filterwarnings("ignore", "The prior's values were divided")
            value, settings = load_with_settings(value, settings), {}
    if isinstance(value, tuple | list) and len(value) == 2 and np.ndim(value[0]) == 1:
        value = Discrete(*value)
    if isinstance(value, Prior):
        if not settings:
            return value
        return _build(type(value), dataclasses.asdict(value) | settings)
    if not isinstance(value, str):
        raise InputError(
            "A prior is a name such as 'sparse-rademacher:0.05', or an object of hardphase.priors "
            f"such as Discrete(values, weights), not {type(value).__name__}."
        )
    name, _, argument = value.strip().partition(":")
    kind = choose("prior", name, PRIORS)
    return _build(kind, _read_argument(kind, argument) | settings)


def _read_argument(kind: type[Prior], text: str) -> dict[str, Any]:
    fields = dataclasses.fields(kind)
    if not text:
        return {}
    if not fields:
        raise InputError(f"The {kind.name} prior has no parameter: leave out ':{text}'.")
    if kind is not Discrete:
        return {fields[0].name: text}
    atoms = [atom.partition("@") for atom in text.split(";")]
    return {"values": [atom[0] for atom in atoms], "weights": [atom[2] or 1 for atom in atoms]}


def _build(kind: type[Prior], settings: dict[str, Any]) -> Prior:
    names = [field.name for field in dataclasses.fields(kind)]
    for name in settings.keys() - names:
        raise unknown(f"setting of the {kind.name} prior", name, names)
    if names and names[0] not in settings:
        example = "-1@0.3;2@0.7" if kind is Discrete else "0.1"
        raise InputError(f"The {kind.name} prior needs {names[0]}, as in {kind.name}:{example}.")
    return kind(**settings)


#: An option that takes a prior or its name.
PriorLike = Annotated[Prior | str, Parsed(as_prior, file="prior")]
#: The same as a model's field, which always holds a `Prior`.
PriorField = Annotated[Converted[Prior, Prior | str], Parsed(as_prior, file="prior")]
