#!/bin/sh
# Usage: save_fixtures.sh WRITTEN FIXTURES
#
# Copies what the readers need of each cache in WRITTEN, less the directories of this machine.
set -eu

fixtures=$(realpath -m "$2")
rm -rf "$fixtures"
mkdir "$fixtures"
cd "$1"
find ./*/cache -type f \( -name '*.so' -o -name '*.hsaco' -o -name '*.cu' -o -name '*.ttir' \
    -o -name '*.json' -o -name params.pkl \) -exec cp --parents --target-directory="$fixtures" {} +
find "$fixtures" -type f -exec chmod 644 {} +
sed -i 's|"/[^"]*/|"/|g' "$fixtures"/triton-*/cache/*/*.json
