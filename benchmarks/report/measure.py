"""Runs every benchmark that a build and this machine allow, and stores the results as JSON."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from .parts import describe_machine, possible_parts
from .results import FOLDER, PROJECT


def measure_apart(name: str, programs: Path, results: Path) -> bool:
    """Whether it succeeded. A process of its own keeps a part's crash, and its memory, from the
    next; it gets the build's Python package, and one thread for BLAS."""
    paths = [str(programs.parent / "python"), str(PROJECT), os.environ.get("PYTHONPATH", "")]
    settings = {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", f"{__package__}.parts", name, str(programs), str(results)]
    return subprocess.run(command, env=os.environ | settings).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="those to measure, in this order (default: all)")
    parser.add_argument("--list", action="store_true", help="only name the parts that can run here")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--results", type=Path, default=FOLDER, help="the folder to write to")
    arguments = parser.parse_args()
    programs = arguments.build.resolve() / "bin"
    if not (programs / "isokern").exists():
        parser.error(f"{programs} has no programs; run ./bootstrap.sh test, or give --build")
    possible = list(possible_parts(programs, describe_machine(programs)))
    if arguments.list:
        return print(*possible, sep="\n")
    arguments.results.mkdir(parents=True, exist_ok=True)
    outcomes, failed = [], []
    for name in arguments.parts or possible:
        start = time.perf_counter()
        if name not in possible:
            outcome = "cannot run here, see --list"
        else:
            outcome = "stored" if measure_apart(name, programs, arguments.results) else "failed"
        if outcome != "stored":
            failed.append(name)
        outcomes.append(f"{name}: {outcome}, {time.perf_counter() - start:.0f} s")
        print(outcomes[-1], flush=True)
    print("", *outcomes, sep="\n")
    if failed:
        sys.exit(f"Not measured, and so left as they were: {' '.join(failed)}")


if __name__ == "__main__":
    main()
