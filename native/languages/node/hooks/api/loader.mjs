// Patches what `require` never sees: Vitest's runner, and `import "node:test"`.
const VITEST = `
import antigenNet from "node:net";
({ runSuite, startTests, callSuiteHook, updateTask } = antigenNet.antigen("vitest").patch({ runSuite, runTest, startTests, callSuiteHook, updateTask }));
`;

export function resolve(specifier, context, next) {
  const isStoodInFor = specifier === "node:test" && !process.env.VITEST;
  return next(isStoodInFor ? new URL("node-test.cjs", import.meta.url).href : specifier, context);
}

export async function load(url, context, next) {
  const loaded = await next(url, context);
  const text = /\/(@vitest\/runner|vitest)\/dist\//.test(url) ? String(loaded.source) : "";
  const isRunner = ["runSuite", "runTest", "startTests", "callSuiteHook", "updateTask"].every((name) => text.includes(`function ${name}(`));
  // Node loads the hook into its loader's thread too, so this file may be in the chain twice.
  return isRunner && !text.endsWith(VITEST) ? { ...loaded, source: text + VITEST } : loaded;
}
