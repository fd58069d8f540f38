"""Prints the share of captions that hold one of the words that are printed in their picture."""

import argparse
from pathlib import Path

from tools.bench.open_world import reads, run_list


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags go to the program.", allow_abbrev=False
    )
    parser.add_argument("pictures", type=Path, help="JSON lines with file_name and words")
    parser.add_argument("--program", type=Path, default=Path("build/caption"))
    arguments, flags = parser.parse_known_args()
    pairs = run_list(arguments.program, arguments.pictures, flags)
    found = [reads(line, record["caption"]) for line, record in pairs]
    print(f"{sum(found)} of {len(found)} ({sum(found) / len(found):.1%})")


if __name__ == "__main__":
    main()
