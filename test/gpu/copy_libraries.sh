#!/bin/sh
# Usage: copy_libraries.sh DIRECTORY PROGRAM...
#
# Copies the shared libraries that the programs need into DIRECTORY, except those of the C library,
# which must match the loader of the machine that runs them.
set -eu

directory=$1
shift

ldd "$@" | sed -n 's/^\t\([^ ]*\) => \(\/.*\) (0x.*/\1 \2/p' | sort -u | while read -r name path; do
    case $name in
    libc.so.* | libm.so.* | libdl.so.* | libpthread.so.* | librt.so.*) ;;
    *) cp "$path" "$directory/$name" ;;
    esac
done
