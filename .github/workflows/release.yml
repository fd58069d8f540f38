# NOT YET RUN. This file passes actionlint, but no runner has executed it.
# A tag such as v0.2.0 builds and tests every system, and attaches the files to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { cpu: x86_64, runner: ubuntu-24.04 }
          - { cpu: aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    container:
      image: debian:12
      options: --privileged # the tests mount folders in a bare root
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v5.0.0
      - run: make test
      - run: make test-linux-release CPUS=${{ matrix.cpu }}
      - uses: actions/upload-artifact@v4.6.2
        with:
          name: release-linux-${{ matrix.cpu }}
          if-no-files-found: error
          path: |
            build/caption-*.tar.gz
            build/caption-*.whl

  # MinGW runs on Debian, so that the files are the ones that the tests under Wine have tried.
  build-windows:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v5.0.0
      - run: make test-windows
      - uses: actions/upload-artifact@v4.6.2
        with:
          name: release-windows
          if-no-files-found: error
          path: |
            build/*.zip
            build/*.whl
      - uses: actions/upload-artifact@v4.6.2
        with:
          name: windows-test-programs
          if-no-files-found: error
          path: build/windows-x86_64/tests
      - uses: actions/upload-artifact@v4.6.2
        with:
          name: windows-optional-libraries
          if-no-files-found: error
          path: build/dependencies/wine/path/*.dll

  windows:
    needs: build-windows
    runs-on: windows-2022
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
    steps:
      - run: git config --global core.autocrlf false && git config --global core.symlinks true
      - uses: actions/checkout@v5.0.0
      - uses: actions/setup-python@v6.0.0
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v5.0.0
        with:
          name: release-windows
          path: build
      - uses: actions/download-artifact@v5.0.0
        with:
          name: windows-test-programs
          path: build/windows-x86_64/tests
      - uses: actions/download-artifact@v5.0.0
        with:
          name: windows-optional-libraries
          path: build/optional
      - name: Try the zip and the wheel
        run: |
          python -m zipfile --extract build/*.zip .
          mv caption-*-windows-x86_64 unpacked
          unpacked/bin/caption.exe samples/cat.jpg | grep cat
          python -m venv try
          try/Scripts/pip install --no-index --find-links build caption
          try/Scripts/caption --pull siglip2-transformer
          try/Scripts/caption-find "a cat" samples --limit 1 | grep cat.jpg
      - name: Run the light tests against the wheel
        run: |
          python -m pip install -r tests/requirements.txt
          PATH="$PWD/build/optional:$PATH" python tests/windows/suite.py build

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v5.0.0
      - run: make setup
      - run: make test
      - name: Pack the programs, which use Homebrew's libraries
        run: |
          name="caption-$(build/caption --version | cut -d ' ' -f 2)-macos-arm64-homebrew"
          make install PREFIX="$PWD/build/$name"
          "build/$name/bin/caption" samples/cat.jpg | grep cat
          tar -C build -czf "build/$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4.6.2
        with:
          name: release-macos
          if-no-files-found: error
          path: build/caption-*.tar.gz

  attach:
    if: github.ref_type == 'tag'
    needs: [linux, windows, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5.0.0
      - name: Check that the tag is the version
        run: grep -F "CAPTION_VERSION \"${GITHUB_REF_NAME#v}\"" src/caption.h
      - uses: actions/download-artifact@v5.0.0
        with:
          pattern: release-*
          merge-multiple: true
          path: release
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md release/*
        env:
          GH_TOKEN: ${{ github.token }}
