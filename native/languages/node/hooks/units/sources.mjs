// Answers a question about JavaScript and TypeScript sources: `errors`, `counters` or `mutants`. It runs none of them.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [question, input, tools] = process.argv.slice(2);
const require = createRequire(join(tools, "package.json"));
// Instrumented code is not well typed.
const UNCHECKED = "// @ts-nocheck\n";

function syntaxOf(file, source) {
  const types = /\.[cm]?tsx?$/.test(file) ? ["typescript"] : source.includes("@flow") ? ["flow"] : [];
  return [...types, ...(/\.[cm]?ts$/.test(file) ? [] : ["jsx"]), "decorators-legacy"];
}

function errors(file, source) {
  const options = { sourceType: "unambiguous", allowReturnOutsideFunction: true, plugins: syntaxOf(file, source) };
  try {
    require("@babel/parser").parse(source, options);
    return [];
  } catch (error) {
    return [{ file, line: error.loc?.line ?? 0, message: error.message }];
  }
}

function instrument(file, source) {
  const instrumenter = require("istanbul-lib-instrument").createInstrumenter({
    coverageVariable: "__antigen__",
    coverageGlobalScope: "globalThis",
    coverageGlobalScopeFunc: false,
    esModules: /\.(m[jt]s|tsx?)$/.test(file) || /^\s*(import|export)\s/m.test(source),
    autoWrap: true,
    compact: false,
    preserveComments: true,
    parserPlugins: syntaxOf(file, source),
  });
  const code = instrumenter.instrumentSync(source, file).replace(/^#!.*/, "");
  const { statementMap, fnMap, branchMap } = instrumenter.lastFileCoverage();
  const statements = Object.entries(statementMap).map(([id, span]) => ({ name: `s${id}`, ...span }));
  const functions = Object.entries(fnMap).map(([id, { decl, loc }]) => ({ name: `f${id}`, start: decl.start, end: loc.end }));
  return { code, statements, functions, branchMap };
}

const order = (one, other) => one.line - other.line || one.column - other.column;

/** The innermost span that contains `inner`. */
function innermost(spans, inner) {
  const around = spans.filter(({ start, end }) => order(start, inner.start) <= 0 && order(inner.end, end) <= 0);
  return around.toSorted((one, other) => order(one.start, other.start) || order(other.end, one.end)).at(-1);
}

function counters(file, source) {
  const { code, statements, functions, branchMap } = instrument(file, source);
  const lines = new Map(statements.map(({ start }) => [start.line, { line: start.line, statements: [], branches: [] }]));
  statements.forEach(({ name, start }) => lines.get(start.line).statements.push(name));
  const numbers = [...lines.keys()].toSorted((one, other) => one - other);
  for (const [id, { loc, locations }] of Object.entries(branchMap)) {
    // Only a line that starts a statement counts, so a branch elsewhere goes to its statement or its function's first.
    const holder = innermost([...statements, ...functions], loc);
    const from = lines.has(loc.start.line) ? loc.start.line : (holder?.start.line ?? 0);
    const line = lines.get(numbers.find((it) => it >= from) ?? numbers.at(-1));
    line?.branches.push(...locations.map((_, arm) => `b${id}.${arm}`));
  }
  return [{ file, code: UNCHECKED + code, lines: numbers.map((it) => lines.get(it)) }];
}

async function mutants(file, source) {
  const { Instrumenter } = await import(pathToFileURL(join(tools, "node_modules/@stryker-mutator/instrumenter/dist/src/index.js")));
  const silent = new Proxy({}, { get: () => () => false });
  const options = { plugins: null, excludedMutations: [], ignorers: [] };
  const result = await new Instrumenter(silent).instrument([{ name: file, content: source, mutate: true }], options);
  const { statements, functions } = instrument(file, source);
  const starts = [0, ...[...source.matchAll(/\r\n|[\n\r\u2028\u2029]/g)].map((it) => it.index + it[0].length)];
  const offset = ({ line, column }) => Buffer.byteLength(source.slice(0, starts[line] + column));
  const fromOne = ({ line, column }) => ({ line: line + 1, column });
  const change = ({ id, mutatorName, replacement, location: { start, end } }) => ({
    file,
    line: start.line + 1,
    mutator: mutatorName,
    range: { start: offset(start), end: offset(end) },
    replacement,
    anchor: innermost([...functions, ...statements], { start: fromOne(start), end: fromOne(end) })?.name,
    key: `${file} ${start.line + 1}:${start.column + 1}-${end.line + 1}:${end.column + 1} ${mutatorName} ${replacement}`,
    switch: id,
  });
  const changes = result.mutants.filter((mutant) => mutant.status !== "Ignored").map(change);
  return [{ file, code: UNCHECKED + result.files[0].content.replace(/^#!.*/, ""), changes }];
}

const answer = { errors, counters, mutants }[question];
const answers = await Promise.all(JSON.parse(readFileSync(input, "utf8")).map(([file, source]) => answer(file, source)));
process.stdout.write(JSON.stringify(answers.flat()));
