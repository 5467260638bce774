// Runs the tests of a file as Antigen asks, for any framework that has groups with a set-up and a clean-up.
//
// A framework's adapter has:
//   children(node)       the nodes in a group, or undefined for a test
//   title(node)
//   around(group, body)  runs the group's set-up, then `body` if that has passed, then its clean-up
//   runTest(test, next)  runs one test with its own hooks, and resolves to whether it was skipped
// It reports each failure with `reporter.fail`.
"use strict";
const { readFileSync } = require("node:fs");
const reporter = require("./reporter.cjs");

/** Each test in the order of a run, with the groups that it is in. An id has indexes, since a title may be random. */
function testsOf(adapter, group, groups, titles) {
  const counts = new Map();
  return adapter.children(group.native).flatMap((native) => {
    const path = group.path ?? adapter.path(native);
    const parentId = group.path ? group.id : reporter.fileId(group.id, path);
    counts.set(parentId, (counts.get(parentId) ?? 0) + 1);
    const node = { native, path, id: `${parentId}/${counts.get(parentId)}`, file: reporter.fileName(path) };
    const own = [...titles, String(adapter.title(native))];
    return adapter.children(native)
      ? testsOf(adapter, node, [...groups, node], own)
      : [{ ...node, groups, titles: own, title: own.join(" > ") }];
  });
}

/** Finds each test's line by its titles. Few frameworks keep the line themselves. */
function addLines(tests) {
  const sources = new Map();
  for (const test of tests) {
    if (!sources.has(test.path)) {
      sources.set(test.path, readFileSync(test.path, "utf8").split("\n"));
    }
    const holds = (line, title) => ['"', "'", "`"].some((quote) => line.includes(quote + title + quote));
    const find = (from, title) => Math.max(from, sources.get(test.path).findIndex((it, index) => index >= from && holds(it, title)));
    test.line = test.titles.reduce(find, 0) + 1;
  }
}

/** The groups whose set-up has run and whose clean-up has not, the outermost first. */
class OpenGroups {
  constructor(adapter) {
    this.adapter = adapter;
    this.all = [];
  }

  /** How many of the open groups contain the test. */
  sharedWith(test) {
    return this.all.filter(({ group }, index) => test?.groups[index] === group).length;
  }

  /** Resolves to whether all of the test's set-ups have passed. */
  async enter(test) {
    while (this.all.length < test.groups.length && this.all.at(-1)?.isReady !== false) {
      const open = { group: test.groups[this.all.length], isReady: false };
      const callsBefore = reporter.calls;
      reporter.start(open.group);
      await new Promise((entered, failed) => {
        const body = () => new Promise((leave) => entered(Object.assign(open, { isReady: true, leave })));
        open.ended = this.adapter.around(open.group.native, body).then(entered, failed);
      });
      open.hasCalled = reporter.calls > callsBefore;
      this.all.push(open);
    }
    return this.all.at(-1).isReady;
  }

  async leaveTo(depth, afterEach = () => {}) {
    while (this.all.length > depth) {
      const { leave, ended } = this.all.pop();
      leave?.();
      await ended;
      afterEach();
    }
  }

  /** A set-up that makes calls must run again, to get the next fault. All others stay, so the application starts once. */
  get reusable() {
    const first = this.all.findIndex(({ hasCalled, isReady }) => hasCalled || !isReady);
    return first < 0 ? this.all.length : first;
  }
}

async function runOnce(adapter, tests, open, isReplay) {
  if (isReplay) {
    if (open.sharedWith(tests[0]) < open.all.length) {
      reporter.announce(["preparing"]);
      await open.leaveTo(open.sharedWith(tests[0]));
    }
    reporter.announce(["ready"]);
  }
  open.all.forEach(({ group }) => reporter.start(group));
  for (const [index, test] of tests.entries()) {
    await open.leaveTo(open.sharedWith(test), reporter.finish);
    if (await open.enter(test)) {
      reporter.start(test);
      reporter.finish(await adapter.runTest(test.native, tests[index + 1]?.native));
    }
  }
  await open.leaveTo(isReplay ? open.reusable : 0, reporter.finish);
  open.all.forEach(() => reporter.finish());
}

/** With no `path`, the root has the tests of several files, and the adapter's `path(node)` tells which. */
async function runTree(framework, adapter, native, path) {
  const root = path ? { native, path, id: reporter.fileId(framework, path), file: reporter.fileName(path) } : { native, id: framework };
  const tests = testsOf(adapter, root, [root], []);
  if (!reporter.firstTest) {
    addLines(tests);
  } else if (!tests.some((test) => test.id === reporter.firstTest)) {
    return;
  }
  reporter.connect([...new Set(tests.map((test) => reporter.fileId(framework, test.path)))]);
  const open = new OpenGroups(adapter);
  while (["ids", "matching"].includes(reporter.selection[0])) {
    await runOnce(adapter, reporter.chosen(tests), open, reporter.selection[0] === "ids");
    reporter.done();
  }
  await open.leaveTo(0);
  reporter.disconnect();
}

module.exports = { runTree };
