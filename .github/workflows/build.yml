name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # As root, since it installs what the tests need from apt.
      - name: Run the whole check
        if: runner.os == 'Linux'
        run: sudo env "PATH=$PATH" .ci/run
      - name: Run the tests
        if: runner.os != 'Linux'
        run: python packaging/start.py test

  package:
    strategy:
      fail-fast: false
      matrix:
        # A Linux build needs the glibc that it was made on, so this is the oldest that Qt allows.
        os: [ubuntu-22.04, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --yes --no-progress
          printf '%s\n' 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - name: Build
        run: |
          python -m pip install -r packaging/requirements.txt -r packaging/requirements-build.txt
          python -m hatchling build -t wheel
          program=$(python packaging/build.py | tr -d '\r')
          echo "PROGRAM=$program" >>"$GITHUB_ENV"
      - name: Install the Debian package
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes ./dist/*.deb
          echo "PROGRAM=/usr/bin/mcp-tray" >>"$GITHUB_ENV"
      - name: Run the Windows installer
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process -Wait (Get-Item dist/*-setup.exe).FullName /S
          "PROGRAM=$env:LOCALAPPDATA\Programs\MCP Tray\mcp-tray.exe" >> $env:GITHUB_ENV
      - name: Test the build, and upgrades through uv and pipx
        run: |
          python -m pip install -r packaging/requirements-test.txt
          python -m pip install --no-deps --no-build-isolation -e .
          python -m pytest tests/e2e/test_frozen.py tests/e2e/test_upgrade.py "--frozen=$PROGRAM" --online
      - uses: actions/upload-artifact@v6
        with:
          name: mcp-tray-${{ matrix.os }}
          if-no-files-found: error
          path: |
            dist/*.whl
            dist/*.deb
            dist/*.dmg
            dist/*-setup.exe
