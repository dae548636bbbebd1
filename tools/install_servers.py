"""Install the database servers that the tests start, unless the machine has them."""

import json
import os
import subprocess
import sys
from shutil import which

from support import mariadb, postgres, trino

# What tells that it is there, its packages on Debian, and its package on conda-forge, if any.
_PROGRAMS = {
    "postgresql": (postgres.programs, ["postgresql"], "postgresql"),
    "pgbouncer": (postgres.pgbouncer, ["pgbouncer"], None),
    "mariadb": (mariadb.program, ["mariadb-server-core", "mariadb-client-core"], "mariadb"),
    "java": (trino.java, ["openjdk-17-jre-headless"], "openjdk=17"),
    "trino": (trino.HOME.is_dir, [], "trino-server=434"),
}


def commands(name: str) -> list[list[str]]:
    _, debian, package = _PROGRAMS[name]
    conda = which("micromamba") or which("mamba") or which("conda")
    is_root, apt = os.geteuid() == 0, debian and which("apt-get")
    # Root runs PostgreSQL as another user, who may not be able to read this folder.
    if conda and package and not (is_root and apt):
        channel = ["--override-channels", "--channel", "conda-forge"]
        if name == "trino" and conda.endswith("mamba"):
            # Naming its file leaves out the Java that it depends on, which not every platform has.
            found = subprocess.check_output([conda, "search", "--json", *channel, package])
            package = json.loads(found)["result"]["pkgs"][0]["url"]
        prefix = str(postgres.ROOT / ".tools" / name)
        return [[conda, "create", "--yes", "--quiet", "--prefix", prefix, *channel, package]]
    if apt and (is_root or which("sudo")):
        run_apt = [*["sudo"] * (not is_root), "env", "DEBIAN_FRONTEND=noninteractive", apt, "-qq"]
        return [[*run_apt, "update"], [*run_apt, "install", "--yes", *debian]]
    return []


def main() -> None:
    for name in sys.argv[1:]:
        is_there = _PROGRAMS[name][0]
        for command in [] if is_there() else commands(name):
            print(f"The tests need {name}:", *command, flush=True)
            subprocess.run(command, check=False)
        if not is_there() and name == "pgbouncer":
            print("pgbouncer could not be installed, so its tests are skipped.")
        elif not is_there():
            sys.exit(f"Install {name} and put it on the PATH, or install micromamba.")


if __name__ == "__main__":
    main()
