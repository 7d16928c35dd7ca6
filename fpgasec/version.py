"""The release number, and what tells two builds with one number apart."""

import functools
from pathlib import Path

VERSION = "0.2.0"


@functools.cache
def code_id() -> str:
    """The release number with a hash of the package's Python files, whichever line ends they have."""
    import hashlib

    package, digest = Path(__file__).parent, hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("[!.]*.py")):
        digest.update(f"{name}\0{(package / name).read_text(encoding='utf-8')}\0".encode())
    return f"{VERSION}+{digest.hexdigest()[:16]}"
