"""Times a whole process, and prints tables."""

import os
import resource
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts at its parent's, so a small process of its own does the timing.
TIMER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = time.perf_counter() - start, usage.ru_utime, usage.ru_stime, usage.ru_maxrss / 1024
open(sys.argv[1], "w").write(" ".join(map(str, figures)))
sys.exit(status != 0)
"""


@dataclass(frozen=True, order=True)
class Cost:
    wall: float
    user: float
    system: float
    megabytes: float

    @property
    def cpu(self) -> float:
        return self.user + self.system


def once(command: Sequence[str | Path], folder: Path, cap_bytes: int | None = None) -> Cost:
    """`cap_bytes` limits the process's address space, which is stricter than limiting what it has in memory."""

    def limit() -> None:
        if cap_bytes:
            resource.setrlimit(resource.RLIMIT_AS, (cap_bytes, cap_bytes))

    figures = folder.resolve() / "cost.txt"
    # What an earlier run left unwritten must not be charged to this one.
    os.sync()
    timed = [sys.executable, "-S", "-c", TIMER, figures, *command]
    done = subprocess.run(timed, cwd=folder, preexec_fn=limit, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return Cost(*map(float, figures.read_text().split()))


def best(runs: int, prepare: Callable[[], object], run: Callable[[], Cost]) -> Cost:
    """The quickest of several runs."""
    costs = []
    for _ in range(runs):
        prepare()
        costs.append(run())
    return min(costs)


def into(output: Path, command: Sequence[str | Path], runs: int = 3, cap_bytes: int | None = None) -> Cost:
    """Times a command that writes `output`, and runs in that file's folder."""
    return best(runs, lambda: output.unlink(missing_ok=True), lambda: once(command, output.parent, cap_bytes))


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(1 << 20), b""))


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
