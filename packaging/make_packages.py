"""Builds Python wheels and npm packages around antigen binaries."""

import argparse
import base64
import gzip
import hashlib
import io
import json
import re
import struct
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# On PyPI and on npm, "antigen" is somebody else's package.
NAME = "antigen-cli"
SUMMARY = "Writes API tests and unit tests, and proves them with faults and mutants"
LICENSE = "Apache-2.0"
PLATFORMS = ["linux-x86_64", "linux-aarch64", "macos-aarch64", "macos-x86_64", "windows-x86_64"]
# The earliest time that a zip can hold. With a fixed time, the same binary gives the same checksum.
TIME, TIMESTAMP = (1980, 1, 1, 0, 0, 0), 315532800
LC_VERSION_MIN_MACOSX, LC_BUILD_VERSION = 0x24, 0x32


@dataclass(frozen=True)
class Binary:
    os: str
    arch: str
    path: Path

    @property
    def name(self) -> str:
        return "antigen.exe" if self.os == "windows" else "antigen"

    @property
    def node_os(self) -> str:
        return {"macos": "darwin", "windows": "win32"}.get(self.os, self.os)

    @property
    def node_cpu(self) -> str:
        return {"x86_64": "x64", "aarch64": "arm64"}[self.arch]

    @property
    def npm_name(self) -> str:
        return f"{NAME}-{self.node_os}-{self.node_cpu}"


@dataclass(frozen=True)
class Entry:
    name: str
    content: bytes
    mode: int = 0o644


def parse_binary(argument: str) -> Binary:
    platform, _, file = argument.partition("=")
    if platform not in PLATFORMS:
        raise argparse.ArgumentTypeError(f"There is no platform '{platform}'. Name one of: {', '.join(PLATFORMS)}.")
    if not Path(file).is_file():
        raise argparse.ArgumentTypeError(f"'{file}' is not a file. Give the binary after '{platform}='.")
    os, _, arch = platform.partition("-")
    return Binary(os, arch, Path(file))


def read_version() -> str:
    section = (ROOT / "Cargo.toml").read_text(encoding="utf-8").partition("[workspace.package]")[2]
    found = re.search(r'^version\s*=\s*"(.+?)"', section.partition("\n[")[0], re.MULTILINE)
    if not found:
        raise SystemExit("error: Cargo.toml has no version under [workspace.package]. Add one.")
    return found[1]


def oldest_macos(path: Path) -> str:
    """The linker chooses it, so it is read from the Mach-O header."""
    content, offset = path.read_bytes(), 32
    commands = struct.unpack_from("<I", content, 16)[0] if content.startswith(b"\xcf\xfa\xed\xfe") else 0
    for _ in range(commands):
        kind, size, first, second = struct.unpack_from("<4I", content, offset)
        if kind in (LC_VERSION_MIN_MACOSX, LC_BUILD_VERSION):
            major, minor = divmod((second if kind == LC_BUILD_VERSION else first) >> 8, 256)
            # From macOS 11 on, pip knows only whole versions.
            return f"10_{minor}" if major == 10 else f"{major + (minor > 0)}_0"
        offset += size
    raise SystemExit(f"error: {path} is no binary for macOS. Give one that was built for it.")


def wheel_platforms(binary: Binary) -> list[str]:
    if binary.os == "linux":
        # scripts/release.sh links against this glibc.
        return [f"manylinux2014_{binary.arch}", f"manylinux_2_17_{binary.arch}"]
    if binary.os == "macos":
        return [f"macosx_{oldest_macos(binary.path)}_{binary.arch.replace('aarch64', 'arm64')}"]
    return ["win_amd64"]


def record_line(entry: Entry) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(entry.content).digest()).decode().rstrip("=")
    return f"{entry.name},sha256={digest},{len(entry.content)}\n"


def write_wheel(binary: Binary, cargo_version: str, folder: Path) -> None:
    version = re.sub(r"-(a|b|rc)[a-z]*\.?", r"\1", cargo_version)
    stem, platforms = f"{NAME.replace('-', '_')}-{version}", wheel_platforms(binary)
    info = f"{stem}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {version}\nSummary: {SUMMARY}\nLicense: {LICENSE}\n"
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    entries = [
        Entry(f"{stem}.data/scripts/{binary.name}", binary.path.read_bytes(), 0o755),
        Entry(f"{info}/METADATA", metadata.encode()),
        Entry(f"{info}/WHEEL", f"Wheel-Version: 1.0\nGenerator: antigen\nRoot-Is-Purelib: false\n{tags}".encode()),
        Entry(f"{info}/LICENSE", (ROOT / "LICENSE").read_bytes()),
    ]
    record = "".join(map(record_line, entries)) + f"{info}/RECORD,,\n"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-{'.'.join(platforms)}.whl", "w") as wheel:
        for entry in [*entries, Entry(f"{info}/RECORD", record.encode())]:
            member = zipfile.ZipInfo(entry.name, TIME)
            # The mode counts only in an entry that is marked as a plain file from Unix.
            member.create_system, member.external_attr = 3, (0o100000 | entry.mode) << 16
            wheel.writestr(member, entry.content, zipfile.ZIP_DEFLATED)


def write_tarball(name: str, version: str, fields: dict[str, object], program: Entry, folder: Path) -> None:
    manifest = {"name": name, "version": version, "description": SUMMARY, "license": LICENSE, **fields}
    entries = [
        Entry("package.json", (json.dumps(manifest, indent=2) + "\n").encode()),
        Entry("LICENSE", (ROOT / "LICENSE").read_bytes()),
        program,
    ]
    with (
        gzip.GzipFile(folder / f"{name}-{version}.tgz", "wb", compresslevel=6, mtime=TIMESTAMP) as packed,
        tarfile.open(fileobj=packed, mode="w") as tarball,
    ):
        for entry in entries:
            member = tarfile.TarInfo(f"package/{entry.name}")
            member.size, member.mode, member.mtime = len(entry.content), entry.mode, TIMESTAMP
            tarball.addfile(member, io.BytesIO(entry.content))


def write_npm_binary(binary: Binary, version: str, folder: Path) -> None:
    # Yarn would else leave the binary inside a zip, where it cannot run.
    fields: dict[str, object] = {"os": [binary.node_os], "cpu": [binary.node_cpu], "preferUnplugged": True}
    write_tarball(binary.npm_name, version, fields, Entry(binary.name, binary.path.read_bytes(), 0o755), folder)


def write_npm_main(binaries: list[Binary], version: str, release_url: str, folder: Path) -> None:
    """It depends on no name in a registry, which anybody could take. With no URL, users name the binary's file."""
    names = [binary.npm_name for binary in binaries]
    fields: dict[str, object] = {"bin": {"antigen": "antigen.cjs"}, "engines": {"node": ">=18"}}
    if release_url:
        fields["optionalDependencies"] = {name: f"{release_url.rstrip('/')}/{name}-{version}.tgz" for name in names}
    program = Entry("antigen.cjs", (ROOT / "packaging" / "antigen.cjs").read_bytes(), 0o755)
    write_tarball(NAME, version, fields, program, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--release-url", default="", metavar="URL", help="where the packages will be served from")
    parser.add_argument("binaries", type=parse_binary, nargs="+", metavar="PLATFORM=FILE")
    arguments = parser.parse_args()
    version = read_version()
    arguments.into.mkdir(parents=True, exist_ok=True)
    for binary in arguments.binaries:
        write_wheel(binary, version, arguments.into)
        write_npm_binary(binary, version, arguments.into)
    write_npm_main(arguments.binaries, version, arguments.release_url, arguments.into)


if __name__ == "__main__":
    main()
