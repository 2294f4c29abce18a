"""Prints the tables of docs/performance.md. Run it through scripts/benchmark."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import chart
import ead
import live
import others
import portal
import reading
import validation
import workloads
from measure import Cost, count_lines, into, once, table

PARTS = ["peers", "portal", "live", "scale", "others", "ead", "reading", "validation"]
PEERS = ["tarka", "maplib"]
GIGABYTE = 1 << 30


def ours(binary: Path, folder: Path, workload: str, cap_bytes: int | None = None) -> Cost:
    command: list[str | Path] = [binary, "map", "-m", f"{workload}.shexml", "-o", "out.nt"]
    return into(folder / "out.nt", command, cap_bytes=cap_bytes)


def fingerprint(path: Path) -> int:
    """The same for two files with the same lines in any order."""
    with path.open("rb") as lines:
        return sum(
            hash(line.rstrip(b" .\n").removesuffix(b"^^<http://www.w3.org/2001/XMLSchema#string>")) for line in lines
        )


def against_peers(binary: Path, folder: Path, seconds: dict[str, dict[str, float]]) -> Iterator[list[str]]:
    output = folder / "out.nt"
    for workload in workloads.NAMES:
        own, peers = ours(binary, folder, workload), {}
        triples, graph = count_lines(output), fingerprint(output)
        for peer in PEERS:
            peers[peer] = into(
                output, [sys.executable, Path(__file__).with_name("peer.py"), peer, workload, output.name]
            )
            if fingerprint(output) != graph:
                raise SystemExit(f"{peer} and ehri-kg write different graphs for {workload}")
        costs = {"ehri-kg": own} | peers
        seconds[workload] = {engine: cost.wall for engine, cost in costs.items()}
        ratios = [f"{min(peers.values()).wall / own.wall:.1f}×", f"{own.megabytes / peers['tarka'].megabytes:.2f}"]
        cells = [f"{cost.wall:.2f} / {cost.megabytes:.0f}" for cost in costs.values()]
        yield [workload, f"{triples:,}", *cells, *ratios, f"{triples / own.cpu / 1e6:.1f} M"]


def plain_write(folder: Path) -> Cost:
    """What the system alone needs to write as many bytes as the last run did."""
    blocks = (folder / "out.nt").stat().st_size >> 18
    return into(folder / "out.nt", ["dd", "if=/dev/zero", "of=out.nt", "bs=256K", f"count={blocks}"])


def at_scale(binary: Path, small: Path, large: Path) -> Iterator[list[str]]:
    for workload in workloads.NAMES:
        one, ten = (ours(binary, folder, workload, cap_bytes=GIGABYTE) for folder in (small, large))
        triples = count_lines(large / "out.nt")
        writes = [plain_write(folder).wall for folder in (small, large)]
        command: list[str | Path] = [binary, "map", "-m", f"{workload}.shexml", "-f", "nt", "-o", "/dev/null"]
        streaming = once([*command, "--keep-duplicates"], large, GIGABYTE)
        pairs = [(one.wall, ten.wall), (one.user, ten.user), writes]
        growth = [f"{first:.2f} → {second:.2f} ({second / first:.1f}×)" for first, second in pairs]
        yield [workload, f"{triples:,}", *growth, f"{ten.megabytes:.0f}", f"{streaming.megabytes:.0f}"]
    (large / "out.nt").unlink()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument(
        "--snapshot", type=Path, help="pages for the portal, on the same disk; by default it makes some"
    )
    parser.add_argument("--questions", type=Path, help="queries for `reading`, each after a line `## name`")
    parser.add_argument("--minutes", type=int, default=10, help="how long `reading` watches the server's memory")
    parser.add_argument("--previous", type=Path, help="the binary of an earlier release, for `validation`")
    parser.add_argument("--finding-aids", type=Path, help="a folder of EAD files for `ead`; by default it makes some")
    parser.add_argument("--megabytes", type=int, default=100, help="the size of the input for `ead`")
    parser.add_argument("--binary", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--work", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    parts, small, large = args.parts or PARTS, args.work / "scale-1", args.work / "scale-10"
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if "peers" in parts:
        workloads.make(small, 1)
        seconds: dict[str, dict[str, float]] = {}
        header = ["Workload", "Triples", "ehri-kg", *PEERS, "Speed ÷ fastest peer", "Memory ÷ tarka", "Triples a CPU s"]
        table("Against the peers (wall s / peak MB)", header, against_peers(args.binary, small, seconds))
        (args.work / "performance.svg").write_text(chart.draw(seconds))
    if "portal" in parts:
        portal.report(args.binary, args.work / "portal", args.snapshot)
    if "live" in parts:
        live.report(args.binary, args.work / "portal", args.snapshot)
    if "scale" in parts:
        workloads.make(small, 1)
        workloads.make(large, 10)
        header = [
            "Workload",
            "Triples",
            "Wall s",
            "User s",
            "`dd` of the output, s",
            "Peak MB",
            "MB keeping duplicates",
        ]
        table("Ten times the input, in 1 GB", header, at_scale(args.binary, small, large))
    if "others" in parts:
        others.report(args.binary, args.work / "others")
    if "ead" in parts:
        ead.report(args.binary, args.work / "ead", args.finding_aids, args.megabytes)
    if "reading" in parts:
        reading.report(args.binary, args.work / "portal", args.snapshot, args.questions, args.minutes)
    if "validation" in parts:
        validation.report(args.binary, args.work / "portal", args.snapshot, args.previous and args.previous.resolve())


if __name__ == "__main__":
    main()
