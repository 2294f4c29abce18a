"""The main job: `convert --all --offline` on a portal of the real one's size."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from measure import Cost, best, once, table
from workloads import PHRASES, Maker

SAMPLE = Path(__file__).resolve().parents[2] / "sample"
SIZES = {"holdings": 370_000, "links": 300_000, "institutions": 2_300, "people": 5_000, "cb": 5_000}
PAGE = 100
PARSE = "import glob, json\nfor name in glob.glob('kg/*/*.json'): json.load(open(name, encoding='utf-8'))"


def vary(value: Any, lap: int, maker: Maker, key: str = "") -> Any:
    """A sample record with new ids, and longer text."""
    if isinstance(value, dict):
        return {name: vary(inner, lap, maker, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [vary(inner, lap, maker, key) for inner in value]
    if key in ("id", "identifier"):
        return f"{value}-{lap}"
    if isinstance(value, str) and value.endswith("."):
        return " ".join([value, maker.title(), *maker.random.sample(PHRASES, 4)])
    return value


def make_snapshot(folder: Path) -> None:
    shutil.copytree(SAMPLE, folder, dirs_exist_ok=True)
    maker = Maker(3)
    for entity, size in SIZES.items():
        connection = page = json.loads((SAMPLE / entity / f"{entity}_1.json").read_bytes())
        while "items" not in connection:
            connection = next(iter(connection.values()))
        models = connection["items"]
        for start in range(0, size, PAGE):
            numbers = range(start, start + PAGE)
            connection["items"] = [vary(models[n % len(models)], n // len(models), maker) for n in numbers]
            connection["pageInfo"]["hasNextPage"] = start + PAGE < size
            path = folder / entity / f"{entity}_{start // PAGE + 1}.json"
            path.write_text(json.dumps(page, ensure_ascii=False), encoding="utf-8")
    (folder / "complete").touch()


def pages_of(folder: Path, snapshot: Path | None) -> Path:
    """The user's pages, or else ones that are made once."""
    pages = snapshot or folder / "snapshot"
    if snapshot is None and not (pages / "complete").exists():
        make_snapshot(pages)
    return pages


def convert_afresh(binary: Path, home: Path, pages: Path) -> None:
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(pages, home / "kg", copy_function=os.link)
    once([binary, "convert", "--all", "--offline"], home)


def report(binary: Path, folder: Path, snapshot: Path | None) -> None:
    home, pages = folder / "project", pages_of(folder, snapshot)
    kg = home / "kg"

    def start_afresh() -> None:
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(pages, kg, copy_function=os.link)
        once([binary, "init"], home)

    def convert() -> Cost:
        return once([binary, "convert", "--all", "--offline"], home)

    def edit(path: Path, old: str) -> None:
        text = path.read_text(encoding="utf-8")
        # A page is a link to the snapshot's, which must stay as it is.
        path.unlink()
        path.write_text(text.replace(old, old + "x", 1), encoding="utf-8")

    def copy(*names: str) -> Cost:
        script = " && ".join(f"cp --reflink=never kg/{name}.ttl copy-{name}" for name in names)
        return best(3, lambda: once(["sh", "-c", "rm -f copy-*"], home), lambda: once(["sh", "-c", script], home))

    costs = {"first run": best(3, start_afresh, convert)}
    costs["Python's `json.load` of the pages"] = once([sys.executable, "-c", PARSE], home)
    costs["rerun, nothing changed"] = best(3, lambda: None, convert)
    costs["one holdings page changed"] = best(3, lambda: edit(kg / "holdings/holdings_9.json", '"name": "'), convert)
    costs["`cp` of the three files that this rewrites"] = copy("holdings", "all", "allWithExtras")
    template = home / "templates/countries.shexml"
    costs["countries template changed"] = best(3, lambda: edit(template, "ehri:archivalHistory"), convert)
    costs["`cp` of the two large files that this rewrites"] = copy("all", "allWithExtras")
    size = sum(page.stat().st_size for page in kg.glob("*/*.json"))
    rows = (
        [name, f"{c.wall:.2f}", f"{c.user:.2f}", f"{c.system:.2f}", f"{c.megabytes:.0f}"] for name, c in costs.items()
    )
    table(f"The main job, on {size / 1e9:.1f} GB of pages", ["Run", "Wall s", "User s", "System s", "Peak MB"], rows)
    shutil.rmtree(home)
