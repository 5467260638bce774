// Writes the results of node:test or Mocha in the shape of Jest's --json. Node also loads it first, for the globals.
const { writeFileSync } = require("node:fs");
const { inspect } = require("node:util");

const LINGER_MILLIS = 500;
const results = [];
let loadFailure = "";

const show = (value) => inspect(value, { depth: 6, breakLength: Infinity });
const stackOf = (error) => error?.stack ?? show(error);

function save() {
  const report = { testResults: [{ message: loadFailure, assertionResults: results }] };
  writeFileSync(process.env.ANTIGEN_REPORT, JSON.stringify(report));
}

function compared({ operator = "", actual, expected, message = "", showDiff }) {
  if (message.startsWith("Missing expected")) {
    return [`throws ${typeof expected === "function" ? expected.name : expected ? show(expected) : "an error"}`, "nothing was thrown"];
  }
  if (actual instanceof Error && /throws|rejects/.test(operator)) {
    return [`throws ${typeof expected === "function" ? expected.name : show(expected)}`, `threw ${actual}`];
  }
  return /^(deep)?(strict)?equal$|^==$/i.test(operator) || showDiff ? [show(expected), show(actual)] : null;
}

function fail(fullName, error) {
  const inner = error?.actual instanceof Error ? `\n${stackOf(error.actual)}` : "";
  results.push({ fullName, status: "failed", failureMessages: [stackOf(error) + inner], compared: compared(Object(error)) });
}

async function* nodeReporter(events) {
  const titles = [];
  let open = 0;
  for await (const { type, data } of events) {
    if (data.nesting === 0) {
      open += Number(type === "test:enqueue") - Number(type === "test:pass" || type === "test:fail");
      // A timer that the code leaves running must not hold up the end. Node's own forced exit loses the results.
      setTimeout(() => open === 0 && (save(), process.exit()), LINGER_MILLIS).unref();
    }
    if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
    }
    const fullName = titles.slice(0, data.nesting + 1).join(" ");
    const error = data.details?.error;
    if (type === "test:pass" && data.details.type !== "suite" && !data.skip && !data.todo) {
      results.push({ fullName, status: "passed" });
    } else if (type === "test:fail" && !["subtestsFailed", "cancelledByParent"].includes(error.failureType)) {
      fail(fullName, error.cause ?? error);
    }
  }
  save();
  yield "";
}

function MochaReporter(runner) {
  runner.on("pass", (test) => results.push({ fullName: test.fullTitle(), status: "passed" }));
  runner.on("fail", (test, error) => fail(test.fullTitle(), error));
  runner.on("end", save);
}

if (process.env.ANTIGEN_FRAMEWORK === "mocha") {
  module.exports = MochaReporter;
} else {
  module.exports = nodeReporter;
  const { test, it, describe, before, after, beforeEach, afterEach } = require("node:test");
  Object.assign(globalThis, { test, it, describe, before, after, beforeEach, afterEach });
}
