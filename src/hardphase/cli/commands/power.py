"""`hardphase power PROBLEM FILE`."""

import dataclasses

from hardphase.cli import flags
from hardphase.cli.commands.detect import add_test_flags, test_choices
from hardphase.cli.invocation import Invocation
from hardphase.cli.output import print_facts, print_json
from hardphase.cli.waiting import working
from hardphase.report.tables import interval_text
from hardphase.study.power import PowerEstimate, planting_options, power


def run(invocation: Invocation) -> None:
    problem = invocation.problem()
    unit = problem.planting.parameter if problem and problem.planting else "the signal"
    invocation.flag("signal", f"a value of {unit} for which to find the size needed", "power")
    invocation.flag("power", "the chance of detection that is wanted (default 0.8)", "power")
    invocation.flag("alpha", "the test's level (default 0.05)", "power")
    invocation.flag("precision", "the relative half-width to reach (default 0.1)", "power")
    invocation.flag("time_limit", "end the search after so many seconds", "power")
    invocation.flag("workers", "worker processes (default: one a core)", "power")
    options = planting_options(problem.planting) if problem and problem.planting else {}
    for name, keyword in options.items():
        invocation.flag(name, f"of the planted signal (default {keyword.default})", "power")
    add_test_flags(invocation, problem)
    arguments = invocation.parse()
    assert problem is not None
    with working():
        loaded = flags.read_input(invocation, problem)
        choices = test_choices(invocation, problem, loaded) | invocation.values("power")
        found = power(problem, loaded.data, seed=flags.seed_of(invocation), **choices)
    if arguments.json:
        return print_json({"problem": problem.name} | dataclasses.asdict(found))
    facts: dict[str, object] = {
        "power": found.power,
        "level": found.alpha,
        "seed": found.seed,
        "size": found.size,
    }
    facts |= found.assumptions
    facts[f"weakest {found.parameter}"] = _text(found.weakest)
    if found.size_needed is not None:
        facts[f"size for {found.parameter} = {found.signal:g}"] = _text(found.size_needed)
    return print_facts(facts)


def _text(found: PowerEstimate) -> str:
    return f"{interval_text(found.estimate, found.low, found.high)} {found.remark}".strip()
