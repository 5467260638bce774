// Playwright Test, through the method of its worker that runs one test.
"use strict";
const reporter = require("./reporter.cjs");
const { runTree } = require("./tree.cjs");

const RUN_TEST = "async _runTest(test, retry, nextTest) {";
const WRAPPER = 'async _runTest(...call) { return require("net").antigen("playwright").runTest(this, ...call); }';
const [handled, hasEnded] = [new WeakSet(), new WeakSet()];

function patchSource(source) {
  // A worker gets a whole file only if its tests are not run in parallel.
  const patched = source.replace(RUN_TEST, `${WRAPPER} ${RUN_TEST.replace("_runTest", "_runTestItself")}`);
  return reporter.isActive ? patched.replaceAll(/fullyParallel(:| =) takeFirst\(/g, "$&false, ") : undefined;
}

const rootOf = (node) => (node.parent ? rootOf(node.parent) : node);
const errorOf = ({ message, value, stack }) => ({ message: (message ?? value).replace(/^Error: /, ""), stack });

function adapterFor(worker, retry) {
  const { dispatchEvent, _runEachHooksForSuites: runEachHooks } = Object.getPrototypeOf(worker);
  let ending;
  let isCleaningUp;
  worker.dispatchEvent = (name, payload) => {
    ending = name === "testEnd" ? payload : ending;
    return reporter.selection[0] === "ids" || dispatchEvent.call(worker, name, payload);
  };
  worker._runEachHooksForSuites = (suites, type, testInfo, ...rest) => {
    if (type === "afterEach") {
      isCleaningUp = testInfo.errors.length === 0 && testInfo.expectedStatus === "passed";
      if (testInfo._isFailure() && testInfo.errors.length > 0) {
        reporter.fail(errorOf(testInfo.errors[0]));
      }
    }
    return runEachHooks.call(worker, suites, type, testInfo, ...rest);
  };
  return {
    children: (node) => node._entries,
    title: (node) => node.title,
    // Playwright runs a group's hooks with its first and its last test.
    around: (_, body) => body(),
    async runTest(test, next) {
      if (reporter.firstTest) {
        Object.assign(worker, { _isStopped: false, _didRunFullCleanup: false, _skipRemainingTestsInSuite: undefined });
      } else if (worker._isStopped) {
        // A worker ends at a failure, and the next one gets the remaining tests.
        return true;
      }
      isCleaningUp = false;
      await worker._runTestItself(test, retry, next);
      if (![ending.expectedStatus, "skipped"].includes(ending.status)) {
        reporter.fail(errorOf(ending.errors[0] ?? { message: `It was expected to be ${ending.expectedStatus}.` }), isCleaningUp);
      }
      return ending.status === "skipped";
    },
  };
}

async function runTest(worker, test, retry, next) {
  const root = rootOf(test);
  if (!handled.has(root)) {
    handled.add(root);
    const adapter = adapterFor(worker, retry);
    const runAndNote = (own, ...rest) => (reporter.firstTest || hasEnded.add(own), adapter.runTest(own, ...rest));
    await runTree("playwright", { ...adapter, runTest: runAndNote }, root, test._requireFile);
  }
  // Playwright's own process waits for the end of each test.
  if (!hasEnded.has(test)) {
    test.expectedStatus = "skipped";
    await worker._runTestItself(test, retry, next);
  }
}

module.exports = { patchSource, runTest };
