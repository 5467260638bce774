"""Packs the binary that ANTIGEN_PREBUILT names, and installs it outside the checkout as users do."""

import os
import platform
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from subprocess import PIPE, STDOUT

from make_packages import ROOT, Binary, read_version, wheel_platforms, write_npm_main

SPEC = ROOT / "gradle-plugin/src/test/fixtures/library/api-spec.yaml"
HOST = f"{sys.platform.replace('darwin', 'macos')}-{platform.machine().replace('arm64', 'aarch64')}"
VERSION = read_version()


class PackagesTest(unittest.TestCase):
    top: Path
    release: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.top = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.top)
        cls.release = cls.top / "release"
        script, binary = ROOT / "packaging/make_packages.py", os.environ["ANTIGEN_PREBUILT"]
        # The second stands for the platforms that must not be installed here.
        binaries = [f"{HOST}={binary}", f"windows-x86_64={SPEC}"]
        options = ["--into", str(cls.release), "--release-url", cls.release.as_uri()]
        subprocess.run([sys.executable, str(script), *options, *binaries], check=True)
        (cls.top / "bin").mkdir()
        for name in ["node", "npm", "npx", "sh"]:
            if program := shutil.which(name):
                (cls.top / "bin" / name).symlink_to(program)

    def setUp(self) -> None:
        self.project = Path(tempfile.mkdtemp(prefix="my project", dir=self.top))
        # No JDK and no registry is within reach.
        self.environment = {"PATH": str(self.top / "bin"), "HOME": str(self.project), "npm_config_offline": "true"}
        self.environment["npm_config_update_notifier"] = "false"

    def run_program(self, *command: object, code: int = 0) -> str:
        words = list(map(str, command))
        done = subprocess.run(words, cwd=self.project, env=self.environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def assert_works(self, *antigen: object) -> None:
        self.assertEqual(self.run_program(*antigen, "--version"), f"antigen {VERSION}\n")
        shutil.copy(SPEC, self.project / "my spec.yaml")
        self.assertIn("GET /books/{bookId}", self.run_program(*antigen, "plan", "--spec", "my spec.yaml"))
        self.assertIn("absent.yaml", self.run_program(*antigen, "plan", "--spec", "absent.yaml", code=2))

    def test_pip_picks_and_installs_this_platforms_wheel(self) -> None:
        self.run_program(sys.executable, "-m", "venv", "venv")
        python = self.project / "venv/bin/python"
        self.run_program(python, "-m", "pip", "install", "--no-index", "--find-links", self.release, "antigen-cli")

        self.assert_works(self.project / "venv/bin/antigen")

    @unittest.skipUnless(shutil.which("npm"), "npm is not on the PATH")
    def test_npm_installs_this_platforms_binary_and_passes_on_signals(self) -> None:
        (self.project / "package.json").write_text("{}")
        self.run_program("npm", "install", "--save-dev", self.release / f"antigen-cli-{VERSION}.tgz")

        self.assert_works("npx", "--no", "--", "antigen")
        [binary_package] = self.project.glob("node_modules/antigen-cli-*")
        self.assert_is_interrupted(self.project / "node_modules/.bin/antigen")

        shutil.rmtree(binary_package)
        advice = self.run_program("npx", "--no", "--", "antigen", code=3)
        self.assertIn(f"Download {binary_package.name}-{VERSION}.tgz", advice)

    @unittest.skipUnless(shutil.which("npm"), "npm is not on the PATH")
    def test_npx_runs_the_two_files_of_a_release_that_has_no_address(self) -> None:
        binary = Binary(HOST.partition("-")[0], HOST.partition("-")[2], Path())
        write_npm_main([binary], VERSION, "", self.project)
        files = [self.project / f"antigen-cli-{VERSION}.tgz", self.release / f"{binary.npm_name}-{VERSION}.tgz"]

        output = self.run_program("npx", "--yes", *(f"--package={file}" for file in files), "antigen", "--version")

        self.assertEqual(output, f"antigen {VERSION}\n")

    def assert_is_interrupted(self, antigen: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as silent:
            silent.settimeout(30)
            command = [str(antigen), "plan", "--spec", f"http://127.0.0.1:{silent.getsockname()[1]}/spec.yaml"]
            plan = subprocess.Popen(command, cwd=self.project, env=self.environment, stdout=PIPE, stderr=STDOUT)
            with plan, silent.accept()[0]:
                plan.send_signal(signal.SIGTERM)
                output, _ = plan.communicate(timeout=30)
        self.assertEqual(plan.returncode, 130)
        self.assertIn(b"INTERRUPTED", output)

    def test_a_wheel_for_macos_names_the_oldest_version_that_runs_its_binary(self) -> None:
        header = struct.pack("<8I", 0xFEEDFACF, 0, 0, 2, 2, 0, 0, 0) + struct.pack("<6I", 0x1B, 24, 0, 0, 0, 0)
        for arch, command, expected in [
            ("aarch64", (0x32, 24, 1, 0x0D0000), "macosx_13_0_arm64"),
            ("x86_64", (0x24, 16, 0x0A0C00, 0x0E0000), "macosx_10_12_x86_64"),
        ]:
            (self.project / "antigen").write_bytes(header + struct.pack("<4I", *command))
            self.assertEqual(wheel_platforms(Binary("macos", arch, self.project / "antigen")), [expected])


if __name__ == "__main__":
    unittest.main()
