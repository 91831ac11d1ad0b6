#!/bin/sh
# Install spaCy's English parser, which PyPI does not carry, into a virtual environment.
# Usage: scripts/install_parser.sh VENV
set -eu

python="${1:?usage: install_parser.sh VENV}/bin/python"
site=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A pipeline made for another spaCy loads too, but gives other scores.
installed() {
    "$python" -c 'import sys, spacy
made_for = spacy.load("en_core_web_sm").meta["spacy_version"]
sys.exit(not spacy.util.is_compatible_version(spacy.__version__, made_for))' 2>/dev/null
}

from_conda_forge() {
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    series=$("$python" -c 'from importlib.metadata import version; print(version("spacy").rpartition(".")[0])')
    "$conda" create --yes --quiet --no-deps --prefix "$scratch/env" --override-channels \
        --channel conda-forge "spacy-model-en_core_web_sm=$series" >&2 || return 1
    rm -rf "${site:?}/en_core_web_sm" "$site"/en_core_web_sm-*
    # Without Python beside it, the package lands in the prefix itself or in a site-packages folder below.
    find "$scratch/env" -type d -name 'en_core_web_sm*' -prune -exec cp -RL {} "$site" \;
}

installed && exit 0
from_conda_forge && installed && exit 0
"$python" -m spacy download en_core_web_sm >"$scratch/log" 2>&1 && installed && exit 0

echo "The parser en_core_web_sm was not installed: $(tail -n 1 "$scratch/log" | cut -c 1-200)" >&2
echo "Without it the four syntactic metrics stay empty and sentences are split by rules. To try again:" >&2
echo "    $python -m spacy download en_core_web_sm" >&2
