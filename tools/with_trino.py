"""Run a command beside one Trino cluster, which all of its test processes then share."""

import os
import subprocess
import sys

from support import trino

if __name__ == "__main__":
    # Java's optimising compiler needs minutes before it pays, and `-k` selects few tests.
    with trino.server(trino.BRIEF if "-k" in sys.argv else trino.LASTING) as url:
        # An example of a property test takes a minute here.
        own = {"VAULTFLOW_TEST_EXAMPLES": "1", **os.environ, "VAULTFLOW_TEST_TRINO": url}
        sys.exit(subprocess.run(sys.argv[1:], env=own, check=False).returncode)
