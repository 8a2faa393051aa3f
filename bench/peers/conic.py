"""Times Clarabel and ECOS on one program of a workload, and prints the faster one's name, nanoseconds and objective."""
import json
import math
import sys
import time
from collections.abc import Callable

import clarabel
import ecos
import numpy as np
from scipy import sparse

Solve = Callable[[], tuple[float, float]]
"""Returns the seconds that the solver itself reports, and its objective; infinite seconds if it fails."""


def matrix(program: dict, key: str, rows: int) -> sparse.csc_matrix:
    entries = program[key]
    return sparse.csc_matrix((entries["v"], (entries["i"], entries["j"])), (rows, len(program["c"])), dtype=float)


def clarabel_solve(program: dict) -> Solve:
    c, b, h = (np.array(program[key], dtype=float) for key in "cbh")
    P = matrix(program, "P", len(c))
    rows = sparse.vstack([matrix(program, "A", len(b)), matrix(program, "G", len(h))], format="csc")
    cones = [clarabel.ZeroConeT(len(b)), clarabel.NonnegativeConeT(program["l"])]
    cones += [clarabel.SecondOrderConeT(size) for size in program["q"]]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1

    def solve() -> tuple[float, float]:
        solution = clarabel.DefaultSolver(P, c, rows, np.concatenate([b, h]), cones, settings).solve()
        return solution.solve_time if solution.status == clarabel.SolverStatus.Solved else math.inf, solution.obj_val

    return solve


def ecos_solve(program: dict) -> Solve:
    c, b, h = (np.array(program[key], dtype=float) for key in "cbh")
    upper, A, G = matrix(program, "P", len(c)).toarray(), matrix(program, "A", len(b)), matrix(program, "G", len(h))
    cones = list(program["q"])
    if upper.any():
        # ECOS has no quadratic cost: with P = F'F, t >= x'Px/2 is the cone t + 1/2 >= |(t - 1/2, Fx)|.
        values, vectors = np.linalg.eigh(upper, "U")
        kept = values > 1e-12 * values[-1]
        F = np.linalg.qr(np.sqrt(values[kept])[:, None] * vectors.T[kept], "r")
        G = sparse.bmat([[G, None], [None, -np.ones((2, 1))], [-F, None]], format="csc")
        A = sparse.hstack([A, sparse.csc_matrix((len(b), 1))], format="csc")
        c, h = np.append(c, 1), np.concatenate([h, [0.5, -0.5], np.zeros(len(F))])
        cones.append(2 + len(F))

    def solve() -> tuple[float, float]:
        info = ecos.solve(c, G, h, {"l": program["l"], "q": cones}, A, b, verbose=False)["info"]
        return info["timing"]["runtime"] if info["exitFlag"] in (0, 10) else math.inf, info["pcost"]

    return solve


def best_lap(solve: Solve, seconds: float) -> tuple[float, float]:
    end = time.monotonic() + seconds
    best = solve()
    while time.monotonic() < end:
        best = min(best, solve())
    return best


def main() -> None:
    path, line, seconds = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
    with open(path, encoding="utf-8") as file:
        program = json.loads(file.readlines()[line])
    peers = {"Clarabel": clarabel_solve, "ECOS": ecos_solve}
    (best, objective), name = min((best_lap(make(program), seconds), name) for name, make in peers.items())
    print(name, 1e9 * best, objective)


if __name__ == "__main__":
    main()
