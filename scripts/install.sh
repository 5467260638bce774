#!/bin/sh
# Installs the antigen binary from a release, after checking its checksum.
# ANTIGEN_RELEASE_URL is where the release's files are, and ANTIGEN_INSTALL_DIR where the binary goes.
set -eu

# A release fills in its own address.
stamped=''

fail() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 1
}

# All is in a function, so that a download of this script that breaks off runs nothing.
main() {
    url=${ANTIGEN_RELEASE_URL:-$stamped}
    folder=${ANTIGEN_INSTALL_DIR:-$HOME/.local/bin}
    [ -n "$url" ] || fail "This script does not know where the release is." "Set ANTIGEN_RELEASE_URL to the address of its folder."
    platform=$(uname -s | sed 's/Darwin/macos/; s/Linux/linux/')-$(uname -m | sed 's/arm64/aarch64/; s/amd64/x86_64/')
    archive=antigen-$platform.tar.gz
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT

    curl -fsSL "$url/SHA256SUMS" -o "$work/sums" || fail "Cannot download $url/SHA256SUMS." "Check the address and the network."
    expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$work/sums")
    [ -n "$expected" ] || fail "The release has no binary for $platform." "On Windows, unpack the zip. Elsewhere, build one with cargo install."
    curl -fsSL "$url/$archive" -o "$work/archive" || fail "Cannot download $url/$archive." "Check the network, and try again."
    actual=$( (sha256sum "$work/archive" 2>/dev/null || shasum -a 256 "$work/archive") | cut -d ' ' -f 1)
    [ "$actual" = "$expected" ] || fail "The checksum of $archive is wrong, so nothing is installed." "Try again. If it stays wrong, do not use this release."

    tar -xzf "$work/archive" -C "$work" antigen
    mkdir -p "$folder"
    # By a rename, so that a copy that is running is not written to.
    cp "$work/antigen" "$folder/antigen.new"
    if ! version=$("$folder/antigen.new" --version); then
        rm "$folder/antigen.new"
        fail "The binary does not run here." "On Linux it needs glibc. Build one with cargo install."
    fi
    mv -f "$folder/antigen.new" "$folder/antigen"
    echo "Installed $version as $folder/antigen"
    case :$PATH: in *":$folder:"*) ;; *) echo "Add $folder to your PATH." ;; esac
}

main
