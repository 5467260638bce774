// For replays of a whole command: a failed `after` hook does not change the exit code.
// It covers node:test, Jest, Mocha and Vitest.
"use strict";

const { AsyncResource } = require("node:async_hooks");
const Module = require("node:module");

/** Runners go by a function's length to decide whether it takes a callback, so the result has the same. */
function ignoringFailures(hook, takesCallback) {
  async function awaiting(...args) {
    try {
      await hook.apply(this, args);
    } catch {
      // A failed clean-up is no catch.
    }
  }
  function callingBack(...args) {
    const done = args.pop();
    try {
      hook.call(this, ...args, () => done());
    } catch {
      done();
    }
  }
  // Vitest reads the names of a hook's fixtures from its source.
  const properties = { length: { value: hook.length }, toString: { value: () => hook.toString() } };
  return Object.defineProperties(takesCallback ? callingBack : awaiting, properties);
}

// node:test runs each hook as an AsyncResource.
const { runInAsyncScope } = AsyncResource.prototype;
AsyncResource.prototype.runInAsyncScope = function (run, self, ...args) {
  const isCleanUp = this.hookType?.startsWith?.("after") && run === this.fn;
  const takesCallback = typeof args.at(-1) === "function";
  return runInAsyncScope.call(this, isCleanUp ? ignoringFailures(run, takesCallback) : run, self, ...args);
};

function patchMocha(Hook) {
  const { run } = Hook.prototype;
  Hook.prototype.run = function (done) {
    const { _afterAll = [], _afterEach = [] } = this.parent ?? {};
    return run.call(this, [..._afterAll, ..._afterEach].includes(this) ? () => done() : done);
  };
}

function patchJest({ default: Environment }) {
  Environment.prototype.handleTestEvent ??= ({ name, hook }) => {
    if (name === "hook_start" && hook.type.startsWith("after")) {
      hook.fn = ignoringFailures(hook.fn, hook.fn.length > 0);
    }
  };
}

const PATCHES = [
  [/[\\/]mocha[\\/]lib[\\/]hook\.c?js$/, patchMocha],
  [/[\\/]jest-environment-(node|jsdom)[\\/]build[\\/]index\.js$/, patchJest],
];
const { load } = Module.prototype;
Module.prototype.load = function (file) {
  load.call(this, file);
  PATCHES.find(([pattern]) => pattern.test(file))?.[1](this.exports);
};

// Vitest's modules cannot be patched. Its workers keep the hooks of each suite in a WeakMap.
if (process.env.VITEST) {
  const { set } = WeakMap.prototype;
  // oxlint-disable-next-line no-extend-native
  WeakMap.prototype.set = function (key, value) {
    const isSuite = Object.getOwnPropertyDescriptor(key, "type")?.value === "suite";
    for (const hooks of isSuite ? [value?.afterAll, value?.afterEach].filter(Array.isArray) : []) {
      hooks.push = (...added) => Array.prototype.push.apply(hooks, added.map((it) => ignoringFailures(it, false)));
    }
    return set.call(this, key, value);
  };
}
