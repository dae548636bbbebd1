"""`vaultflow verify`."""

from vaultflow.cli.actions import print_json
from vaultflow.cli.errors import FAILED
from vaultflow.cli.options import Options
from vaultflow.cli.runs import RunOpener, requests_but_drafts, requests_for
from vaultflow.core.actions.runner import run_action
from vaultflow.core.audit.verify import Verification
from vaultflow.core.audit.verify import verify as audit


def verify(*targets: str, options: Options | None = None) -> int:
    """Audit the warehouse against its models. Exits with 1 if it finds a fault.

    Args:
        targets: Model files and group names. Default: the whole project.
    """
    options = options or Options()
    # Without groups nothing tells a draft from a broken model, which an audit must not pass.
    chosen = requests_but_drafts if options.open_project().group_names() else requests_for
    screen, requests = options.screen(), chosen(options, targets)
    opener, total = RunOpener.of(options), Verification(audited=[], absent=[], faults=[])
    for request in requests:
        with screen.working("Auditing"), opener.open(request) as run:
            result = run_action(run, audit)
        total.audited.extend(result.audited)
        total.absent.extend(result.absent)
        total.faults.extend(result.faults)
    print_json(screen, total.concluded())
    for fault in total.faults:
        screen.say(f"{fault}\n")
    screen.say(total.summary, "red" if total.faults else "green")
    return FAILED if total.faults else 0
