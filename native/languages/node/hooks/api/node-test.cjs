// Stands in for node:test. It gathers what a file declares, and has the real module run each test that Antigen asks for.
"use strict";
const { AsyncLocalStorage, AsyncResource, createHook } = require("node:async_hooks");
const { realpathSync } = require("node:fs");
const real = require("node:test");
const { pathToFileURL } = require("node:url");
const { promisify } = require("node:util");
const reporter = require("./reporter.cjs");
const { runTree } = require("./tree.cjs");

const newGroup = (parent, name, options) => ({ parent, name, options, children: [], before: [], after: [], beforeEach: [], afterEach: [] });
const root = newGroup(undefined, "", {});
const declaring = new AsyncLocalStorage();
const declarations = [];
let isRunning = false;

function parse(parts, mode) {
  const fn = parts.find((it) => typeof it === "function");
  const options = { ...parts.find((it) => typeof it === "object"), ...(mode && { [mode]: true }) };
  return { fn, options, name: typeof parts[0] === "string" ? parts[0] : fn?.name || "<anonymous>" };
}

function declareTest(parent, { name, options, fn }) {
  parent.children.push({ parent, name, options, fn });
}

function declareGroup(parent, { name, options, fn }) {
  const group = newGroup(parent, name, options);
  if (!options.skip) {
    parent.children.push(group);
    declarations.push(declaring.run(group, () => fn?.({ name, signal: new AbortController().signal })));
  }
}

/** What is declared while a test runs is a part of that test. */
function standIn(native, declare) {
  const inMode = (mode) => (...parts) => (isRunning ? (native[mode] ?? native)(...parts) : Promise.resolve(declare(declaring.getStore() ?? root, parse(parts, mode))));
  return Object.assign(inMode(), { skip: inMode("skip"), todo: inMode("todo"), only: inMode("only") });
}

const hook = (type) => (...parts) => (isRunning ? real[type](...parts) : (declaring.getStore() ?? root)[type].push(parts));
const lineage = (node) => (node ? [...lineage(node.parent), node] : []);
const causeOf = (error) => (error?.code === "ERR_TEST_FAILURE" && typeof error.cause === "object" ? causeOf(error.cause) : error);
const firstError = (test) => (test.error?.failureType === "subtestsFailed" ? test.subtests.map(firstError).find(Boolean) : test.error);

// node:test runs each hook as an AsyncResource, which shows where a test's clean-up begins.
let seen = { cleanUps: [] };
const { runInAsyncScope } = AsyncResource.prototype;
AsyncResource.prototype.runInAsyncScope = function (...call) {
  if (this.hookType?.startsWith?.("after")) {
    const error = seen.test && !seen.test.isTodo && firstError(seen.test);
    if (error && seen.cleanUps.every((it) => !it.error)) {
      reporter.fail(causeOf(error));
    }
    seen.cleanUps.push(this);
  }
  return runInAsyncScope.apply(this, call);
};

async function callHooks(hooks, context, isCleanUp) {
  try {
    for (const [fn] of hooks) {
      await (fn.length > 1 ? promisify(fn) : fn).call(context, context);
    }
    return true;
  } catch (error) {
    reporter.fail(error, isCleanUp);
    return false;
  }
}

const adapterFor = (context) => ({
  children: (node) => node.children,
  title: (node) => node.name,
  async around(group, body) {
    if (await callHooks(group.before, context, false)) {
      await body();
    }
    await callHooks(group.after, context, true);
  },
  async runTest({ parent, name, options, fn }) {
    const groups = lineage(parent);
    seen = { cleanUps: [] };
    await context.test(name, (holder) => {
      groups.flatMap((group) => group.beforeEach).forEach((parts) => holder.beforeEach(...parts));
      groups.toReversed().flatMap((group) => group.afterEach).forEach((parts) => holder.afterEach(...parts));
      return watchNextTest(() => holder.test(name, Object.assign({}, ...groups.map((it) => it.options), options, { concurrency: 1 }), fn));
    });
    const { test, cleanUps } = seen;
    const error = causeOf(firstError(test));
    if (error && !test.isTodo) {
      reporter.fail(error, cleanUps.some((it) => it.error && causeOf(it.error) === error));
    }
    return test.skipped || test.isTodo;
  },
});

/** The real module gives no way to read a test's result, other than from the AsyncResource that it makes for it. */
function watchNextTest(declare) {
  const watcher = createHook({ init: (id, type, trigger, resource) => (seen.test ??= type === "Test" ? resource : undefined) }).enable();
  try {
    return declare();
  } finally {
    watcher.disable();
  }
}

async function runWhenLoaded() {
  const path = realpathSync(process.argv[1]);
  if (!reporter.firstTest) {
    // A file may start a server or make calls as it loads, so it waits for its turn now.
    reporter.connect();
  }
  await new Promise((resolve) => setImmediate(resolve));
  // A module may await something between two declarations.
  if (!process.mainModule) {
    await import(pathToFileURL(path));
  }
  while (declarations.length > 0) {
    await declarations.shift();
  }
  isRunning = true;
  await real.test(reporter.fileName(path), { timeout: Infinity }, (context) => runTree("node:test", adapterFor(context), root, path));
}

const [test, describe] = [standIn(real.test, declareTest), standIn(real.describe, declareGroup)];
module.exports = test;
// `import` finds the names of a CommonJS module in its text.
module.exports.test = module.exports.it = test;
module.exports.describe = module.exports.suite = describe;
module.exports.before = hook("before");
module.exports.after = hook("after");
module.exports.beforeEach = hook("beforeEach");
module.exports.afterEach = hook("afterEach");
module.exports.mock = real.mock;
module.exports.run = real.run;
module.exports.snapshot = real.snapshot;
module.exports.assert = real.assert;

runWhenLoaded();
