"""`hardphase export DIR --out FILE`."""

from pathlib import Path

from hardphase.cli import flags, studies
from hardphase.cli.invocation import Invocation
from hardphase.cli.output import print_facts, print_json
from hardphase.cli.waiting import working
from hardphase.study.store.database import FILE_NAME
from hardphase.study.study import load_study


def run(invocation: Invocation) -> None:
    studies.add_folder(invocation)
    about = "a .csv file, with a row per trial and algorithm; or .tex, for the summary table"
    invocation.flag("out", about, type=Path, required=True, metavar="FILE")
    arguments = invocation.parse()
    flags.check_outputs([arguments.out], [arguments.folder / FILE_NAME])
    with working():
        study = load_study(arguments.folder)
        study.export(arguments.out)
    (print_json if arguments.json else print_facts)({"out": arguments.out, "rows": len(study)})
