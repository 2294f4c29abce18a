"""Small changes to one baseline mapping, to show which source, format or feature is slow."""

import bz2
import gzip
import json
import os
import sqlite3
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import openpyxl
from measure import Cost, count_lines, into, once, table
from workloads import BASE, Maker, fields, listed, write_csv, write_text, xml

ROWS = 200_000
COLUMNS = ["id", "name", "kind", "size", "grp"]
SELECT = "sql: SELECT * FROM item"
# Sequences that each server can count through without a table.
SERVERS = {
    "EHRI_KG_TEST_POSTGRES": ("PostgreSQL", f"generate_series(1, {ROWS}) seq"),
    "EHRI_KG_TEST_MYSQL": ("MariaDB", f"seq_1_to_{ROWS}"),
}


@dataclass(frozen=True)
class Case:
    name: str
    source: str = "items.csv"
    query: str = "csvperrow"
    members: str = fields(COLUMNS)
    declarations: str = ""
    subject: str = ":[s.i.id]"
    value: str = "[s.i.name]"
    output: str = "nt"

    def mapping(self) -> str:
        return (
            f"PREFIX : <{BASE}>\nSOURCE s <{self.source}>\nITERATOR i <{self.query}> {{ {self.members} }}\n"
            f"{self.declarations}\n"
            f":Item {self.subject} {{ a :Item ; :name {self.value} ; :kind :[s.i.kind] ; :size [s.i.size] }}\n"
        )


def make(folder: Path) -> None:
    maker = Maker(7)
    rows = [[f"i{n}", f"{maker.title()} {n}", maker.word(), maker.number(10**6), n % 2000] for n in range(ROWS)]
    items = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
    write_csv(folder / "items.csv", COLUMNS, rows)
    write_csv(folder / "groups.csv", ["member", "grp"], ([f"m{n}", n % 2000] for n in range(20_000)))
    write_csv(folder / "tiny.csv", COLUMNS, rows[:2])
    (folder / "items.csv.gz").write_bytes(gzip.compress((folder / "items.csv").read_bytes()))
    (folder / "items.csv.bz2").write_bytes(bz2.compress((folder / "items.csv").read_bytes()))
    write_text(folder / "items.jsonl", listed("", map(json.dumps, items), "\n", "\n"))
    write_text(folder / "items.json", listed('{"items": [', map(json.dumps, items), ",", "]}"))
    deep = (json.dumps(item)[:-1] + ", " + '"in": {' * 12 + '"leaf": "x"' + "}" * 13 for item in items)
    write_text(folder / "deep.json", listed("[", deep, ",", "]"))
    write_text(folder / "items.xml", listed("<items>", (xml("item", item) for item in items), "\n", "</items>"))
    turtle = (f':{key} :name "{name}" ; :kind "{kind}" ; :size {size} .' for key, name, kind, size, _ in rows)
    write_text(folder / "items.ttl", listed(f"@prefix : <{BASE}> .\n", turtle, "\n", "\n"))
    (folder / "items.db").unlink(missing_ok=True)
    with sqlite3.connect(folder / "items.db") as database:
        database.execute(f"CREATE TABLE item ({', '.join(COLUMNS)})")
        database.executemany("INSERT INTO item VALUES (?, ?, ?, ?, ?)", rows)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [COLUMNS, *rows]:
        sheet.append(row)
    book.save(folder / "items.xlsx")
    (folder / "f.rhai").write_text('fn label(name) { "Item " + name }')
    (folder / "F.scala").write_text('class F { def label(name: String): String = "Item " + name }')
    (folder / "kinds.shexml").write_text(f"MATCHER m <{' & '.join(f'{w} AS {w.upper()}' for w in maker.words)}>")


