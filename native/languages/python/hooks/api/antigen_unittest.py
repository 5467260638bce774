"""unittest, which Django's `manage.py test` uses too. It runs the tests that Antigen asks for, and reports each."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from traceback import walk_tb
from typing import Any
from unittest.suite import TestSuite

from antigen_reporter import FIRST_TEST, Reporter, name_in_project
from antigen_traffic import Traffic

CLEAN_UP_FUNCTIONS = {"tearDown", "asyncTearDown", "doCleanups", "_post_teardown", "tearDownClass", "tearDownModule"}


def tests_in(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from tests_in(test) if isinstance(test, TestSuite) else [test]


def class_of(test: Any) -> str:
    return f"{type(test).__module__}.{type(test).__qualname__}"


def method_of(test: Any) -> str:
    return str(test.id().rpartition(f"{class_of(test)}.")[2])


def id_of(test: Any) -> str:
    return f"unittest/{class_of(test)}/{method_of(test)}"


def source_of(test: Any) -> tuple[str, int]:
    with suppress(AttributeError):
        code = inspect.unwrap(getattr(test, test._testMethodName)).__code__
        return code.co_filename, code.co_firstlineno
    return "", 0


class Run:
    """The class and the module of the last test stay set up, as they do between two tests of a suite."""

    def __init__(self, reporter: Reporter, result: Any) -> None:
        self.reporter, self.result = reporter, result
        self.file = ""
        self.is_leaving = False
        # Whether the set-up of the present class has made calls or has failed, and so must run again.
        self.is_spent = False
        result._testRunEntered, result.failfast = True, result.failfast and not FIRST_TEST
        for name, note in [("addError", self.failed), ("addFailure", self.failed), ("addSubTest", self.failed)]:
            self.watch(name, note)
        self.watch("addSkip", lambda *_: reporter.skip() if reporter.results else None)
        self.watch("addExpectedFailure", lambda *_: reporter.skip())
        self.watch("addUnexpectedSuccess", lambda *_: reporter.fail("It was expected to fail."))

    def watch(self, name: str, note: Any) -> None:
        real = getattr(self.result, name)

        def watched(*arguments: Any) -> None:
            note(*arguments)
            real(*arguments)

        setattr(self.result, name, watched)

    def failed(self, *arguments: Any) -> None:
        if arguments[-1]:
            error = arguments[-1][1]
            functions = {frame.f_code.co_name for frame, _ in walk_tb(error.__traceback__)}
            self.reporter.fail(error, self.file, self.is_leaving or bool(functions & CLEAN_UP_FUNCTIONS))

    def leave_class(self, next_test: Any) -> None:
        suite: Any = TestSuite()
        previous = self.result._previousTestClass
        self.is_leaving = True
        suite._tearDownPreviousClass(next_test, self.result)
        if type(next_test) is not previous:
            # A class with no hooks stands for the one that was left, so that its module stays set up.
            stays = previous and type(next_test).__module__ == previous.__module__
            if not stays:
                suite._handleModuleTearDown(self.result)
                self.result._moduleSetUpFailed = False
            self.result._previousTestClass = type("Left", (), {"__module__": previous.__module__}) if stays else None
        self.is_leaving = False

    def enter_class(self, test: Any) -> bool:
        suite: Any = TestSuite()
        calls_before, is_new = Traffic.calls, type(test) is not self.result._previousTestClass
        if is_new:
            type(test)._classSetupFailed = False
            suite._handleModuleFixture(test, self.result)
            suite._handleClassSetUp(test, self.result)
            self.result._previousTestClass = type(test)
        is_ready = not type(test)._classSetupFailed and not self.result._moduleSetUpFailed
        if is_new:
            self.is_spent = Traffic.calls > calls_before or not is_ready
        return is_ready

    def run(self, tests: list[Any], is_last: bool) -> None:
        for test, before, after in zip(tests, [None, *tests], [*tests[1:], None], strict=False):
            self.file, line = source_of(test)
            if type(test) is not type(before):
                self.reporter.start(f"unittest/{class_of(test)}", class_of(test))
            if self.enter_class(test) and not self.result.shouldStop:
                location = f"{name_in_project(self.file)}:{line}" if self.file else ""
                self.reporter.start(id_of(test), class_of(test), method_of(test), location)
                # A test keeps its attributes, and each run must begin without them.
                (copy(test) if FIRST_TEST else test)(self.result)
                self.reporter.finish()
            if type(test) is not type(after):
                if after or is_last or self.is_spent:
                    self.leave_class(after)
                self.reporter.finish()


def run_as_asked(reporter: Reporter, suite: Any, result: Any) -> None:
    run, by_id = Run(reporter, result), {id_of(test): test for test in tests_in(suite)}
    if not FIRST_TEST:
        reporter.connect([])
        run.run([test for test in tests_in(suite) if reporter.matches(test.id())], is_last=True)
        reporter.disconnect()
    elif FIRST_TEST in by_id:
        for ids in reporter.replays(sorted({f"unittest/{class_of(test)}" for test in by_id.values()})):
            tests = [by_id[it] for it in ids if it in by_id]
            reporter.announce(["preparing"])
            run.leave_class(tests[0])
            reporter.announce(["ready"])
            run.run(tests, is_last=False)
        run.leave_class(None)


def patch(module: Any) -> None:
    real_run = module.TextTestRunner.run

    def run(runner: Any, suite: Any) -> Any:
        reporter = Reporter.take()
        return real_run(runner, (lambda result: run_as_asked(reporter, [suite], result)) if reporter else suite)

    module.TextTestRunner.run = run
