"""`query` and `serve` on a portal of the real one's size, beside Oxigraph and Virtuoso."""

import contextlib
import json
import math
import os
import random
import re
import shutil
import subprocess
import sys
import time
import tomllib
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from changing_portal import running, wait_until
from measure import Cost, best, once, table
from portal import convert_afresh, pages_of
from stores import VIRTUOSO, free_port

OXIGRAPH = Path(sys.executable).with_name("oxigraph")
GRAPH = "kg/allWithExtras.ttl"
CONFIGURATION = Path(__file__).resolve().parents[2] / "ehri-kg.toml"
MORE_FOR_VIRTUOSO = "NumberOfBuffers = 340000\nMaxDirtyBuffers = 250000\nDirsAllowed = ..\n[HTTPServer]"
# wrk asks for a random line of the file that it is given, and reports the 99th percentile and the failures.
SCRIPT = """
local paths = {}
function init(arguments) for line in io.lines(arguments[1]) do paths[#paths + 1] = line end end
function request() return wrk.format("GET", paths[math.random(#paths)]) end
function done(summary, latency)
  local failures = summary.errors.status + summary.errors.timeout + summary.errors.read
  print("figures", summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3, failures)
end
"""


def ask(endpoint: str, query: str) -> tuple[float, list[list[tuple[str, str]]]]:
    """Seconds, and the rows without their order."""
    form = urllib.parse.urlencode({"query": query}).encode()
    request = urllib.request.Request(endpoint, form, {"Accept": "application/sparql-results+json"})
    start = time.perf_counter()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        body = reply.read()
    seconds, rows = time.perf_counter() - start, json.loads(body)["results"]["bindings"]
    return seconds, sorted(sorted((name, term["value"]) for name, term in row.items()) for row in rows)


def read_questions(path: Path | None, home: Path) -> dict[str, str]:
    """A file has its prefixes, and then each question after `## name`. The default is the project's examples."""
    if path:
        prologue, *parts = path.read_text(encoding="utf-8").split("\n## ")
        return {name: f"{prologue}\n{text}" for name, text in (part.split("\n", 1) for part in parts)}
    with (home / GRAPH).open(encoding="utf-8") as lines:
        prologue = "".join(f"PREFIX{line[7:-2]}" for line in lines if line.startswith("@prefix"))
    examples = tomllib.loads(CONFIGURATION.read_text(encoding="utf-8"))["browse"]["question"]
    # Stores may choose other rows for a LIMIT or a SAMPLE.
    return {it["title"]: prologue + it["query"] for it in examples if not re.search("LIMIT|SAMPLE", it["query"])}


@contextlib.contextmanager
def ours(binary: Path, home: Path) -> Iterator[tuple[str, int]]:
    port, log = free_port(), home / "serve.log"
    log.unlink(missing_ok=True)
    with running([binary, "serve", "--port", str(port), "--query-timeout", "300"], log) as process:
        wait_until(lambda: "serving" in log.read_text(), log, 600)
        yield f"http://127.0.0.1:{port}", process.pid


@contextlib.contextmanager
def oxigraph(home: Path) -> Iterator[str]:
    port, log = free_port(), home / "oxigraph.log"
    log.unlink(missing_ok=True)
    with running([OXIGRAPH, "serve-read-only", "--location", "oxigraph", "--bind", f"127.0.0.1:{port}"], log):
        wait_until(lambda: "Listening" in log.read_text(), log)
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def virtuoso(home: Path) -> Iterator[str]:
    folder, sql_port, port = home / "virtuoso", free_port(), free_port()
    folder.mkdir()
    (folder / "virtuoso.ini").write_text(
        VIRTUOSO.format(sql_port, port).replace("[HTTPServer]", MORE_FOR_VIRTUOSO.replace("..", str(home.resolve())))
    )
    with running(["virtuoso-t", "+foreground"], log := folder / "server.log"):
        wait_until(lambda: "Server online" in log.read_text(), log)
        load = f"exec=ld_add('{(home / GRAPH).resolve()}', 'urn:graph'); rdf_loader_run(); checkpoint;"
        subprocess.run(["isql-vt", f"127.0.0.1:{sql_port}", "dba", "dba", load], capture_output=True, check=True)
        yield f"http://127.0.0.1:{port}/sparql?default-graph-uri=urn:graph"


