"""Putting a site into a folder that may hold an earlier one, and files of the user's own."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from vaultflow.core.actions.files import write_files
from vaultflow.core.model.base import VaultflowError

# By path in the folder: the SHA-256 of each file that an export has written.
MANIFEST = ".vaultflow-site.json"


def write_site(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replaces or removes only the files that are as an export has written them."""
    earlier = _manifest(folder)
    digests = {name: _digest(content) for name, content in files.items()}
    for name in sorted(files):
        # One with the new content may be from an export that was killed before its manifest.
        if os.path.lexists(folder / name) and not _is_among(
            folder / name, earlier.get(name), digests[name]
        ):
            why = "has been edited" if name in earlier else "is not from an earlier export"
            problem = f"{folder / name} {why}, and would be replaced"
            raise VaultflowError(problem, "Move or delete it, or name another folder.")
    write_files({folder / name: content for name, content in files.items()})
    for name in earlier.keys() - files.keys():
        file = folder / name
        if file.resolve().is_relative_to(folder.resolve()) and _is_among(file, earlier[name]):
            file.unlink()
    manifest = json.dumps(digests, indent=0, sort_keys=True)
    write_files({folder / MANIFEST: manifest.encode()})


def _is_among(file: Path, *digests: str | None) -> bool:
    return file.is_file() and _digest(file.read_bytes()) in digests


def _manifest(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, TypeError):
        problem = f"{folder / MANIFEST} cannot be read, so the site's files are not known"
        raise VaultflowError(problem, "Remove the old site, or name another folder.") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
