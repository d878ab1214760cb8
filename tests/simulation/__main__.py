"""Run many seeds, on every core, and report those that break an invariant."""

import argparse
import gc
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial

from tests.simulation.audit import Broken
from tests.simulation.chaos import run_seed
from tests.simulation.faults import FAULTS


def attempt(seed: int, fault: str | None = None) -> Counter[str] | str:
    try:
        with FAULTS[fault]() if fault else nullcontext():
            return run_seed(seed)
    except Broken as broken:
        return str(broken)


def _collect_seldom() -> None:
    gc.freeze()
    gc.set_threshold(50_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000, help="how many")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, help="run only this one, with a traceback")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--fault", choices=FAULTS, help="put a fault in")
    asked = parser.parse_args()
    if asked.seed is not None:
        with FAULTS[asked.fault]() if asked.fault else nullcontext():
            print(dict(run_seed(asked.seed)))
        return
    total, failures, began = Counter[str](), 0, time.perf_counter()
    with ProcessPoolExecutor(asked.workers, initializer=_collect_seldom) as pool:
        seeds = range(asked.first, asked.first + asked.seeds)
        for outcome in pool.map(partial(attempt, fault=asked.fault), seeds, chunksize=5):
            if isinstance(outcome, str):
                failures += 1
                print(outcome, flush=True)
            else:
                total += outcome
    print(*(f"{count:>10,} {what}" for what, count in sorted(total.items())), sep="\n")
    print(f"{failures:,} of {asked.seeds:,} seeds failed, in {time.perf_counter() - began:.0f} s.")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
