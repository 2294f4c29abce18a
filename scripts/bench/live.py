"""What one changed record costs `sync --to`, and `diff` against `sort` and `comm`, at the real portal's size."""

import json
import os
import shutil
import time
import urllib.parse
from pathlib import Path
from statistics import median

import portal
from changing_portal import Collection, Handler, Portal, running, serve, wait_until
from measure import Cost, best, once, table

MARKERS = {
    "countries": "countries(",
    "institutions": "repositories(",
    "holdings": "documentaryUnits(",
    "links": "links(",
    "people": "ehri_pers",
} | {name: f"ehri_{name}" for name in ("cb", "terms", "ghettos", "camps")}
CHANGES = 9
SORT = "LC_ALL=C sort -S 1G -T . old.nt >1 && LC_ALL=C sort -S 1G -T . new.nt >2 && LC_ALL=C comm -3 1 2 >/dev/null"


def load(snapshot: Path, entity: str) -> Collection:
    collection = Collection(MARKERS[entity], [], {})
    for page in sorted((snapshot / entity).glob("*.json")):
        holder, collection.path = json.loads(page.read_bytes()), []
        while "items" not in holder:
            key, holder = next(iter(holder.items()))
            collection.path.append(key)
        collection.items.update({item["id"]: json.dumps(item, ensure_ascii=False) for item in holder["items"]})
    return collection


class CountingStore(Handler):
    """Keeps only the number of its triples, since a store's own work is not what is measured."""

    triples, last_update = 0, ""

    def do_POST(self) -> None:
        body = self.body()
        if self.path.startswith("/store"):
            CountingStore.triples += body.count(b"\n")
        elif self.path == "/update":
            CountingStore.last_update = urllib.parse.unquote_plus(body.decode())
        self.answer(200, json.dumps({"results": {"bindings": [{"n": {"value": str(self.triples)}}]}}).encode())


def cpu_seconds(process: int) -> float:
    figures = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(figures[11]) + int(figures[12])) / os.sysconf("SC_CLK_TCK")


def follow(binary: Path, home: Path, snapshot: Path) -> float:
    """Builds the graph, and keeps it as old.ttl. Gives the median CPU time from an event to the store."""
    source, log = Portal({entity: load(snapshot, entity) for entity in MARKERS}), home / "sync.log"
    command: list[str | Path] = [binary, "sync", "--no-extras", "--every", "86400", "--delay", "0", "--portal"]
    command += [source.url, "--page-size", str(portal.PAGE), "--to", serve(CountingStore) + "/store"]
    units = source.collections["holdings"].items
    with running(command, log) as process:

        def when_idle() -> float:
            before = -1.0
            while (now := cpu_seconds(process.pid)) != before:
                before = now
                time.sleep(2)
            return now

        def retitle(own_id: str) -> float:
            unit, title, before = json.loads(units[own_id]), f"New title of {own_id}", when_idle()
            unit["descriptions"][0]["name"] = title
            source.change("holdings", "DocumentaryUnit", own_id, unit)
            wait_until(lambda: title in CountingStore.last_update, log)
            return when_idle() - before

        wait_until(lambda: CountingStore.triples, log, 3600)
        os.link(home / "kg/all.ttl", home / "old.ttl")
        described = [own_id for own_id, unit in units.items() if '"descriptions": [{' in unit]
        return median(retitle(own_id) for own_id in described[:: len(described) // CHANGES][:CHANGES])


def compare(binary: Path, home: Path) -> dict[str, Cost]:
    def shell(script: str) -> Cost:
        return once(["sh", "-c", script, binary], home)

    os.link(home / "kg/all.ttl", home / "new.ttl")
    shutil.rmtree(home / "kg")
    for name in ("old", "new"):
        shell(f"$0 diff /dev/null {name}.ttl -f patch | grep ^A | cut -c3- >{name}.nt")
    scripts = {"`sort` both as N-Triples, and `comm`": SORT}
    for arguments in ("old.nt new.nt", "old.ttl new.ttl", "old.ttl new.ttl -f patch"):
        scripts[f"`diff {arguments}`"] = f"$0 diff {arguments}; test $? = 1"
    return {name: min(shell(script) for _ in range(3)) for name, script in scripts.items()}


def report(binary: Path, folder: Path, snapshot: Path | None) -> None:
    home, pages = folder / "live", portal.pages_of(folder, snapshot)
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    change = follow(binary, home, pages)
    whole = best(
        3,
        lambda: once([binary, "clean", "--keep-downloads"], home),
        lambda: once([binary, "convert", "--all", "--offline", "--no-extras"], home),
    )
    rows = [
        ["A full conversion", f"{whole.cpu:.2f}", ""],
        ["One record", f"{change:.2f}", f"1/{whole.cpu / change:.0f}"],
    ]
    table("From an event to the patch and the store", ["Work", "CPU s", "Share"], rows)

    costs = compare(binary, home)
    base = next(iter(costs.values()))
    rows = [
        [
            name,
            f"{c.wall:.1f}",
            f"{c.cpu:.1f}",
            f"{c.megabytes:.0f}",
            f"{c.wall / base.wall:.2f}",
            f"{c.cpu / base.cpu:.2f}",
        ]
        for name, c in costs.items()
    ]
    table("Comparing two graphs", ["Command", "Wall s", "CPU s", "Peak MB", "Wall ÷ `sort`", "CPU ÷ `sort`"], rows)
    shutil.rmtree(home)
