// Vitest 1 and later, through the functions of its runner.
"use strict";
const { join } = require("node:path");
const reporter = require("./reporter.cjs");
const { runTree } = require("./tree.cjs");

/** In Vitest's own process, before it reads its arguments. */
function limitFiles() {
  for (const limit of ["MAX_WORKERS", "MAX_FORKS", "MIN_FORKS", "MAX_THREADS", "MIN_THREADS"]) {
    process.env[`VITEST_${limit}`] = "1";
  }
  const [framework, file] = reporter.firstTest?.split("/") ?? [];
  if (framework === "vitest") {
    process.argv.splice(process.argv[2] === "run" ? 3 : 2, 0, join(process.env.ANTIGEN_PROJECT_ROOT, decodeURIComponent(file)));
  }
}

const withDescendants = (task) => [task, ...(task.tasks ?? []).flatMap(withDescendants)];

function patch(native) {
  const bodies = new Map();
  const modes = new Map();
  /** Whether the test that is running had failed before its clean-up. Undefined until that begins. */
  let hadFailed;

  function reset(task) {
    if (reporter.firstTest) {
      Object.assign(task, { mode: modes.get(task), result: undefined, retry: 0, repeats: 0 });
    }
  }

  const adapterFor = (runner) => ({
    children: (task) => task.tasks,
    title: (task) => task.name,
    async around(suite, body) {
      let hasBegun = false;
      withDescendants(suite).forEach(reset);
      bodies.set(suite, () => ((hasBegun = true), body()));
      await native.runSuite(suite, runner);
      suite.result?.errors?.forEach((error) => reporter.fail(error, hasBegun));
    },
    async runTest(test) {
      reset(test);
      hadFailed = undefined;
      await native.runTest(test, runner);
      if (test.result?.state === "fail") {
        reporter.fail(test.result.errors?.[0], hadFailed === false && !test.fails);
      }
      return test.result?.state !== "pass";
    },
  });

  return {
    startTests(specs, runner) {
      const wanted = specs.filter((spec) => reporter.wantsFile("vitest", spec.filepath ?? spec));
      if (!reporter.firstTest) {
        // A file may start a server or make calls as it loads, so it waits for its turn now.
        reporter.connect();
      }
      return native.startTests(wanted, runner);
    },
    async runSuite(file, runner) {
      withDescendants(file).forEach((task) => modes.set(task, task.mode));
      runner.runSuite = (suite) => bodies.get(suite)();
      await runTree("vitest", adapterFor(runner), file, file.filepath);
      if (!file.result) {
        file.result = { state: "skip" };
      }
      native.updateTask(...(native.updateTask.length > 2 ? ["suite-finished"] : []), file, runner);
    },
    callSuiteHook(suite, task, name, ...rest) {
      if (name === "afterEach" && suite === (task.suite ?? task.file)) {
        hadFailed = task.result.state === "fail";
        if (hadFailed && !task.retry && !task.fails) {
          reporter.fail(task.result.errors?.[0]);
        }
      } else if (name === "afterAll" && suite.result.errors) {
        reporter.announce(["failing"]);
      }
      return native.callSuiteHook(suite, task, name, ...rest);
    },
    // A replay blocks its thread between runs, and a message to Vitest's own process would time out meanwhile.
    updateTask: (...update) => reporter.firstTest || native.updateTask(...update),
  };
}

module.exports = { limitFiles, patch };
