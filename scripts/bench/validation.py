"""`validate` on a portal of the real one's size, beside the `shacl` package and an earlier release."""

import shutil
import sys
from collections import Counter
from pathlib import Path

from measure import Cost, once, table
from portal import convert_afresh, pages_of

SHAPES = Path(__file__).resolve().parents[2] / "shapes" / "holdings.shacl.ttl"
# The holdings may well conform, and two empty reports would show nothing.
STRICTER = """
shape:Strict sh:targetClass ehri:RecordSet ; sh:property [ sh:path rico:identifier ; sh:not [ sh:pattern "77$" ] ] ;
    sh:property [ sh:path rico:hasEndDate ; sh:class rico:Date ; sh:maxCount 1 ] .
"""
PEER = """
import sys, shacl
results = shacl.Shapes.from_file(sys.argv[1]).validate_file("kg/holdings.ttl").results
open("peer.txt", "w").writelines(f"{it.focus_node} <{it.component_iri}>\\n" for it in results)
"""


def validate(binary: Path, home: Path, *options: str | Path) -> Cost:
    """Status 1 is a verdict too."""
    return once(["sh", "-c", '"$@"; test $? -le 1', "sh", binary, "validate", *options], home)


def on_the_file(binary: Path, home: Path, shapes: Path) -> tuple[Cost, Cost, int]:
    """Our cost, the peer's, and the number of violations, in which the two must agree."""
    own = validate(binary, home, "--shapes", shapes, "--data", "kg/holdings.ttl", "--report", "report.ttl")
    peer = once([sys.executable, "-c", PEER, shapes], home)
    lines = [line.split() for line in (home / "report.ttl").read_text(encoding="utf-8").splitlines()]
    nodes, components = (
        [words[1] for words in lines if words[:1] == [name]]
        for name in ("sh:focusNode", "sh:sourceConstraintComponent")
    )
    found = Counter(f"{node} {component}" for node, component in zip(nodes, components, strict=True))
    if found != Counter((home / "peer.txt").read_text().splitlines()):
        raise SystemExit(f"shacl and ehri-kg find different violations with {shapes}")
    return own, peer, len(nodes)


def report(binary: Path, folder: Path, snapshot: Path | None, previous: Path | None) -> None:
    home, pages = folder / "validation", pages_of(folder, snapshot)
    convert_afresh(binary, home, pages)
    costs = {"all": validate(binary, home, "--all"), "again": validate(binary, home, "--all")}
    for verdict in (home / "kg" / ".ehri-kg" / "index").glob("*.verdict"):
        verdict.unlink()
    for language in ("shacl", "shex"):
        costs[language] = validate(binary, home, "--entity", "holdings", "--only", language)
    costs["file"], costs["peer"], _ = on_the_file(binary, home, SHAPES)
    stricter = home.resolve() / "stricter.ttl"
    stricter.write_text(SHAPES.read_text(encoding="utf-8") + STRICTER, encoding="utf-8")
    violations = on_the_file(binary, home, stricter)[2]
    if previous:
        convert_afresh(previous, home, pages)
        costs["previous"] = validate(previous, home, "--all")
    runs = [
        ("`shacl` on `holdings.ttl`", "peer", None),
        ("`validate --shapes … --data holdings.ttl`", "file", "peer"),
        ("`validate --entity holdings --only shacl`, once indexed", "shacl", "peer"),
        ("`validate --entity holdings --only shex`, once indexed", "shex", None),
        ("`validate --all` of the earlier release", "previous", None),
        ("`validate --all`, making the index too", "all", "previous"),
        ("`validate --all`, with nothing changed", "again", None),
    ]
    rows = (
        [name, f"{it.wall:.1f}", f"{it.cpu:.1f}", f"{it.megabytes:.0f}"]
        + [f"{it.cpu / costs[other].cpu:.2f}" if other in costs else ""]
        for name, key, other in runs
        if (it := costs.get(key))
    )
    table("Validation", ["Run", "Wall s", "CPU s", "Peak MB", "CPU ÷ that of the other tool"], rows)
    print(f"\nWith stricter shapes, `shacl` and ehri-kg find the same {violations:,} violations.")
    shutil.rmtree(home)