def cases() -> Iterator[Case]:
    yield Case("CSV to N-Triples (the baseline)")
    yield Case("gzip", "items.csv.gz")
    yield Case("bzip2", "items.csv.bz2")
    yield Case("Excel", "items.xlsx")
    yield Case("JSON Lines", "items.jsonl", "jsonpath: $")
    yield Case("JSON array", "items.json", "jsonpath: $.items[*]")
    yield Case("JSON filter", "items.json", "jsonpath: $.items[?(@.size >= 0)]")
    yield Case("JSON descendants, read whole", "items.json", "jsonpath: $..items[*]")
    nested = fields(COLUMNS) + " ITERATOR n <in> {" * 12 + " FIELD leaf <leaf> " + "}" * 12
    yield Case("JSON nested 12 deep", "deep.json", "jsonpath: $[*]", nested, value=f"[s.i{'.n' * 12}.leaf]")
    in_xml = fields(COLUMNS).replace("<id>", "<@id>")
    yield Case("XML, plain paths", "items.xml", "xpath: //item", in_xml)
    yield Case("XML, one full XPath", "items.xml", "xpath: //item", in_xml.replace("<name>", "<upper-case(name[1])>"))
    yield Case("SQLite", "jdbc:sqlite:items.db", SELECT)
    for variable, (server, numbers) in SERVERS.items():
        if url := os.environ.get(variable):
            columns = "seq AS id, md5(concat(seq)) AS name, seq % 999 AS kind, seq * 7 AS size"
            yield Case(server, url, f"sql: SELECT {columns} FROM {numbers}")
    pattern = f"PREFIX : \\<{BASE}\\> SELECT * {{ ?id :name ?name ; :kind ?kind ; :size ?size }}"
    yield Case("SPARQL on a Turtle file", "items.ttl", f"sparql: {pattern}")
    for name, extension in {"Turtle": "ttl", "TriG": "trig", "N-Quads": "nq", "RDF/XML": "rdf"}.items():
        yield Case(f"to {name}", output=extension)
    yield Case("to JSON-LD", output="jsonld")
    yield Case("a Rhai call a record", declarations="FUNCTIONS f <rhai: f.rhai>", value="[f.label(s.i.name)]")
    yield Case("a Scala call a record", declarations="FUNCTIONS f <scala: F.scala>", value="[f.label(s.i.name)]")
    yield Case("a built-in call a record", value="[upper(s.i.name)]")
    yield Case("a regular expression a record", value='[replaceAll(s.i.name, " +", "-")]')
    yield Case("20,000-entry matcher", declarations="IMPORT <kinds.shexml>", value="[s.i.kind MATCHING m]")
    yield Case("counter as subject", declarations="AUTOINCREMENT n <1>", subject=":[n]")
    yield Case("blank node as subject", subject="_:[s.i.id]")
    yield Case("a list a record", value="[s.i.name UNION s.i.kind AS RDFList]")
    join = f"SOURCE t <groups.csv> ITERATOR g <csvperrow> {{ {fields(['member', 'grp'])} }}"
    join += " EXPRESSION both <s.i JOIN t.g ON s.i.grp = t.g.grp>"
    yield Case("many-to-many join", declarations=join, value=":[both.member]")


def time_case(binary: Path, folder: Path, case: Case, runs: int) -> tuple[Cost, int]:
    (folder / "case.shexml").write_text(case.mapping())
    command: list[str | Path] = [binary, "map", "-m", "case.shexml", "-o"]
    cost = into(folder / f"out.{case.output}", [*command, f"out.{case.output}"], runs)
    if case.output != "nt":
        once([*command, "out.nt"], folder)
    return cost, count_lines(folder / "out.nt")


def report(binary: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "kinds.shexml").exists():
        make(folder)
    results = {case.name: time_case(binary, folder, case, 5) for case in cases()}
    baseline = next(cases())
    (folder / "case.shexml").write_text(baseline.mapping())
    library: list[str | Path] = [binary.parent / "examples/library", "case.shexml"]
    triples = int(subprocess.run(library, cwd=folder, capture_output=True, check=True).stdout)
    results["library call, to oxrdf quads"] = into(folder / "none", library, 5), triples

    per_triple = {name: cost.cpu / triples for name, (cost, triples) in results.items()}
    rows = [
        [name, f"{triples:,}", f"{cost.wall:.3f}", f"{cost.cpu:.3f}", f"{cost.megabytes:.0f}"]
        + [f"{per_triple[name] / per_triple[baseline.name]:.1f}"]
        for name, (cost, triples) in sorted(results.items(), key=lambda result: -per_triple[result[0]])
    ]
    table("Everywhere else", ["Case", "Triples", "Wall s", "CPU s", "Peak MB", "CPU a triple ÷ baseline"], rows)

    tiny = [Case("two rows of CSV", "tiny.csv")]
    tiny += [
        Case(f"with {c.name}", "tiny.csv", declarations=c.declarations, value=c.value)
        for c in cases()
        if "f.l" in c.value
    ]
    starts = ([case.name, f"{time_case(binary, folder, case, 20)[0].wall * 1000:.1f}"] for case in tiny)
    table("Start-up", ["Mapping", "Wall ms"], starts)
