# Sourced by the other scripts: sets $root and $venv, and installs the project there when pyproject.toml is new.
# `prepare EXTRAS` does the installing.
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
venv=${TMOBILE_VENV:-$root/.venv}

prepare() {
    stamp=$venv/installed-$1
    wanted="$root $(cksum <"$root/pyproject.toml")"
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 python ''; do
            "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
        done
        if [ -z "$python" ]; then
            echo "error: tmobile needs Python 3.11 or newer. Install it, or name it in \$PYTHON." >&2
            exit 1
        fi
        "$python" -m venv "$venv" >&2
    fi
    echo "Installing into $venv. This happens once, and takes a minute or two." >&2
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable "$root[$1]" >&2
    "$venv/bin/python" -m compileall -q "$root/tiktok_mobile" >&2
    echo "$wanted" >"$stamp"
}
