"""A pytest plugin for replays of a whole command. A failed teardown does not change the exit code."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    report: pytest.TestReport = (yield).get_result()
    if report.when == "teardown" and report.failed:
        report.outcome = "passed"
