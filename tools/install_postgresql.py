"""Install the PostgreSQL server that the tests start, unless the machine has one."""

import os
import subprocess
import sys
from shutil import which

from support.postgres import ROOT, programs


def commands() -> list[list[str]]:
    conda = which("micromamba") or which("mamba") or which("conda")
    is_root, apt = os.geteuid() == 0, which("apt-get")
    # Root runs the server as another user, who may not be able to read this folder.
    if conda and not (is_root and apt):
        prefix = str(ROOT / ".tools" / "postgresql")
        channel = ["--override-channels", "--channel", "conda-forge"]
        return [[conda, "create", "--yes", "--quiet", "--prefix", prefix, *channel, "postgresql"]]
    if apt and (is_root or which("sudo")):
        run_apt = [*["sudo"] * (not is_root), "env", "DEBIAN_FRONTEND=noninteractive", apt, "-qq"]
        return [[*run_apt, "update"], [*run_apt, "install", "--yes", "postgresql"]]
    return []


def main() -> None:
    for command in [] if programs() else commands():
        print("The tests need PostgreSQL:", *command, flush=True)
        subprocess.run(command, check=False)
    if not programs():
        sys.exit("Install PostgreSQL's server and put initdb on the PATH, or install micromamba.")


if __name__ == "__main__":
    main()
