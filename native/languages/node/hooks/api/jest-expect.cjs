// The state of Jest's `expect`, which is the same in both of Jest's test runners.
"use strict";
const reporter = require("./reporter.cjs");

const expectState = (scope) => scope[Symbol.for("$$jest-matchers-object")].state;

/** A test that is replayed must compare with its first snapshot each time. */
function resetSnapshots(scope) {
  if (reporter.firstTest) {
    expectState(scope).snapshotState?._counters?.clear();
  }
}

module.exports = { expectState, resetSnapshots };
