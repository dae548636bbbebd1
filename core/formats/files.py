"""Reading a project's file, whatever its format."""

from pathlib import Path

from vaultflow.core.model.base import Location, VaultflowError, choices

MAX_FILE_BYTES = 64 * 2**20


def read_bytes(path: Path, what: str, at: Location | None = None) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            problem = f"{what} {path} is larger than {MAX_FILE_BYTES // 2**20} MB"
            raise VaultflowError(problem, "Split it into several files.", at)
        return path.read_bytes()
    except FileNotFoundError:
        near = [other.name for other in path.parent.glob(f"*{path.suffix}")]
        remedy = choices(path.name, near, "files in that folder") if near else "Correct the path."
        raise VaultflowError(f"{what} {path} does not exist", remedy, at) from None
    except OSError as failure:
        problem = f"{what} {path} cannot be read: {failure.strerror}"
        raise VaultflowError(problem, "Check the path and its permissions.", at) from None
