"""How long the SDK and the command take to start, beside importing grpc.

python -m benchmarks.imports
"""

import subprocess
import sys
from statistics import median
from time import perf_counter

ROUNDS = 21
COMMANDS = {
    "import grpc": ("-c", "import grpc"),
    "import arena.sdk": ("-c", "import arena.sdk"),
    "arena --help": ("-m", "arena.cli", "--help"),
}


def main() -> None:
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    for _ in range(ROUNDS):
        for name, words in COMMANDS.items():
            began = perf_counter()
            subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)
            times[name].append(perf_counter() - began)
    yardstick = median(times["import grpc"])
    print("| A new process that does | Median | Beside grpc |\n|---|--:|--:|")
    for name, taken in times.items():
        print(f"| `{name}` | {median(taken) * 1000:.0f} ms | {median(taken) / yardstick:.2f}× |")


if __name__ == "__main__":
    main()
