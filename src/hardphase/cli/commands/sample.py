"""`hardphase sample PROBLEM --out FILE`."""

from pathlib import Path

from hardphase import io
from hardphase.cli import flags
from hardphase.cli.invocation import Invocation
from hardphase.cli.output import print_facts, print_json
from hardphase.cli.waiting import working
from hardphase.errors import InputError


def run(invocation: Invocation) -> None:
    problem = invocation.problem()
    about = "the file to write; its extension chooses the format"
    invocation.flag("out", about, type=Path, required=True, metavar="FILE")
    invocation.flag("truth", "also write what was planted", type=Path, metavar="FILE")
    invocation.flag("from_null", "plant nothing", action="store_true")
    flags.add_seed(invocation)
    flags.add_model(invocation, problem)
    arguments = invocation.parse()
    assert problem is not None
    flags.check_outputs([arguments.out, arguments.truth])
    model, seed = (
        problem.model.build(flags.model_values(invocation, problem)),
        flags.seed_of(invocation),
    )
    with working():
        instance = model.sample_null(seed) if arguments.from_null else model.sample(seed)
        if arguments.truth and instance.truth is None:
            raise InputError(
                "Nothing is planted in this instance, so there is no --truth to write."
            )
        names = io.save(problem.data, instance.data, arguments.out)
        if arguments.truth:
            io.save_truth(instance.truth, problem.answer, arguments.truth, names)
    facts = {"problem": problem.name, "parameters": model.parameters(), "seed": seed}
    (print_json if arguments.json else print_facts)(
        facts | {"out": arguments.out, "truth": arguments.truth}
    )
