#!/bin/sh
# Usage: make_tarball.sh NAME FILE
#
# Packs the sources under the directory NAME. The same sources give the same bytes, whether they
# are a checkout or an unpacked tarball, and whatever their owner and umask.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [ -e .git ]; then
    git ls-files -z >"$scratch/files"
    last_change=$(git log -1 --format=%ct)
else
    find .ci .clang-format .clang-tidy .gitignore .ruff.toml LICENSE Makefile README.md \
        docs include lib pkgconfig pyproject.toml src test \
        -name __pycache__ -prune -o ! -type d -print0 >"$scratch/files"
    last_change=$(stat --format=%Y Makefile)
fi

LC_ALL=C sort --zero-terminated --output="$scratch/files" "$scratch/files"
tar --create --file="$scratch/sources.tar" --format=gnu --hard-dereference \
    --owner=0 --group=0 --numeric-owner --mode=a=rX,u+w \
    --mtime="@${SOURCE_DATE_EPOCH:-$last_change}" --transform="s|^|$1/|S" \
    --null --files-from="$scratch/files"
gzip --best --no-name <"$scratch/sources.tar" >"$2"
echo "$2"
