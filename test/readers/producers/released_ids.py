"""The id that the released tool gives an entry of a producer's cache must still find that entry.

released_ids.py TOOL RELEASED_TOOL CACHE...
"""

import json
import subprocess
import sys


def entries(tool, cache, *arguments):
    command = [tool, "--json", "--cache", cache, *arguments]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main():
    tool, released_tool, *caches = sys.argv[1:]
    changed = 0
    for cache in caches:
        present = {entry["id"] for entry in entries(tool, cache, "ls")}
        for released in entries(released_tool, cache, "ls"):
            if released["id"] not in present:
                (found,) = entries(tool, cache, "show", f"@{released['id']}")
                assert found["name"] == released["name"], released
                changed += 1
    print(f"ok   released ids: {changed} have changed, and each still finds its entry")


if __name__ == "__main__":
    main()
