// Is loaded into every Node process that the user's command starts. It patches each framework as that loads.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const net = require("node:net");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");

require("./route.cjs");

// Patched code finds a hook with `require("net").antigen(name)`. A global would not do, since Jest gives its tests
// globals of their own.
Object.defineProperty(net, "antigen", { value: (name) => require(`./${name}.cjs`) });

// Each is a file, and the hook that changes its text. Jest has a loader of its own, but reads with `fs` too.
const SOURCES = [
  [/\/jest-circus\/build\/(run|jestAdapterInit)\.js$/, "jest"],
  [/\/jest-jasmine2\/build\/treeProcessor\.js$/, "jest-jasmine"],
  [/\/jest-runner\/build\/index\.js$/, "jest"],
  [/\/playwright\/lib\/(worker\/worker(Main|ProcessEntry)|common\/(config|index))\.js$/, "playwright"],
  [/\/light-my-request\/index\.js$/, "inject"],
];
// Each is a file, and the hook that changes what it exports.
const EXPORTS = [
  [/\/mocha\/lib\/mocha\.c?js$/, "mocha"],
  [/\/postman-runtime\/lib\/runner\/index\.js$/, "newman"],
];

function hookFor(table, file) {
  const name = typeof file === "string" && table.find(([pattern]) => pattern.test(file.replaceAll("\\", "/")))?.[1];
  return name && net.antigen(name);
}

const { readFileSync } = fs;
fs.readFileSync = function (file, ...rest) {
  const content = readFileSync.call(this, file, ...rest);
  const patched = hookFor(SOURCES, file)?.patchSource?.(content.toString());
  return patched === undefined ? content : Buffer.isBuffer(content) ? Buffer.from(patched) : patched;
};

const { load } = Module.prototype;
Module.prototype.load = function (file) {
  load.call(this, file);
  hookFor(EXPORTS, file)?.patchExports?.(this.exports);
};

const entry = (process.argv[1] ?? "").replaceAll("\\", "/");
const registerLoader = () => Module.register?.(pathToFileURL(join(__dirname, "loader.mjs")));
if (process.env.ANTIGEN_WORKER_CONTROL) {
  if (process.env.VITEST) {
    registerLoader();
  } else if (/\/(\.bin\/vitest|vitest\/vitest\.mjs)$/.test(entry)) {
    net.antigen("vitest").limitFiles();
  } else {
    net.antigen("node-test-entry").watch(registerLoader);
  }
}
