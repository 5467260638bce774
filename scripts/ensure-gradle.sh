#!/usr/bin/env bash
# Usage: ensure-gradle.sh VERSION
# Makes sure that the Gradle wrapper's cache holds that version, and prints the path of its executable.
# The wrapper's own download comes first; where it fails, conda-forge's package takes its place.
set -euo pipefail

version=${1:?usage: ensure-gradle.sh VERSION}
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
name=gradle-$version
pinned_url=$(sed -n 's/\\//g; s/^distributionUrl=//p' "$root/gradle/wrapper/gradle-wrapper.properties")
url=${pinned_url%/*}/$name-bin.zip
dists=${GRADLE_USER_HOME:-$HOME/.gradle}/wrapper/dists/$name-bin

print_cached() {
    local marker
    for marker in "$dists"/*/"$name-bin.zip.ok"; do
        if [[ -x ${marker%/*}/$name/bin/gradle ]]; then
            echo "${marker%/*}/$name/bin/gradle"
            return
        fi
    done
    return 1
}

download_with_wrapper() {
    mkdir -p "$scratch/gradle/wrapper"
    cp "$root/gradlew" "$scratch"
    cp "$root/gradle/wrapper/gradle-wrapper.jar" "$scratch/gradle/wrapper"
    printf 'distributionUrl=%s\nnetworkTimeout=10000\n' "$url" >"$scratch/gradle/wrapper/gradle-wrapper.properties"
    "$scratch/gradlew" --version >"$scratch/wrapper.log" 2>&1
}

install_from_conda_forge() {
    # The failed download has left behind the folder in which the wrapper looks, named for a hash of the address.
    local lock slot
    micromamba create --quiet --yes --prefix "$scratch/conda" --channel conda-forge --no-deps --always-copy \
        "gradle=$version" >&2
    for lock in "$dists"/*/"$name-bin.zip.lck"; do
        slot=$(dirname "$lock")
        [[ -d $slot ]] || continue
        rm -rf "${slot:?}/$name"
        cp -R "$scratch/conda/share/$name" "$slot/$name"
        touch "$slot/$name-bin.zip.ok"
    done
}

fail() {
    echo "error: Cannot install Gradle $version. The wrapper said:" >&2
    grep -v '^[[:space:]]*at ' "$scratch/wrapper.log" >&2
    echo "hint: Check the network or proxy, or install micromamba so that conda-forge's Gradle can be used." >&2
    exit 3
}

print_cached && exit

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo "Installing Gradle $version" >&2
if ! download_with_wrapper; then
    command -v micromamba >/dev/null || fail
    echo "The wrapper's download failed; using conda-forge" >&2
    install_from_conda_forge
fi
print_cached || fail
