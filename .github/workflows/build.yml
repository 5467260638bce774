name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: {distribution: temurin, java-version: 17}
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
        shell: bash -el {0}

  # The end-to-end tests need a Unix shell and Debian's packages. These run the crates' own tests, and the example.
  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: {distribution: temurin, java-version: 17}
      - run: cargo test --workspace --lib --bins
      - run: example/gradlew --no-daemon --project-dir example generateAITests test

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [linux, others]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      ANTIGEN_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
      GRADLE_OPTS: -Dorg.gradle.project.antigen.homepage=${{ github.server_url }}/${{ github.repository }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: {distribution: temurin, java-version: 17}
      - run: ./dev release
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/antigen-* dist/*.whl dist/install.sh dist/SHA256SUMS
