"""What the unittest programs share."""

import os
import sys
import unittest


def only_if(applies):
    """Leaves out a test or class that means nothing here. It is not a skip: nothing is missing."""
    return lambda test: test if applies else None


def main():
    result = unittest.main(warnings="ignore", exit=False).result
    for _, reason in result.skipped:
        print(f"skipped: {reason}")
    skips_fail = result.skipped and os.environ.get("REQUIRE_ALL") == "1"
    sys.exit(1 if skips_fail or not result.wasSuccessful() else 0)
