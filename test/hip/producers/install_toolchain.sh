#!/bin/sh
# Usage: install_toolchain.sh DIRECTORY
#
# Puts together as much of ROCm as TileLang needs to compile for HIP, with HIP's real runtime.
# Needs Debian 12 and micromamba. No hipcc is packaged for it, but the parts are.
set -eu

here=$(dirname "$(realpath "$0")")
rocm=$(realpath -m "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$here/../../../.ci/install-packages" clang-19 lld-19 clang-tools-19

rm -rf "$rocm"
micromamba create --quiet --yes --prefix "$rocm" --channel conda-forge hip-runtime-amd=6.3.3
micromamba create --quiet --yes --prefix "$scratch/bitcode" --channel conda-forge --no-deps \
    rocm-device-libs=6.4.3
cp -R "$scratch/bitcode/lib/amdgcn" "$rocm/lib"

# Debian 12's headers are too old for TileLang, so those of unstable are unpacked, not installed.
cd "$scratch"
mkdir -p lists/partial
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
echo "deb $mirror unstable main" >sources.list
set -- --quiet --quiet -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch" -o APT::Sandbox::User="$(id -un)"
apt-get "$@" update
apt-get "$@" download libamdhip64-dev
dpkg --extract libamdhip64-dev_*.deb headers
mkdir -p "$rocm/bin" "$rocm/include/rocwmma"
cp -R headers/usr/include/hip "$rocm/include"
cp -R headers/usr/share/hip "$rocm/share"
cp "$here/hipcc" "$rocm/bin"

# TileLang includes rocWMMA, which is packaged nowhere, but our kernels need only this of it.
echo '#include <hip/hip_bfloat16.h>' >"$rocm/include/rocwmma/rocwmma.hpp"
