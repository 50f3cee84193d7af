#!/usr/bin/env bash
# Runs tests on Windows Python under Wine. Usage: packaging/wine.sh [PYTEST-ARGUMENT...]
#
# Needs wine, micromamba, binutils and uv (the one in .venv will do), and about 1.5 GB in
# $MCP_TRAY_WINE. Wine is not Windows: docs/platforms.md says what a pass here leaves open.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/.venv/bin
folder=$(realpath -m "${MCP_TRAY_WINE:-${XDG_CACHE_HOME:-$HOME/.cache}/mcp-tray-wine}")
python=$folder/python
venv=$folder/venv
copy=$folder/source

for program in wine micromamba ld uv; do
  command -v "$program" >/dev/null || { echo "$0 needs $program." >&2; exit 1; }
done

# Windows Python cannot start with a plain file as its output, hence `cat`. Without Wine's mount
# manager, `stat` is ten times quicker.
in_wine() {
  env -i PATH="$PATH" HOME="$folder/home" LANG=C.UTF-8 WINEPREFIX="$folder/prefix" WINEDEBUG=-all \
    WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe,mountmgr.sys=' \
    WINEPATH="Z:$python;Z:$python/Library/bin" "$@" </dev/null 2>&1 | cat
}

set_up() {
  mkdir -p "$folder/home"
  # Wine 8 lacks a call that Python 3.12 makes to name the system.
  [[ -e $python/python.exe ]] || CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes \
    --root-prefix "$folder/mamba" --prefix "$python" --platform win-64 -c conda-forge python=3.11
  rm -rf "${python:?}/lib" "${python:?}/bin" # Unix leftovers, and `lib` would hide `Lib`.
  in_wine wine winecfg -v win10

  # Wheels written in Rust want ProcessPrng, which Wine 8 has only under an older name.
  local library=$folder/prefix/drive_c/windows/system32/bcryptprimitives.dll
  if [[ ! -e $library ]]; then
    echo 'EXPORTS ProcessPrng = advapi32.SystemFunction036' >"$folder/random.def"
    ld -m i386pep --shared --entry 0 -o "$library" "$folder/random.def"
  fi

  # As pipx and uv install it: a virtual environment's python.exe only starts the real one.
  in_wine wine "$python/python.exe" -m venv --clear --without-pip "Z:$venv"
  echo "Z:$copy" >"$venv/Lib/site-packages/mcp-tray.pth"
  # The pinned Qt needs a library that Wine 8 lacks, and no test here opens a window.
  grep -hviE '^(pyside6|shiboken6|pytest-qt)' packaging/requirements{,-test}.txt >"$folder/wanted.txt"
  uv pip install --quiet --target "$venv/Lib/site-packages" --no-deps --only-binary :all: \
    --python-platform x86_64-pc-windows-msvc --python-version 3.11 -r "$folder/wanted.txt"
}

pins=$(cat packaging/requirements{,-test}.txt | cksum)
if [[ ! -e $folder/ready || $(<"$folder/ready") != "$pins" ]]; then
  set_up
  echo "$pins" >"$folder/ready"
fi

# A copy, so that the two Pythons do not share compiled files.
mkdir -p "$copy"
find "$copy" -type f ! -name '*.pyc' -delete
tar -c --exclude __pycache__ pyproject.toml tray servers resources tests docs | tar -x -C "$copy"
cd "$copy"
(($#)) || set -- tests/{system,engine,cli,clients,catalog,timeline,protocol,servers}
in_wine wine "$venv/Scripts/python.exe" -u -m pytest -W ignore::pytest.PytestConfigWarning "$@"
