"""Run a command beside one Trino cluster, which all of its test processes then share."""

import os
import subprocess
import sys

from support import trino

if __name__ == "__main__":
    with trino.server() as url:
        # An example of a property test takes a minute here.
        own = {"VAULTFLOW_TEST_EXAMPLES": "1", **os.environ, "VAULTFLOW_TEST_TRINO": url}
        sys.exit(subprocess.run(sys.argv[1:], env=own, check=False).returncode)
