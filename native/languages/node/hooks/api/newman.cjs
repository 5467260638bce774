// Postman collections, through the runtime that newman uses. Each request is a test.
"use strict";
const reporter = require("./reporter.cjs");

const copyOf = (variables) => JSON.parse(JSON.stringify(variables ?? []));

/** Each request of each iteration. */
function testsOf({ state: { items }, options }) {
  const root = (node) => (node.parent() ? root(node.parent()) : node);
  const titles = (node) => (node.parent() ? [...titles(node.parent()), node.name] : []);
  const file = (items[0] && root(items[0]).name) || "collection";
  const group = { id: `newman/${encodeURIComponent(file)}`, file };
  const testOf = (item, index, iteration) => {
    const title = titles(item).join(" > ") + (options.iterationCount > 1 ? ` [${iteration + 1}]` : "");
    return { id: `${group.id}/${iteration + 1}.${index + 1}`, file, title, item, iteration };
  };
  const tests = Array.from({ length: options.iterationCount }, (_, iteration) => items.map((item, index) => testOf(item, index, iteration)));
  return { group, tests: tests.flat() };
}

/** The callbacks of a run, with Antigen's before them. */
function reporting(callbacks, findTest) {
  let isInTest = false;
  const end = () => isInTest && (reporter.finish(), (isInTest = false));
  const failOn = (error) => error && reporter.fail(error);
  const own = {
    beforeItem: (_, cursor, item) => (end(), reporter.start(findTest(item, cursor.iteration)), (isInTest = true)),
    item: (error) => (failOn(error), end()),
    request: failOn,
    script: failOn,
    assertion: (_, assertions) => assertions.forEach((it) => failOn(it.error)),
    done: end,
  };
  const both = ([name, first]) => [name, (...event) => (first(...event), callbacks[name]?.(...event))];
  return { ...callbacks, ...Object.fromEntries(Object.entries(own).map(both)) };
}

function patchExports({ Run }) {
  const { start } = Run.prototype;

  /** A new run, which has none of the variables that earlier ones have set. */
  function replay({ state, options }, tests) {
    const [environment, globals, collectionVariables] = [state.environment, state.globals, state.collectionVariables].map(copyOf);
    const data = [state.data[Math.min(tests[0].iteration, state.data.length - 1)]];
    const requester = { ...options.requester, cookieJar: options.requester?.cookieJar?.cloneSync?.() };
    const own = { ...state, environment, globals, collectionVariables, data, items: tests.map((test) => test.item) };
    const findTest = (item) => tests.find((test) => test.item === item);
    return new Promise((done) => start.call(new Run(own, { ...options, requester, iterationCount: 1, delay: undefined }), reporting({ done }, findTest)));
  }

  async function serve(run, { group, tests }) {
    reporter.connect([group.id]);
    while (reporter.selection[0] === "ids") {
      const chosen = reporter.chosen(tests);
      reporter.announce(["ready"]);
      reporter.start(group);
      for (const iteration of new Set(chosen.map((test) => test.iteration))) {
        await replay(run, chosen.filter((test) => test.iteration === iteration));
      }
      reporter.finish();
      reporter.done();
    }
    process.exit(0);
  }

  Run.prototype.start = function (callbacks) {
    const { group, tests } = testsOf(this);
    if (reporter.firstTest) {
      return tests.some((test) => test.id === reporter.firstTest) ? serve(this, { group, tests }) : process.exit(0);
    }
    reporter.connect();
    const chosen = new Set(reporter.chosen(tests).map((test) => test.item));
    this.state.items = this.state.items.filter((item) => chosen.has(item));
    reporter.start(group);
    const done = (...event) => (reporter.finish(), reporter.done(), reporter.disconnect(), callbacks.done?.(...event));
    const findTest = (item, iteration) => tests.find((test) => test.item === item && test.iteration === iteration);
    return start.call(this, reporting({ ...callbacks, done }, findTest));
  };
}

module.exports = reporter.isActive ? { patchExports } : {};
