// What every framework's hook shares: Antigen's plan, its journal, and Istanbul's counters.
const { appendFileSync, existsSync, readFileSync, realpathSync } = require("node:fs");
const Module = require("node:module");
const { join, relative, sep } = require("node:path");
const { inspect } = require("node:util");

const plan = JSON.parse(readFileSync(process.env.ANTIGEN_PLAN, "utf8"));
const { stringify } = JSON;
const keyOf = ([file, title]) => `${file}\n${title}`;
const positions = plan.only && new Map(plan.only.map((test, position) => [keyOf(test), position]));
const excepted = new Set(plan.except.map(keyOf));

// A library that finds the project from its own place, as module-alias does, would load the original and not the copy.
const project = realpathSync(plan.project);
const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (...given) {
  const file = resolveFilename.apply(this, given);
  if (!file.startsWith(project + sep) || file.startsWith(plan.root + sep)) {
    return file;
  }
  const inner = relative(project, file);
  return inner.split(sep).includes("node_modules") || !existsSync(join(plan.root, inner)) ? file : join(plan.root, inner);
};

function note(event, fields) {
  if (plan.journal) {
    appendFileSync(plan.journal, `${stringify({ event, ...fields })}\n`);
  }
}

/** Where a test stands in the plan's order. Infinity for one that is not to run. */
function positionOf(file, title) {
  const key = keyOf([file, title]);
  return excepted.has(key) ? Infinity : positions ? (positions.get(key) ?? Infinity) : 0;
}

/** What has run since the last call, by file. */
function takeCoverageItems(scope) {
  const items = {};
  for (const [file, { s, f, b }] of Object.entries(scope.__antigen__ ?? {})) {
    const names = (items[file] = ["loaded"]);
    for (const [prefix, counters] of [["s", s], ["f", f], ...Object.entries(b).map(([id, arms]) => [`b${id}.`, arms])]) {
      for (const id of Object.keys(counters).filter((key) => counters[key] > 0)) {
        names.push(prefix + id);
        counters[id] = 0;
      }
    }
  }
  return items;
}

function noteLoaded(scope) {
  note("loaded", { coverage_items: takeCoverageItems(scope) });
}

function start(scope, file, title) {
  noteLoaded(scope);
  note("started", { file, title });
}

function end(scope, file, title) {
  note("reached", { file, title, coverage_items: takeCoverageItems(scope) });
  note("ended");
}

const show = (value) => inspect(value, { depth: 6, breakLength: Infinity });

/** What was expected and what came, where the error has them as values. */
function compared({ operator = "", actual, expected, message = "", showDiff }) {
  const thrown = typeof expected === "function" ? expected.name : expected ? show(expected) : "an error";
  if (message.startsWith("Missing expected")) {
    return [`throws ${thrown}`, "nothing was thrown"];
  }
  if (actual instanceof Error && /throws|rejects/.test(operator)) {
    return [`throws ${thrown}`, `threw ${actual}`];
  }
  return /^(deep)?(strict)?equal$|^==$/i.test(operator) || showDiff ? [show(expected), show(actual)] : null;
}

/** Antigen reads the kind of the failure from the error's text. */
function fail(file, title, error) {
  const stack = error?.stack ?? show(error);
  const own = stack.includes(error?.message ?? "") ? stack : `${error.message}\n${stack}`;
  const message = error?.actual instanceof Error ? `${own}\n${error.actual.stack}` : own;
  note("failed", { file, title, kind: "unclear", message, compared: compared(Object(error)) });
}

module.exports = { plan, note, positionOf, noteLoaded, start, end, fail, show };
