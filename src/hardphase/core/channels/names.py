"""A channel from its name, as commands, files and stores spell it."""

import copy
import dataclasses
import re
from typing import Annotated, Any

from hardphase.core.channels.additive import Gaussian, Laplace, Missing, Student
from hardphase.core.channels.base import OutputChannel
from hardphase.core.channels.counts import Bernoulli, Poisson
from hardphase.core.channels.nonlinear import Abs, Door, Logistic, Probit, Sign
from hardphase.core.channels.own import Channel
from hardphase.core.usercode import is_reference, load_with_settings
from hardphase.core.validation import Converted, Parsed, coerce
from hardphase.errors import InputError, choose, unknown

CHANNELS: dict[str, type[OutputChannel]] = {
    kind.name: kind
    for kind in (
        *(Gaussian, Sign, Probit, Logistic, Abs, Door),
        *(Laplace, Student, Poisson, Bernoulli, Missing),
    )
}


def as_channel(value: Any, **settings: Any) -> OutputChannel:
    """A channel from an object, a name such as `probit:0.25`, or `file.py:NAME` for your own.

    `settings` give or replace its parameters: `as_channel("student", dof=3)`. If `NAME` is a
    function that returns a channel, they are its arguments, and are spelled `file.py:NAME:a=1`.
    """
    if isinstance(value, Channel) and settings:
        raise InputError(
            f"To vary {next(iter(settings))}, give the channel as file.py:NAME, where NAME is a "
            "function that takes it and returns an hp.Channel."
        )
    if isinstance(value, OutputChannel):
        return _build(type(value), dataclasses.asdict(value) | settings) if settings else value
    if not isinstance(value, str):
        raise InputError(
            "A channel is a name such as 'probit:0.25', an object of hardphase.channels, or an "
            f"hp.Channel(log_density, draw), not {type(value).__name__}."
        )
    spelled, _, digest = value.strip().partition("#")
    reference, *pairs = re.split(r":(?=\w+=)", spelled)
    if is_reference(reference) or reference == Channel.name:
        stored = dict(pair.split("=", 1) for pair in pairs)
        return _load(reference, stored | settings, "" if settings else digest)
    name, *arguments = value.strip().split(":")
    kind = choose("channel", name, CHANNELS)
    names = [field.name for field in dataclasses.fields(kind)]
    if len(arguments) > len(names):
        takes = " and ".join(names) or "no parameter"
        raise InputError(f"The {kind.name} channel takes {takes}, unlike {value!r}.")
    return _build(kind, dict(zip(names, arguments, strict=False)) | settings)


def _load(reference: str, settings: dict[str, Any], digest: str) -> Channel:
    if reference == Channel.name:
        raise InputError(
            "This channel was an object of a script, and cannot be rebuilt from its name. "
            "Define it in a file, and give the channel as file.py:NAME."
        )
    channel = copy.copy(load_with_settings(reference, settings))
    if not isinstance(channel, Channel):
        raise InputError(f"{reference} is not an hp.Channel, or a function that returns one.")
    if digest and digest != channel.digest:
        raise InputError(f"{reference} has changed since it was stored. Run the study again.")
    pairs = (f":{name}={coerce(name, settings[name], float)!r}" for name in sorted(settings))
    channel.reference = reference + "".join(pairs)
    return channel


def _build(kind: type[OutputChannel], settings: dict[str, Any]) -> OutputChannel:
    fields = {field.name: field for field in dataclasses.fields(kind)}
    for name in settings.keys() - fields.keys():
        raise unknown(f"setting of the {kind.name} channel", name, fields)
    for name, field in fields.items():
        if name not in settings and field.default is dataclasses.MISSING:
            raise InputError(f"The {kind.name} channel needs {name}: {kind.name}:{name.upper()}.")
    return kind(**settings)


#: An option that takes a channel or its name.
ChannelLike = Annotated[OutputChannel | str, Parsed(as_channel)]
#: The same as a model's field, which always holds an `OutputChannel`.
ChannelField = Annotated[Converted[OutputChannel, OutputChannel | str], Parsed(as_channel)]
