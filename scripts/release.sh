#!/usr/bin/env bash
# Usage: release.sh [PLATFORM...]
# Builds into dist/: an archive, a wheel and an npm package for each platform, the jars of the plugins and of their
# launcher, which has all the binaries, a Maven repository that holds those, the install script, and the checksums.
# ANTIGEN_RELEASE_URL is where those files will be served from.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

platforms=("$@")
((${#platforms[@]} > 0)) || platforms=(linux-x86_64 linux-aarch64 macos-aarch64 macos-x86_64 windows-x86_64)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/antigen-dev
built=${CARGO_TARGET_DIR:-target}
rust=1.94.0
# A static binary cannot load a JVM, so Linux builds are linked against the glibc of CentOS 7.
glibc=2.17

target_of() {
    case $1 in
    linux-x86_64 | linux-aarch64) echo "${1#*-}-unknown-linux-gnu" ;;
    macos-x86_64 | macos-aarch64) echo "${1#*-}-apple-darwin" ;;
    windows-x86_64) echo x86_64-pc-windows-gnullvm ;;
    *) echo "error: There is no platform '$1'." >&2 && return 2 ;;
    esac
}

# Puts Zig, as the linker, and a Rust with the target's standard library on the PATH.
set_up_zig() {
    local zig=$cache/zigbuild library=rust-std-$1
    if [[ ! -x $zig/bin/cargo-zigbuild ]]; then
        python3 -m venv "$zig"
        "$zig/bin/pip" install --quiet --disable-pip-version-check ziglang==0.15.2 cargo-zigbuild
    fi
    PATH=$zig/bin:$PATH
    if command -v micromamba >/dev/null; then
        local action=install
        [[ -d $cache/cross-rust ]] || action=create
        # conda-forge's library for Windows needs Microsoft's SDK, so this one is built from its sources.
        if [[ $1 == *windows* ]]; then
            library='rust-src'
            export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std,panic_unwind
        fi
        compgen -G "$cache/cross-rust/conda-meta/$library-$rust-*" >/dev/null ||
            micromamba "$action" --yes --prefix "$cache/cross-rust" --channel conda-forge "rust=$rust" "$library=$rust" >&2
        PATH=$cache/cross-rust/bin:$PATH
    else
        rustup target add "$1"
    fi
}

build() {
    local target=$1 options=(--profile dist --locked --package antigen)
    # cross has no image for the others.
    if [[ $target == *linux* ]] && command -v cross >/dev/null && docker info >/dev/null 2>&1; then
        cross build "${options[@]}" --target "$target"
    else
        set_up_zig "$target"
        cargo zigbuild "${options[@]}" --target "${target/%linux-gnu/linux-gnu.$glibc}"
    fi
}

for platform in "${platforms[@]}"; do target_of "$platform" >/dev/null; done
rm -rf dist
binaries=()
for platform in "${platforms[@]}"; do
    target=$(target_of "$platform") folder=dist/binaries/$platform name=antigen
    [[ $platform != windows-* ]] || name=antigen.exe
    echo "==> $platform" >&2
    (build "$target")
    mkdir -p "$folder"
    cp "$built/$target/dist/$name" "$folder"
    binaries+=("$platform=$folder/$name")
    if [[ $platform == windows-* ]]; then
        python3 -m zipfile --create "dist/antigen-$platform.zip" "$folder/$name" LICENSE
    else
        tar -czf "dist/antigen-$platform.tar.gz" LICENSE -C "$folder" "$name"
    fi
done

python3 -B packaging/make_packages.py --into dist --release-url "${ANTIGEN_RELEASE_URL:-}" "${binaries[@]}"
./gradlew --no-daemon "-Pantigen.binaries=$PWD/dist/binaries" publishAllPublicationsToDistRepository
cp dist/maven/io/antigen/antigen-*/*/*.jar dist
tar -czf dist/antigen-maven.tar.gz -C dist maven
sed "s|^stamped=.*|stamped='${ANTIGEN_RELEASE_URL:-}'|" scripts/install.sh >dist/install.sh
cd dist
shasum -a 256 antigen[-_]* >SHA256SUMS
du -h antigen[-_]*
