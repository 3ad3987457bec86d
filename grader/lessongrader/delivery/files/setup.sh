#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=${here%/source}

packages=()
command -v uv >/dev/null || python3 -I -m pip --version >/dev/null 2>&1 || packages+=(python3-pip)
libraries=$(PATH="$PATH:/sbin" ldconfig -p)
[[ $libraries == *libgomp.so.1* ]] || packages+=(libgomp1)
[[ $libraries == *libseccomp.so.2* ]] || packages+=(libseccomp2)
if [ -n "${packages[*]}" ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${packages[@]}"
fi

bash "$root/source/install.sh" "$root/<< runtime >>"

# Some images keep the upload, which holds the references and the hidden checks.
upload="$root/../tmp/autograder.zip"
[ ! -e "$upload" ] || chmod 600 "$upload"
