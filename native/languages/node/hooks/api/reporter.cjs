// Tells Antigen, as it happens, which test runs and how it ends.
"use strict";
const { basename, relative } = require("node:path");
const { inspect, stripVTControlCharacters } = require("node:util");
const { Channel } = require("./channel.cjs");
const traffic = require("./route.cjs");

const { ANTIGEN_WORKER_CONTROL: control, ANTIGEN_FIRST_TEST: firstTest, ANTIGEN_PROJECT_ROOT: project } = process.env;
const MAX_MESSAGE_LENGTH = 20_000;
// Frameworks give their time limits no class or code, so an error is known by its text. The first that fits counts.
const CAUSES = [
  [/\bEADDRINUSE\b/, "port in use"],
  [/^(Error: )?(thrown: ")?(Exceeded timeout of|Timeout of|(Test|Hook|test) timed out|Test timeout of|Script execution timed out)/, "time limit"],
  [/^\w*Error: (fetch failed|socket hang up|.*\b(ECONNREFUSED|ECONNRESET|ETIMEDOUT)\b)/, "environment"],
];

const running = [];
let channel;

const fileName = (path) => relative(project, path).replaceAll("\\", "/");
const fileId = (framework, path) => `${framework}/${encodeURIComponent(fileName(path))}`;
const textOf = (error) => stripVTControlCharacters(typeof error?.message === "string" ? `${error.name ?? "Error"}: ${error.message}` : typeof error === "string" ? error : inspect(error));

/** Returns once Antigen has dealt with the events, so that no later request can overtake them. */
const announce = (...events) => channel?.ask(...events, ["sync"]);

const reporter = {
  /** How many calls this process has made. */
  calls: 0,
  /** The kind of the run that Antigen has asked for, and its globs or ids. */
  selection: [],
  isActive: Boolean(control),
  firstTest,
  announce,
  fileName,
  fileId,

  /** Whether this process is to run the tests of a file. */
  wantsFile: (framework, path) => !firstTest || firstTest.startsWith(`${fileId(framework, path)}/`),

  /** It waits for its turn while another process reports. */
  connect(serves = []) {
    if (!channel) {
      const [port, token] = control.split(" ");
      // A test runner that a test starts must not wait for this process.
      delete process.env.ANTIGEN_WORKER_CONTROL;
      channel = new Channel(port);
      reporter.selection = channel.ask([token], ["serves", ...serves]) ?? [];
    }
  },

  /** Ends the run, and waits for the next. After a live run there is none. */
  done() {
    reporter.selection = channel.ask(["done"]) ?? [];
  },

  disconnect() {
    channel.close();
    channel = undefined;
  },

  /** The tests that Antigen has asked for, in their own order. */
  chosen(tests) {
    const [kind, ...items] = reporter.selection;
    const escape = (text) => text.replaceAll(/[.+?^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*");
    const globs = kind === "ids" ? [] : items.map((glob) => new RegExp(escape(glob)));
    const matches = (test) => globs.length === 0 || globs.some((glob) => glob.test(`${test.file} ${test.title}`));
    return tests.filter((test) => (kind === "ids" ? items.includes(test.id) : matches(test)));
  },

  /** A node with no `title` is a group of tests. */
  start({ id, file = "", title, line }) {
    running.push({ file });
    announce(["started", id, file, title ?? "", title === undefined ? "container" : "test", line ? `${file}:${line}` : ""]);
  },

  /** Of the node that is running. A failure in its body counts before one in its clean-up. */
  fail(error, isCleanUp = false) {
    const node = running.at(-1);
    if (node && (!node.failure || (node.failure[0] === "clean-up" && !isCleanUp))) {
      const text = textOf(error);
      const cause = isCleanUp ? "clean-up" : (CAUSES.find(([pattern]) => pattern.test(text))?.[1] ?? "test");
      const line = node.file && /^:(\d+)/.exec(String(error?.stack).split(basename(node.file))[1] ?? "")?.[1];
      node.failure = [cause, text.slice(0, MAX_MESSAGE_LENGTH), line ? `${basename(node.file)}:${line}` : ""];
      if (!isCleanUp) {
        announce(["failing"]);
      }
    }
  },

  finish(wasSkipped = false) {
    announce(["finished", "", ...(running.pop().failure ?? [wasSkipped ? "aborted" : "passed"])]);
  },
};

traffic.onCall = (ownPorts) => {
  reporter.calls++;
  if (ownPorts.length > 0) {
    announce(...ownPorts.map((port) => ["listening", String(port)]));
  }
};

module.exports = reporter;
