#!/usr/bin/env python3
"""Runs clang-tidy, which includes Clang's own warnings, once on each C file of a build and on the fuzz targets."""
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    # A kernel is listed for each instruction set. The last stands for all, and the Clang build warns on the rest.
    entries = {(build / e["file"]).resolve(): e for e in json.loads((build / "compile_commands.json").read_text())}
    entries = {path: entry for path, entry in entries.items() if path.suffix == ".c" and build not in path.parents}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(entries.values())))

        def tidy(path: Path) -> str:
            run = subprocess.run(["clang-tidy", "--quiet", "-p", folder, path], capture_output=True, text=True)
            return run.stdout + run.stderr if run.returncode else ""

        paths = sorted({*entries, *ROOT.glob("bench/fuzz/*.c")})
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            faults = list(filter(None, pool.map(tidy, paths)))
    print("".join(faults) or f"clang-tidy finds nothing in {len(paths)} files")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
