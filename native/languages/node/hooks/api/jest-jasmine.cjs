// Jest 26 and earlier, whose test runner is jest-jasmine2.
"use strict";
const { expectState, resetSnapshots } = require("./jest-expect.cjs");
const reporter = require("./reporter.cjs");
const { runTree } = require("./tree.cjs");

const START = "const treeHandler = getNodeHandler(tree, false);";

const patchSource = (source) => (reporter.isActive ? source.replace(START, `return require("net").antigen("jest-jasmine").run(globalThis, options); $&`) : source);
const errorOf = ({ error, message, stack }) => (error?.message ? error : { message, stack });

function run(scope, { nodeStart, nodeComplete, queueRunnerFactory, runnableIds, tree }) {
  const parents = new Map();
  const isFocused = (node) => Boolean(node) && (runnableIds.includes(node.id) || isFocused(parents.get(node)));
  const isEnabled = (node) => node.children?.some(isEnabled) ?? (!node.disabled && !node.markedPending && isFocused(node));
  const noteParents = (node) => node.children?.forEach((child) => (parents.set(child, node), noteParents(child)));
  noteParents(tree);

  const adapter = {
    children: (node) => node.children,
    title: (node) => node.description,
    async around(suite, body) {
      let [hasFailed, isCleaningUp] = [false, false];
      const onException = (error) => ((hasFailed = true), reporter.fail(error, isCleaningUp));
      const runHooks = (queueableFns) => queueRunnerFactory({ onException, queueableFns, userContext: suite.sharedUserContext() });
      if (isEnabled(suite)) {
        nodeStart(suite);
        await runHooks(suite.beforeAllFns);
        await (hasFailed || body());
        isCleaningUp = true;
        await runHooks(suite.afterAllFns);
        nodeComplete(suite);
      }
    },
    async runTest(spec) {
      // Jasmine finds a test's hooks only the first time that it is asked.
      const { befores, afters } = (spec.ownHooks ??= spec.beforeAndAfterFns());
      const failures = (spec.result.failedExpectations = []);
      let ofCleanUp = [];
      const step = (action) => ({ fn: (done) => (action(), done()) });
      const endOfBody = step(() => failures.forEach((failure) => reporter.fail(errorOf(failure))));
      spec.beforeAndAfterFns = () => ({ befores, afters: [endOfBody, ...afters, step(() => (ofCleanUp = [...failures]))] });
      resetSnapshots(scope);
      await new Promise((ended) => spec.execute(ended, isFocused(spec)));
      // `expect.assertions` fails after the clean-up.
      failures.forEach((failure) => reporter.fail(errorOf(failure), ofCleanUp.includes(failure)));
      return !["passed", "failed"].includes(spec.result.status);
    },
  };
  return runTree("jest", adapter, tree, expectState(scope).testPath);
}

module.exports = { patchSource, run };
