#!/usr/bin/env bash
# Installs the bundle that lies beside this script: bash install.sh FOLDER
# Afterwards the command is FOLDER/venv/bin/lessongrader. A folder from a cache is used as it is.
set -euo pipefail
umask 022

bundle=$(cd "$(dirname "$0")" && pwd)
wheel=$(cd "$bundle" && echo lessongrader-*.whl)
mkdir -p "$1"
cd "$1" # away from the student's files, where Python and uv would look for code and settings

if [ -e "venv/$wheel.installed" ] && venv/bin/python -I -c ''; then
    exit 0
fi

export PATH="$PATH:$PWD/uv/bin" UV_PYTHON_INSTALL_DIR="$PWD/python" UV_NO_CONFIG=1
command -v uv >/dev/null || python3 -I -m pip install --quiet --target uv uv
# uv fetches this Python if the machine has none.
uv venv --quiet --clear --no-project --python << python >> venv
uv pip install --quiet --compile-bytecode --python venv/bin/python "$bundle/${wheel}[exact]"
touch "venv/$wheel.installed"