def loading(binary: Path, home: Path) -> None:
    question = "SELECT (COUNT(*) AS ?n) { ?s a ?class }"
    index = home / "kg/.ehri-kg/index"
    costs = {
        "Oxigraph's `load`": once([OXIGRAPH, "load", "--location", "oxigraph", "--file", GRAPH], home),
        "`query`, making the index": best(
            3, lambda: shutil.rmtree(index, ignore_errors=True), lambda: once([binary, "query", question], home)
        ),
        "`query --data allWithExtras.ttl`": once([binary, "query", question, "--data", GRAPH], home),
        "`query`, with the index made": best(3, lambda: None, lambda: once([binary, "query", question], home)),
    }
    once([OXIGRAPH, "optimize", "--location", "oxigraph"], home)

    def cells(cost: Cost) -> list[str]:
        share = cost.cpu / costs["Oxigraph's `load`"].cpu
        return [f"{cost.wall:.3f}", f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}", f"{share:.3f}"]

    header = ["Run", "Wall s", "CPU s", "Peak MB", "CPU ÷ Oxigraph's"]
    table("To the first answer", header, ([name, *cells(cost)] for name, cost in costs.items()))


def answering(endpoints: dict[str, str], questions: dict[str, str]) -> None:
    times = {}
    for name, query in questions.items():
        answers = [min(ask(endpoint, query) for _ in range(3)) for endpoint in endpoints.values()]
        if any(rows != answers[0][1] for _, rows in answers):
            raise SystemExit(f"the stores answer {name} differently")
        times[name] = [seconds * 1000 for seconds, _ in answers]
    columns = zip(*times.values(), strict=True)
    times["**Geometric mean**"] = [math.exp(sum(map(math.log, column)) / len(column)) for column in columns]
    rows = ([name, *(f"{time:.1f}" for time in row)] for name, row in times.items())
    table("Questions over HTTP, in ms", ["Question", *endpoints], rows)


def under_load(site: str, paths: list[str], accept: str, connections: int, seconds: int, home: Path) -> list[float]:
    """Replies a second, and the milliseconds within which 99% came."""
    (home / "paths.txt").write_text("\n".join(paths))
    (home / "random.lua").write_text(SCRIPT)
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "-H", f"Accept: {accept}", "-s", "random.lua", site]
    printed = subprocess.run([*command, "paths.txt"], cwd=home, capture_output=True, text=True, check=True).stdout
    *figures, failures = map(float, printed.split("figures")[1].split())
    if failures:
        raise SystemExit(f"{site} failed {failures} requests")
    return figures


def own_megabytes(process: int) -> str:
    """Without the mapped index, which is the system's to keep or drop."""
    return f"{int(Path(f'/proc/{process}/status').read_text().split('RssAnon:')[1].split()[0]) / 1024:.0f}"


def serving(site: str, process: int, peer: str, home: Path, minutes: int) -> None:
    query = "SELECT ?record ?title { ?record a ehri:RecordSet ; rico:title ?title }"
    rows = [dict(row) for row in random.Random(1).choices(ask(f"{site}/sparql", query)[1], k=100_000)]
    pages = [urllib.parse.quote(urllib.parse.urlsplit(row["record"]).path, safe="/%") + ".html" for row in rows]
    descriptions = ["/query?" + urllib.parse.urlencode({"query": f"DESCRIBE <{row['record']}>"}) for row in rows]
    chance, searches = random.Random(2), []
    for words in (row["title"].split() for row in rows):
        start = chance.randrange(max(len(words), 1))
        searches.append("/search?" + urllib.parse.urlencode({"q": " ".join(words[start:][: chance.randint(1, 3)])}))
    loads = {
        "Oxigraph: `DESCRIBE` of a record": (peer, descriptions, "text/turtle", 8),
        "A record's page": (site, pages, "text/html", 8),
        "Search for one to three words of a title": (site, searches, "text/html", os.cpu_count() or 1),
    }
    figures = ([name, *(f"{it:,.1f}" for it in under_load(*load, 20, home))] for name, load in loads.items())
    table("Under `wrk`", ["Request", "A second", "99% within, ms"], figures)
    mixed = [*pages, *searches[:2000], *(path.replace("/query", "/sparql") for path in descriptions[:2000])]
    sizes = [own_megabytes(process) for _ in range(minutes) if under_load(site, mixed, "text/turtle", 8, 60, home)]
    print(f"\nMB of its own memory after each minute of pages, searches and queries: {', '.join(sizes)}")


def report(binary: Path, folder: Path, snapshot: Path | None, questions: Path | None, minutes: int) -> None:
    home = folder / "reading"
    convert_afresh(binary, home, pages_of(folder, snapshot))
    loading(binary, home)
    with ours(binary, home) as (site, process), oxigraph(home) as peer:
        with virtuoso(home) as other:
            endpoints = {"ehri-kg": f"{site}/sparql", "Oxigraph": f"{peer}/query", "Virtuoso": other}
            answering(endpoints, read_questions(questions, home))
        serving(site, process, peer, home, minutes)
    shutil.rmtree(home)
