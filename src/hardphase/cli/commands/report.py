"""`hardphase report DIR`."""

from pathlib import Path
from typing import Any

from hardphase.cli import flags, studies
from hardphase.cli.invocation import Invocation
from hardphase.cli.output import print_table, write_charts
from hardphase.cli.waiting import working
from hardphase.errors import InputError
from hardphase.study.store.database import FILE_NAME
from hardphase.study.study import load_study
from hardphase.study.views.side_charts import cost_charts
from hardphase.study.views.tables import cost_table, growth_table

FILES = {
    "latex": "write the results as a booktabs table",
    "bibtex": "write the sources of the thresholds and the algorithms",
    "plot": "with --time-to-solution, draw it against n",
}


def run(invocation: Invocation) -> None:
    studies.add_folder(invocation)
    for name, about in FILES.items():
        invocation.flag(name, about, "files", type=Path, metavar="FILE")
    about = "report the seconds (by default) or the steps to solution, and their growth with n"
    invocation.flag("time_to_solution", about, nargs="?", const="seconds", metavar="COST")
    invocation.flag("metric", "that of --latex and --time-to-solution; by default the main one")
    invocation.flag("level", "the value of that metric that counts as a solution")
    arguments = invocation.parse()
    _refuse_unused(arguments)
    flags.check_outputs(invocation.values("files").values(), [arguments.folder / FILE_NAME])
    with working():
        study, cost = load_study(arguments.folder), arguments.time_to_solution
        study.report()
    if arguments.latex:
        study.latex(arguments.latex, metric=arguments.metric)
    if arguments.bibtex:
        study.bibtex(arguments.bibtex)
    found = cost and study.time_to_solution(cost, metric=arguments.metric, level=arguments.level)
    more = studies.findings(study) if arguments.json else {}
    more |= {"time_to_solution": found.numbers()} if found else {}
    studies.print_study(study, arguments.json, **more)
    for table in (cost_table(study.records, found), growth_table(found)) if found else ():
        if table.rows and not arguments.json:
            print()
            print_table(table)
    if arguments.plot:
        write_charts(cost_charts(study.records, found), arguments.plot)


def _refuse_unused(arguments: Any) -> None:
    if not arguments.time_to_solution:
        idle = ["plot", "level"] + ["metric"] * (not arguments.latex)
        for name in (name for name in idle if getattr(arguments, name) is not None):
            raise InputError(f"--{name} has no effect here. See `hardphase report --help`.")
