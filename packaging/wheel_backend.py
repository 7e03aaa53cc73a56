"""The build backend (PEP 517). A wheel is the tree of `make install`, plus python/vramtrace.

It has no Python extension, so one wheel serves every Python, and setuptools would add nothing.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import platform
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import notices

# A manylinux tag lets a wheel count on these.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|pthread|rt|gcc_s)\.so\.\d|ld-linux.*")
# pip on x86-64 knows older tags, but on no other machine.
OLDEST_GLIBC_MINOR = 17
SOURCES = [
    *("Makefile", "pyproject.toml", "analyzer", "guard", "include", "interpose", "simulator"),
    *("probe", "packaging", "python", "docs", "README.md"),
]
ENTRY_POINTS = "[pytest11]\nvramtrace.pytest_plugin = vramtrace.pytest_plugin\n"


def _version() -> str:
    source = Path("analyzer/cli/main.c").read_text()
    return str(re.findall(r'#define VERSION "(.*)"', source)[0])


def _metadata(classifiers: str = "") -> str:
    return (
        f"Metadata-Version: 2.1\nName: vramtrace\nVersion: {_version()}\n"
        "Summary: Says who holds a CUDA program's GPU memory, and why it ran out\n"
        f"Requires-Python: >=3.9\nClassifier: Typing :: Typed\n{classifiers}"
        'Provides-Extra: notebook\nRequires-Dist: ipykernel>=6; extra == "notebook"\n'
    )


def _files_under(folder: Path) -> list[Path]:
    paths = sorted(folder.rglob("*"))
    return [path for path in paths if path.is_file() and "__pycache__" not in path.parts]


def _build_tree(sysroot: str) -> Path:
    jobs = f"--jobs={len(os.sched_getaffinity(0))}"
    make = ["make", "--silent", jobs, "wheel-tree", f"SYSROOT={sysroot}"]
    try:
        subprocess.run(make, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"vramtrace: {error}\ndocs/install.md lists the packages that a build needs.")
    return Path(os.environ.get("BUILD", "build"), "wheel", "tree")


def _platform_tag(files: list[Path]) -> str:
    """The oldest glibc that has every symbol which the binaries ask for, if that is all."""
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    listing = subprocess.check_output(
        ["readelf", "--wide", "--dynamic", "--version-info", *binaries],
        env={**os.environ, "LC_ALL": "C"},
        text=True,
    )
    needed = set(re.findall(r"Shared library: \[(.*)\]", listing))
    needed -= {path.name for path in binaries}
    if foreign := sorted(name for name in needed if not SYSTEM_LIBRARY.fullmatch(name)):
        print(f"vramtrace: this wheel is for this system only: it needs {', '.join(foreign)}")
        return f"linux_{platform.machine()}"
    minors = [int(minor) for minor in re.findall(r"Name: GLIBC_2\.(\d+)", listing)]
    if "GLIBC_ABI_DT_RELR" in listing:
        minors.append(36)
    return f"manylinux_2_{max(OLDEST_GLIBC_MINOR, *minors)}_{platform.machine()}"


def _write_wheel(path: Path, contents: dict[str, bytes], record: str) -> None:
    rows = []
    for name, data in contents.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.append(f"{name},sha256={digest},{len(data)}\n")
    contents = contents | {record: "".join([*rows, f"{record},,\n"]).encode()}
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in contents.items():
            entry = zipfile.ZipInfo(name)
            is_command = Path(name).parent.name in ("scripts", "bin")
            entry.external_attr = (0o100755 if is_command else 0o100644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    tree = _build_tree((config_settings or {}).get("sysroot", ""))
    name = f"vramtrace-{_version()}"
    files = _files_under(tree)
    tag = f"py3-none-{_platform_tag(files)}"
    licences = notices.collect()
    if not licences:
        print("vramtrace: found no notices of the libraries, so do not pass this wheel on")

    contents = {
        str(path.relative_to("python")): path.read_bytes()
        for path in _files_under(Path("python/vramtrace"))
    }
    for path in files:
        is_command = path.parent == tree / "bin"
        place = f"scripts/{path.name}" if is_command else f"data/{path.relative_to(tree)}"
        contents[f"{name}.data/{place}"] = path.read_bytes()
    texts = {
        "METADATA": _metadata("" if licences else "Classifier: Private :: Do Not Upload\n"),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: vramtrace\nRoot-Is-Purelib: false\nTag: {tag}\n",
        "entry_points.txt": ENTRY_POINTS,
    }
    info = f"{name}.dist-info"
    contents |= {f"{info}/licenses/{file}": data for file, data in (licences or {}).items()}
    contents |= {f"{info}/{file}": text.encode() for file, text in texts.items()}
    wheel = Path(wheel_directory, f"{name}-{tag}.whl")
    _write_wheel(wheel, contents, f"{info}/RECORD")
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    name = f"vramtrace-{_version()}"
    path = Path(sdist_directory, f"{name}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for source in map(Path, SOURCES):
            for file in _files_under(source) or [source]:
                archive.add(file, f"{name}/{file}")
        metadata = _metadata().encode()
        entry = tarfile.TarInfo(f"{name}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return path.name
