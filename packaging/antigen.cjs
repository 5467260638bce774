#!/usr/bin/env node
// The command of the npm package: runs the binary from this platform's package.
"use strict";

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;
const { name, version } = require("./package.json");

const isWindows = process.platform === "win32";
const binaryPackage = `${name}-${process.platform}-${process.arch}`;

function fail(message, hint) {
    console.error(`error: ${message}\nhint: ${hint}`);
    process.exit(3);
}

function findBinary() {
    try {
        return require.resolve(`${binaryPackage}/antigen${isWindows ? ".exe" : ""}`);
    } catch {
        return fail(
            "The antigen binary for this platform is not installed.",
            `Download ${binaryPackage}-${version}.tgz from the release, and install that file with npm. ` +
                "If the release has none, build the binary with cargo install.",
        );
    }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    // On Windows the console tells the binary itself, and kill() would end it before it has cleaned up.
    process.on(signal, () => isWindows || child.kill(signal));
}
child.on("error", (error) =>
    fail(`Cannot start ${binary}: ${error.message}`, "On Linux it needs glibc. Build one with cargo install."),
);
child.on("exit", (code, signal) => process.exit(code ?? 128 + signals[signal]));
