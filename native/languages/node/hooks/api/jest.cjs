// Jest 27 and later, through three functions of jest-circus.
"use strict";
const { expectState, resetSnapshots } = require("./jest-expect.cjs");
const reporter = require("./reporter.cjs");
const { runTree } = require("./tree.cjs");

const HOOK = 'require("net").antigen("jest")';
const NAMES = "_runTestsForDescribeBlock, _runTest, _callCircusHook";

function patchSource(source) {
  if (!reporter.isActive) {
    return undefined;
  }
  const circus = source.replaceAll(/^const (_runTestsForDescribeBlock|_runTest|_callCircusHook) = /gm, "let $1 = ");
  // Each of the three `const`s became `let`, which is two letters shorter. Any other length means an unknown version.
  return circus.length === source.length - 6
    ? circus.replace(/^const _callCircusTest = /m, `[${NAMES}] = ${HOOK}.patchCircus(globalThis, ${NAMES}); $&`)
    : source.replace(/^ {2}async runTests\(tests, [\w, ]*options\) \{/m, `$& tests = ${HOOK}.chooseFiles(tests, options);`);
}

function chooseFiles(files, options) {
  options.serial = true;
  delete process.env.ANTIGEN_WORKER_CONTROL;
  return files.filter(({ path }) => reporter.wantsFile("jest", path));
}

/** Jest keeps what was thrown together with an error that has the stack of the test. */
const thrown = (error) => (Array.isArray(error) ? (error[0] ?? error[1]) : error);
const testsIn = (node) => (node.children ? (node.mode === "skip" ? [] : node.children.flatMap(testsIn)) : [node]);

function patchCircus(scope, runBlock, runTest, callHook) {
  const state = () => scope[Object.getOwnPropertySymbols(scope).find((it) => it.description === "JEST_STATE_SYMBOL")];
  const ofCleanUp = new Set();

  const adapterFor = (context) => ({
    children: (node) => node.children,
    title: (node) => node.name,
    // Jest runs a group's hooks around its children. Stand-ins for them run `body`, and receive the set-up's errors.
    async around(block, body) {
      const { children } = block;
      async function inPlaceOfRun() {
        if (block.children !== children) {
          block.children = children;
          await (this.errors.length > 0 ? reporter.fail(thrown(this.errors[0])) : body());
        }
      }
      block.children = testsIn(block).map((test) => Object.assign(Object.create(test), { errors: [], concurrent: false, inPlaceOfRun }));
      await runBlock(block, ...context);
      block.children = children;
    },
    async runTest(test) {
      Object.assign(test, { errors: [], status: null });
      ofCleanUp.clear();
      resetSnapshots(scope);
      await runTest(test, false);
      test.errors.forEach((error) => reporter.fail(thrown(error), ofCleanUp.has(error)));
      return test.status !== "done";
    },
  });

  async function callWatchedHook(call) {
    if (!call.hook.type.startsWith("after")) {
      return callHook(call);
    }
    call.test?.errors.forEach((error) => reporter.fail(thrown(error), ofCleanUp.has(error)));
    const errors = call.test?.errors ?? state().unhandledErrors;
    const before = errors.length;
    await callHook(call);
    for (const error of errors.slice(before)) {
      ofCleanUp.add(error);
      reporter.fail(thrown(error), true);
    }
  }

  return [
    (root, ...context) => runTree("jest", adapterFor(context), root, expectState(scope).testPath),
    (standIn) => standIn.inPlaceOfRun(),
    callWatchedHook,
  ];
}

module.exports = { patchSource, chooseFiles, patchCircus };
