"""The notices of the libraries in a wheel, taken from the very packages that were linked."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

# Each library, its Debian package, and the licence under which it is used.
BUNDLED = [
    ("elfutils", "libdw-dev", "LGPL-3.0-or-later"),
    ("libiberty", "libiberty-dev", "LGPL-2.1-or-later"),
    ("yajl", "libyajl-dev", "ISC"),
    ("zstd", "libzstd-dev", "BSD-3-Clause"),
    ("zlib", "zlib1g-dev", "Zlib"),
    ("xxHash", "libxxhash-dev", "BSD-2-Clause"),
    ("liblzma", "liblzma-dev", "public domain or 0BSD"),
    ("bzip2", "libbz2-dev", "bzip2-1.0.6"),
]
# Debian's notices only refer to these.
FULL_TEXTS = ["LGPL-3", "GPL-3", "LGPL-2.1", "GPL-2"]


def _source_of(package: str) -> str:
    query = ["dpkg-query", "--show", "--showformat=${source:Package}=${source:Version}\n", package]
    return subprocess.check_output(query, text=True).splitlines()[0]


def collect() -> dict[str, bytes] | None:
    """The files by name, or None on a system that does not keep them where Debian does."""
    paths = {
        f"{name}.txt": Path("/usr/share/doc", package, "copyright") for name, package, _ in BUNDLED
    }
    paths |= {f"{name}.txt": Path("/usr/share/common-licenses", name) for name in FULL_TEXTS}
    if not shutil.which("dpkg-query") or not all(path.exists() for path in paths.values()):
        return None
    rows = [
        f"    {name:<11}{licence:<23}source: {_source_of(package)}"
        for name, package, licence in BUNDLED
    ]
    notice = Path(__file__).with_name("NOTICE").read_text().replace("@LIBRARIES@", "\n".join(rows))
    return {"NOTICE": notice.encode()} | {name: path.read_bytes() for name, path in paths.items()}
