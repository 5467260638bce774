// Gives a test file the stand-in for node:test. It is loaded into every process, so it loads little itself.
"use strict";
const { readFileSync, statSync } = require("node:fs");
const Module = require("node:module");

const MAX_TEST_FILE_BYTES = 1 << 20;
// The stand-in runs the tests under names of its own.
const FILTERS = /--test-(name-pattern|skip-pattern|only)/;

/** The stand-in runs a file's tests after the file has loaded. A statement that waits for a test must not run before it. */
function mustRunAsWritten(source) {
  const afterAwaitedTest = source.split(/^await (?:test|it|describe|suite)\b/m).slice(1).join("test");
  const statement = /^(?!(await )?(test|it|describe|suite)\b|(const|let|function|async|class|type|interface|for)\b)\w/m;
  return statement.test(afterAwaitedTest) || /\brun\(\{\s*files/.test(source);
}

function watch(registerLoader) {
  const [, entry] = process.argv;
  const size = entry && statSync(entry, { throwIfNoEntry: false });
  const source = size?.isFile() && size.size < MAX_TEST_FILE_BYTES ? readFileSync(entry, "utf8") : "";
  const isTestFile = (process.env.NODE_TEST_CONTEXT || source.includes("node:test")) && !process.execArgv.includes("--test");
  if (!isTestFile || !source) {
    return;
  }
  if (!require("./reporter.cjs").wantsFile("node:test", entry)) {
    process.exit(0);
  }
  if (!mustRunAsWritten(source) && !FILTERS.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`)) {
    const { _load: load } = Module;
    const standIn = require.resolve("./node-test.cjs");
    Module._load = (request, parent, ...rest) => load(request === "node:test" && parent?.filename !== standIn ? standIn : request, parent, ...rest);
    if (/\bimport\b/.test(source)) {
      registerLoader();
    }
  }
}

module.exports = { watch };
