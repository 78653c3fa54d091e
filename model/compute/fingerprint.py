"""A name for the method that changes whenever its numbers can have changed.

A version number would not do: an upgrade by `git pull` or of one library leaves it as it was.
"""

import hashlib
from importlib.metadata import version
from pathlib import Path

_NUMERICAL_LIBRARIES = ("gpytorch", "numpy", "pandas", "scipy", "torch")


def fingerprint_of(folder: Path) -> str:
    """A digest of the folder's source and data files, and of the libraries' releases."""
    digest = hashlib.sha256()
    for library in _NUMERICAL_LIBRARIES:
        # Builds of one release for CPUs and GPUs, such as 2.13.0+cpu, may share a cluster.
        digest.update(f"{library} {version(library).partition('+')[0]}\n".encode())
    for path in sorted(folder.rglob("[!.]*"), key=Path.as_posix):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.relative_to(folder).as_posix().encode())
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


# Taken on import, so that it describes the code that is loaded even if the files change later.
FINGERPRINT = fingerprint_of(Path(__file__).parents[1])
