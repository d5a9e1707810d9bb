"""Prints where a C program's build finds the library that came with this package."""

import argparse

from tilecache import _files


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tilecache", description=__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    for option, directory, variable in (
        ("--pkg-config-path", "pkgconfig", "PKG_CONFIG_PATH"),
        ("--cmake-path", "cmake/tilecache", "CMAKE_PREFIX_PATH"),
    ):
        meaning = f"the directory to put in {variable}"
        choice.add_argument(
            option, dest="directory", action="store_const", const=directory, help=meaning
        )
    directory = parser.parse_args().directory
    library = _files.library_path()
    if library is None:
        parser.exit(1, "this copy of the package has no library; install it with pip or make\n")
    print(library.parent / directory)


main()
