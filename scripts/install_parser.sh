#!/bin/sh
# Install spaCy's English parser, which PyPI does not carry, into a virtual environment.
# Usage: scripts/install_parser.sh VENV
set -eu

python="${1:?usage: install_parser.sh VENV}/bin/python"
site=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
[ -d "$site/en_core_web_sm" ] && exit 0

without_parser() {
    echo "The parser en_core_web_sm was not installed: $1." >&2
    echo "pairjury will fetch it from Hugging Face on first use. Failing that, the four syntactic" >&2
    echo "metrics stay empty and sentences are split by rules. To install it yourself:" >&2
    echo "    $python -m spacy download en_core_web_sm" >&2
    exit 0
}

conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    without_parser "micromamba, mamba and conda are not on PATH"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$conda" create --yes --quiet --no-deps --prefix "$scratch/env" --override-channels --channel conda-forge \
    'spacy-model-en_core_web_sm=3.8' >&2 || without_parser "the download from conda-forge failed"
# Without Python beside it, the package lands in the prefix itself or in a site-packages folder below.
find "$scratch/env" -type d -name 'en_core_web_sm*' -prune -exec cp -RL {} "$site" \;
[ -d "$site/en_core_web_sm" ] || without_parser "conda-forge's package did not hold it"
