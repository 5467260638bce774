// The hook in node:test and tape. A test file imports a stand-in that declares only the tests of the plan.
const { plan, note, positionOf, noteLoaded, start, end, fail, show } = require("./journal.cjs");

const LINGER_MILLIS = 500;
const [file] = plan.files;
const isFunction = (value) => typeof value === "function";
const declared = new Set();
let groups = [];
let running;

const titleOf = (name) => [...groups, name].join(" > ");
const nameOf = (parts) => (typeof parts[0] === "string" ? parts[0] : parts.find(isFunction)?.name || "<anonymous>");

/** Calls `around` in the place of a test's function, whose number of parameters tells how it ends. */
function withFunction(parts, around) {
  const wrap = (body) => Object.defineProperty(function (...given) { return around(() => body.apply(this, given), ...given); }, "length", { value: body.length });
  return parts.map((part) => (isFunction(part) ? wrap(part) : part));
}

function standIn(real, declare) {
  const wrapped = Object.assign((...parts) => declare(real, parts), real);
  return real.only ? Object.assign(wrapped, { only: (...parts) => declare(real.only, parts) }) : wrapped;
}

function declareTest(real, parts) {
  const title = titleOf(nameOf(parts));
  // One that is declared inside another is a part of it.
  if (running !== undefined) {
    return real(...parts);
  } else if (positionOf(file, title) === Infinity) {
    return Promise.resolve();
  }
  declared.add(title);
  const around = (body, context) => {
    start(globalThis, file, (running = title));
    context.after(() => {
      end(globalThis, file, title);
      running = undefined;
    });
    return body();
  };
  return real(nameOf(parts), ...withFunction(parts.slice(Number(typeof parts[0] === "string")), around));
}

function declareGroup(real, parts) {
  const own = [...groups, nameOf(parts)];
  const around = (body) => {
    const outer = groups;
    groups = own;
    try {
      return body();
    } finally {
      groups = outer;
    }
  };
  return real(...withFunction(parts, around));
}

function makeNodeTest() {
  const real = require("node:test");
  const [test, describe] = [standIn(real.test, declareTest), standIn(real.describe, declareGroup)];
  return Object.assign(test, { test, it: test, describe, suite: describe });
}

async function* nodeReporter(events) {
  const titles = [];
  let open = 0;
  for await (const { type, data } of events) {
    if (data.nesting === 0 && plan.challengeSeconds) {
      open += Number(type === "test:enqueue") - Number(type === "test:pass" || type === "test:fail");
      // A timer that the code leaves running must not hold up the end.
      setTimeout(() => open === 0 && (finish(), process.exit()), LINGER_MILLIS).unref();
    }
    if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
    }
    const paths = titles.slice(0, data.nesting + 1).map((_, last) => titles.slice(0, last + 1).join(" > "));
    const title = paths.find((it) => declared.has(it));
    const error = data.details?.error;
    if (type === "test:pass" && title === paths.at(-1) && !data.skip && !data.todo) {
      note("passed", { file, title });
    } else if (type === "test:fail" && !data.todo && (title || error.failureType !== "subtestsFailed")) {
      fail(file, title ?? "", error.cause ?? error);
    }
  }
  finish();
  yield "";
}

function finish() {
  noteLoaded(globalThis);
  note("done");
}

function follow(test, title) {
  test.on("test", (inner) => follow(inner, title));
  test.on("result", (result) => {
    if (result.ok === false && !result.todo && !result.skip) {
      const compared = "expected" in result ? `\nexpected: ${show(result.expected)}\nactual: ${show(result.actual)}` : "";
      note("failed", { file, title, kind: "check", message: `${result.name}${compared}\n    at ${result.at}` });
    }
  });
}

function tape(real) {
  // No test framework stands between tape's tests and the process.
  process.on("uncaughtExceptionMonitor", (error) => running === undefined || fail(file, running, error));
  process.on("beforeExit", () => running === undefined && finish());
  const wrapped = standIn(real, (declare, parts) => {
    const title = nameOf(parts);
    if (positionOf(file, title) === Infinity || parts.some((part) => part?.skip)) {
      return undefined;
    }
    const test = declare(...parts);
    follow(test, title);
    test.on("prerun", () => start(globalThis, file, (running = title)));
    test.on("end", () => {
      note("passed", { file, title });
      end(globalThis, file, title);
      running = undefined;
    });
    return test;
  });
  return Object.assign(wrapped, { test: wrapped });
}

process.antigen = { tape, nodeReporter };
Object.defineProperty(process.antigen, "nodeTest", { get: makeNodeTest });
