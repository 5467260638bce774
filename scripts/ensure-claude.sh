#!/usr/bin/env bash
# Installs the Claude Code CLI that the tests run against a scripted server, and prints the path of its executable.
# Its licence rules out a copy in this repository.
set -euo pipefail

version=2.1.358
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/antigen-dev/claude-code-$version

print_installed() {
    local executable
    # npm picks the package for this platform; the program in it needs no install script.
    for executable in "$prefix"/node_modules/@anthropic-ai/claude-code-*/claude{,.exe}; do
        if "$executable" --version >/dev/null 2>&1; then
            echo "$executable"
            return
        fi
    done
    return 1
}

print_installed && exit

echo "Installing Claude Code $version" >&2
mkdir -p "$prefix"
npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel error \
    "@anthropic-ai/claude-code@$version" >&2
if ! print_installed; then
    echo "error: Claude Code $version in $prefix has no program that runs on this machine." >&2
    echo "hint: Delete that folder and try again, or set ANTIGEN_TEST_CLAUDE to an installed copy." >&2
    exit 3
fi
