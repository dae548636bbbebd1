"""Writing an action's files."""

import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from vaultflow.core.model.base import VaultflowError


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Each file is whole, old or new, and none is replaced until all have been written out."""
    drafts: dict[Path, Path] = {}
    try:
        for named, content in contents.items():
            path = named.resolve()
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = drafts[path] = path.with_name(f".{uuid.uuid4().hex}.tmp")
            draft.write_bytes(content)
            if path.exists():
                shutil.copymode(path, draft)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as failure:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
        problem = f"{named} cannot be written: {failure.strerror}"
        raise VaultflowError(problem, "Check its permissions and the free space.") from None
