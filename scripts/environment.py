"""Makes a virtual environment and installs into it, with nothing but Python. Shared by `install` and `test`."""

import os
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


def program(environment, name):
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


def install_into(environment, *requirements):
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit(f"guardhook needs Python 3.10 or later, and {sys.executable} is {sys.version.split()[0]}.")
    python = program(environment, "python")
    if not python.exists():  # never made, or the interpreter that it linked to is gone
        for link in python.parent.glob("python*"):
            link.unlink()
        venv.create(environment, symlinks=os.name != "nt")
    if subprocess.run([*_pip(python), "install", "--quiet", "--disable-pip-version-check", *requirements]).returncode:
        sys.exit(f"pip could not install into {environment}. Its own message is above.")


def _pip(python):
    """Debian and Ubuntu ship Python without the module that puts pip into a new environment."""
    if _succeeds(python, "-m", "pip", "--version") or _succeeds(python, "-m", "ensurepip"):
        return [python, "-m", "pip"]
    if find_spec("pip") and _succeeds(sys.executable, "-m", "pip", "--python", python, "--version"):
        return [sys.executable, "-m", "pip", "--python", python]
    sys.exit("This Python has neither pip nor ensurepip. On Debian or Ubuntu, run: sudo apt install python3-venv")


def _succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0
