// Mocha, through the methods of its Runner.
"use strict";
const reporter = require("./reporter.cjs");
const { runTree } = require("./tree.cjs");

function adapterFor(runner, { runSuite, runTests }) {
  const wasPending = new Map();
  const bodies = new Map();

  function reset(node) {
    if (!wasPending.has(node)) {
      wasPending.set(node, node.pending);
    } else if (reporter.firstTest) {
      Object.assign(node, { pending: wasPending.get(node), state: undefined, timedOut: false });
    }
  }

  if (reporter.firstTest) {
    // A reporter keeps each failure, and Mocha drops a test's function when its suite has ended.
    ["suite", "suite end", "test", "test end", "pass", "fail", "pending"].forEach((event) => runner.removeAllListeners(event));
    runner.on("hook", reset);
  }
  runner.on("fail", (failed, error) => reporter.fail(error, failed.type === "hook" && (failed.originalTitle ?? failed.title).startsWith('"after')));
  // Naming the suite as the one that failed makes Mocha go on to its clean-up, past the suites in it.
  runner.runTests = (suite, next) => bodies.get(suite)().then(() => next(suite));

  return {
    children: (node) => node.suites && [...node.tests, ...node.suites],
    title: (node) => node.title,
    path: (node) => node.file,
    around(suite, body) {
      [suite, ...suite.tests, ...suite.suites].forEach(reset);
      bodies.set(suite, body);
      return new Promise((ended) => runSuite.call(runner, suite, ended));
    },
    async runTest(test) {
      if (reporter.firstTest) {
        reset(test.removeAllListeners("error"));
        Object.assign(runner, { failures: 0, _abort: false });
        test.retries(0);
      }
      let hasPassed = false;
      const onPass = () => (hasPassed = true);
      runner.suite = test.parent;
      runner.once("pass", onPass);
      await new Promise((ended) => runTests.call(runner, Object.assign(Object.create(test.parent), { tests: [test] }), ended));
      runner.off("pass", onPass);
      return !hasPassed;
    },
  };
}

function patchExports(Mocha) {
  const { prototype } = Mocha.Runner;
  const { runSuite, runTests } = prototype;
  if (reporter.isActive) {
    Mocha.prototype.parallelMode = function () {
      return this;
    };
    prototype.runSuite = function (root, end) {
      runTree("mocha", adapterFor(this, { runSuite, runTests }), root).then(() => end());
    };
  }
}

module.exports = { patchExports };
