"""Run a command in the project's own environment, which is set up first. It needs only Python.

python run.py hardphase --help
python run.py test
python run.py benchmarks clique
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(SCRIPTS / "python")

#: Each command's dependency group, and what it stands for.
COMMANDS = {
    "hardphase": (None, [PYTHON, "-P", "-m", "hardphase"]),
    "python": (None, [PYTHON]),
    "test": ("dev", [PYTHON, "-m", "pytest", "-n", "logical", "--dist", "worksteal"]),
    "ruff": ("dev", [PYTHON, "-m", "ruff"]),
    "mypy": ("dev", [PYTHON, "-m", "mypy"]),
    "lint-imports": ("dev", [str(SCRIPTS / "lint-imports")]),
    "manual": ("dev", [PYTHON, "-m", "sphinx", "--quiet", "docs", "site"]),
    "benchmarks": ("peers", [PYTHON, "-m", "benchmarks"]),
}


def install(group: str | None) -> None:
    """Install the locked versions, unless this very lock file has been installed already."""
    lock = ROOT / "requirements.lock"
    state = bytes(ROOT) + lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    stamp = ENVIRONMENT / f"installed-{group or 'base'}-{hashlib.sha256(state).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Setting up .venv; this happens once.", file=sys.stderr)
    quiet = {"check": True, "cwd": ROOT, "stdout": sys.stderr}
    if not any(SCRIPTS.glob("uv*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "uv"], **quiet)
    command = [PYTHON, "-m", "uv", "pip", "install", "--quiet", "--python", PYTHON]
    # Unlike pip, uv would leave the libraries' bytecode for the first command to wait for.
    command += ["--compile-bytecode", "--constraints", lock.name, "--editable", "."]
    command += ["--group", group] * bool(group)
    subprocess.run(command, **quiet)
    stamp.touch()


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("hardphase needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(f"usage: python run.py {{{','.join(COMMANDS)}}} ...")
    group, command = COMMANDS[sys.argv[1]]
    try:
        install(group)
    except subprocess.CalledProcessError as error:
        return error.returncode
    if group is not None:
        os.chdir(ROOT)
    if os.name != "nt":
        os.execv(command[0], [*command, *sys.argv[2:]])
    return subprocess.run([*command, *sys.argv[2:]]).returncode


if __name__ == "__main__":
    sys.exit(main())
