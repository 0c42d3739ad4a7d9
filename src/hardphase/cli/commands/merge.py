"""`hardphase merge DIR... --out DIR`."""

from pathlib import Path

from hardphase.cli import studies
from hardphase.cli.invocation import Invocation
from hardphase.cli.waiting import working
from hardphase.study.store.merge import merge


def run(invocation: Invocation) -> None:
    invocation.parser.add_argument(
        "folders", type=Path, nargs="+", metavar="DIR", help="the studies"
    )
    invocation.flag("out", "the study to add them to", type=Path, required=True, metavar="DIR")
    arguments = invocation.parse()
    with working():
        study = merge(arguments.folders, arguments.out)
    studies.print_study(study, arguments.json, missing_shards=study.records.missing_shards)
