"""Where things are, in the tree and in the build."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
PROGRAMS = ROOT / "tests" / "programs"

BUILD = ROOT / os.environ.get("VRAMTRACE_BUILD", "build")
VRAMTRACE = BUILD / "bin" / "vramtrace"
TRACER = BUILD / "lib" / "vramtrace" / "libvramtrace.so"
SIMULATOR = BUILD / "lib" / "vramtrace" / "simulator"


def built_program(name: str) -> Path:
    """The binary of tests/programs/NAME.c."""
    path = BUILD / "tests" / "programs" / name
    assert path.exists(), f"{path} is missing; run `make test-programs`"
    return path


def marked_line(source: Path, marker: str) -> int:
    """The number of the one line that ends in `# mark: MARKER` or `/* mark: MARKER */`."""
    pattern = re.compile(rf"(#|//|/\*) mark: {re.escape(marker)}( \*/)?$")
    lines = source.read_text().splitlines()
    found = [number for number, line in enumerate(lines, 1) if pattern.search(line)]
    assert len(found) == 1, f"{source} has the mark {marker!r} {len(found)} times"
    return found[0]
