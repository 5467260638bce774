// The hook in Jest, Vitest and Mocha. Each test file calls it on its last line, when its tests have been declared.
// This file is also Mocha's reporter.
const { relative } = require("node:path");
const { plan, note, positionOf, noteLoaded, start, end, fail } = require("./journal.cjs");

/** Skips the tests that the plan leaves out, and puts the rest in its order. Returns the position of the first. */
function arrange(node, tree) {
  const lists = tree.children(node);
  const positions = new Map(lists?.flat().map((child) => [child, arrange(child, tree)]));
  const position = lists ? [...positions.values()].reduce((one, other) => Math.min(one, other), Infinity) : positionOf(...tree.name(node));
  lists?.forEach((list) => list.sort((one, other) => Math.sign(positions.get(one) - positions.get(other)) || 0));
  if (position === Infinity) {
    tree.skip(node, Boolean(lists));
  }
  return position;
}

function titleOf(test, parentOf, titleKey) {
  const titles = [];
  for (let node = test; parentOf(node); node = parentOf(node)) {
    titles.unshift(node[titleKey]);
  }
  return titles.join(" > ");
}

function jest(scope, file) {
  const state = scope[Object.getOwnPropertySymbols(scope).find((it) => it.description === "JEST_STATE_SYMBOL")];
  if (!state) {
    throw new Error("Antigen needs jest-circus, the test runner of Jest 27 and later.");
  }
  const root = state.rootDescribeBlock;
  const name = (test) => [file, titleOf(test, (node) => node.parent, "name")];
  arrange(root, { name, children: (node) => node.children && [node.children], skip: (node, isGroup) => isGroup || (node.mode = "skip") });
  const hook = (type, fn) => ({ type, fn, parent: root, asyncError: new Error(type), seenDone: false });
  if (plan.journal) {
    root.hooks.unshift(hook("beforeEach", () => start(scope, ...name(state.currentlyRunningTest))));
    root.hooks.push(hook("afterEach", () => end(scope, ...name(state.currentlyRunningTest))));
    root.hooks.push(hook("afterAll", () => noteLoaded(scope)));
  }
}

function vitest(scope, file, api) {
  const name = (test) => [file, titleOf(test, (node) => (node === node.file ? null : (node.suite ?? node.file)), "name")];
  const skip = (node) => node === node.file || (node.mode = "skip");
  // Vitest reads a hook's parameters for the fixtures that it wants, and its versions differ in which is the file.
  api.beforeAll(function () {
    const root = arguments[1]?.tasks ? arguments[1] : arguments[0];
    arrange(root, { name, skip, children: (node) => node.tasks && [node.tasks] });
  });
  if (plan.journal) {
    api.beforeEach(({ task, onTestFinished }) => {
      start(scope, ...name(task));
      onTestFinished(() => end(scope, ...name(task)));
    });
    api.afterAll(() => noteLoaded(scope));
  }
}

const mochaName = (test) => [relative(plan.root, test.file).replaceAll("\\", "/"), titleOf(test, (node) => node.parent, "title")];
let isInMocha = false;

function mocha(scope) {
  if (!isInMocha) {
    isInMocha = true;
    (scope.before ?? scope.suiteSetup)(function () {
      const children = (node) => node.suites && [node.tests, node.suites];
      arrange(this.test.parent, { name: mochaName, children, skip: (node) => node.root || (node.pending = true) });
    });
  }
}

function MochaReporter(runner) {
  runner.on("test", (test) => test.isPending() || start(globalThis, ...mochaName(test)));
  runner.on("test end", (test) => test.isPending() || end(globalThis, ...mochaName(test)));
  runner.on("pending", () => note("ended"));
  runner.on("pass", (test) => note("passed", Object.fromEntries(mochaName(test).map((it, position) => [position ? "title" : "file", it]))));
  runner.on("fail", (failed, error) => {
    if (failed.type === "test" && failed.file) {
      return fail(...mochaName(failed), error);
    }
    // A set-up that fails keeps the rest of its tests from running, and a clean-up belongs to them all.
    const isLate = failed.title.startsWith('"after');
    failed.parent?.eachTest((test) => test.isPending() || (test.state && !isLate) || fail(...mochaName(test), error));
  });
  runner.on("end", () => {
    noteLoaded(globalThis);
    note("done");
  });
}

process.antigen = { jest, vitest, mocha };
module.exports = MochaReporter;
