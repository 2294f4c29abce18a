#!/usr/bin/env python3
"""Checks `ehri-kg link`: the shipped recipes against a real SPARQL server on loopback, and the quality of matching.

Needs the `oxigraph` command (pip install oxigraph). With the shared folder, it also scores DBLP-ACM.
"""

import argparse
import csv
import io
import re
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import made_up_games

Checks = Iterator[tuple[str, bool]]
Pairs = set[tuple[str, str]]

PREFIXES = """
@prefix bnf-onto: <http://data.bnf.fr/ontology/bnf-onto/> .
@prefix dbo: <http://dbpedia.org/ontology/> .
@prefix dbr: <http://dbpedia.org/resource/> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix frbr-rda: <http://rdvocab.info/uri/schema/FRBRentitiesRDA/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix shoah: <http://dati.cdec.it/lod/shoah/> .
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
# The ids are made up. Each line is one trap: BnF's works, Wikidata's items, and the links to expect.
TRAPS: list[tuple[list[tuple[str, str, int]], list[tuple[str, list[str], list[int]]], Pairs]] = [
    (
        [("10000001b", "Doom", 1993), ("100000022", "Doom", 2016)],
        [("Q1", ["DOOM"], [2016]), ("Q2", ["Doom"], [1993, 1995])],
        {("Q2", "10000001b"), ("Q1", "100000022")},
    ),
    (
        [("10000003c", "L'Épée  d'or", 1999)],
        [("Q3", ["Golden Sword", "l’epee d’or!"], [1999])],
        {("Q3", "10000003c")},
    ),
    (
        [("10000004d", "Golf", 1984), ("10000005f", "Golf", 1984), ("10000006g", "Golf", 1984)],
        [("Q4", ["Golf"], [1984]), ("Q5", ["Golf"], [1984])],
        set(),
    ),
    ([("10000007h", "Other Year", 2001)], [("Q6", ["Other Year"], [2002])], set()),
    ([("10000008j", "No Year", 2003)], [("Q7", ["No Year"], [])], {("Q7", "10000008j")}),
    ([("10000009k", "Linked", 2004)], [("Q8", ["Linked"], [2004])], set()),
    ([("10000010m", "Held by a Series", 2005)], [("Q9", ["Held by a Series"], [2005])], set()),
    ([("10000011n", "Has Another Id", 2006)], [("Q10", ["Has Another Id"], [2006])], set()),
    *(
        ([(f"2{n:07}x", f"Game {n}", 2000)], [(f"Q{n}", [f"Game {n}", f"Jeu {n}"], [2000])], {(f"Q{n}", f"2{n:07}x")})
        for n in range(100, 160)
    ),
]
OTHER_FACTS = """
wd:Q8 wdt:P268 "10000009k" . wd:Q999 wdt:P31 wd:Q7058673 ; wdt:P268 "10000010m" . wd:Q10 wdt:P268 "99999999z" .
dbr:German_language a dbo:Language ; dbo:iso6392Code "ger", "deu" ; dbo:iso6393Code "deu" .
<http://dati.cdec.it/lod/shoah/person/ada-1901> foaf:name "Ada Esempio" ; shoah:dateOfBirth "19010203" .
<http://dati.cdec.it/lod/shoah/person/ada-1920> foaf:name "Ada Esempio" ; shoah:dateOfBirth "19200101" .
"""
PEOPLE_PAGE = """{"data": {"AuthoritativeSet": {"authorities": {"items": [{"id": "ehri_pers-1", "identifier": "1",
"description": {"name": "A. E.", "otherFormsOfName": ["Esempio, Ada (1901-1944)"],
"dates": [{"startDate": "1901-02-03"}]}
}], "pageInfo": {"hasNextPage": false}}}}}"""
HOLDINGS_PAGE = """{"data": {"documentaryUnits": {"items": [
{"descriptions": [{"languageOfMaterial": ["deu", "ger", "mul"]}, {"languageOfMaterial": ["deu"]}]}]}}}"""


def facts() -> str:
    lines = [PREFIXES, OTHER_FACTS]
    for works, items, _ in TRAPS:
        for ark, title, year in works:
            lines.append(
                f'<http://data.bnf.fr/ark:/12148/cb{ark}#about> a frbr-rda:Work ; rdfs:label "{title} : jeu vidéo"@fr ;'
                f" bnf-onto:firstYear {year} ."
            )
        for item, labels, years in items:
            lines.append(f"wd:{item} wdt:P31 wd:Q7889 .")
            lines += [f'wd:{item} rdfs:label "{text}"@{tag} .' for text, tag in zip(labels, ["en", "fr"], strict=False)]
            lines += [f'wd:{item} wdt:P577 "{year}-06-01T00:00:00Z"^^xsd:dateTime .' for year in years]
    return "\n".join(lines)


@contextmanager
def endpoint(oxigraph: str, folder: Path) -> Iterator[str]:
    (folder / "facts.ttl").write_text(facts(), encoding="utf-8")
    store = ["--location", str(folder / "store")]
    subprocess.run([oxigraph, "load", *store, "--file", str(folder / "facts.ttl")], check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    server = subprocess.Popen([oxigraph, "serve-read-only", *store, "--bind", f"127.0.0.1:{port}"])
    try:
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/query"
    finally:
        server.terminate()
        server.wait()


def run(binary: Path, folder: Path, *arguments: str) -> str:
    done = subprocess.run([binary, *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        print(done.stderr, file=sys.stderr)
    return done.stdout


def recipes(binary: Path, oxigraph: str, folder: Path) -> Checks:
    expected = {pair for _, _, pairs in TRAPS for pair in pairs}

    def statements(text: str) -> Pairs:
        return set(re.findall(r'^(Q\d+),"""(\w+)""",Q19938912,\+[\d-]{10}T00:00:00Z/11$', text, re.MULTILINE))

    with endpoint(oxigraph, folder) as url:
        games = ["link", "video-games", *(f"--source={name}={url}" for name in ["left", "right", "linked"])]
        whole = run(binary, folder, *games)
        yield "video games: the header", whole.startswith("qid,P268,S248,s813\n")
        yield "video games: the links", statements(whole) == expected and whole.count("\n") == len(expected) + 1
        review = folder / "video-games.review.csv"
        yield "video games: three against two go to review", review.read_text("utf-8").count(",ambiguous,") == 6

        run(binary, folder, "init")
        recipe = folder / "recipes/video-games.toml"
        small_pages = re.sub(r"page-size = \d+\n", "", recipe.read_text("utf-8")).replace("delay = 1", "delay = 0")
        recipe.write_text(small_pages.replace("\nquery =", "\npage-size = 7\nquery ="), "utf-8")
        yield "video games: pages of 7 rows", statements(run(binary, folder, *games, "--refresh")) == expected

        for name, page in [("people", PEOPLE_PAGE), ("holdings", HOLDINGS_PAGE)]:
            (folder / "kg" / name).mkdir(parents=True)
            (folder / "kg" / name / f"{name}_1.json").write_text(page, "utf-8")
        run(binary, folder, "map", "-m", "templates/people.shexml", "-o", "kg/people.ttl")
        base, same = "http://lod.ehri-project-test.eu", "<http://www.w3.org/2002/07/owl#sameAs>"
        run(binary, folder, "link", "people-cdec", f"--source=right={url}", "-o", "people.ttl")
        people = (folder / "people.ttl").read_text("utf-8")
        person = f"<{base}/vocabularies/ehri-pers/1> {same} <http://dati.cdec.it/lod/shoah/person/ada-1901> .\n"
        yield "people: another name, and the year of birth", people == person
        languages = run(binary, folder, "link", "languages-dbpedia", f"--source=right={url}")
        german = "<http://dbpedia.org/resource/German_language>"
        codes = [f"<{base}/languages/{code}> {same} {german} ." for code in ["deu", "ger"]]
        yield "languages: two codes for one language", languages.splitlines() == codes

    decided = review.read_text("utf-8").replace("\n,10000005f,Q4,", "\naccept,10000005f,Q4,")
    review.write_text(decided, "utf-8")
    again = statements(run(binary, folder, *games, "--review", review.name))
    yield "video games: an accepted pair, from the cache alone", again == expected | {("Q4", "10000005f")}

    with (folder / "ehri-kg.toml").open("a", encoding="utf-8") as configuration:
        configuration.write('\n[[extra]]\nfile = "people.ttl"\n')
    run(binary, folder, "convert", "--all", "--sample", "--dir", "sample")
    yield "people: the links are an extra", "ada-1901" in (folder / "sample/allWithExtras.ttl").read_text("utf-8")


def pairs_in(text: str) -> Pairs:
    return {(row[0], row[1]) for row in list(csv.reader(io.StringIO(text)))[1:]}


def quality(binary: Path, folder: Path, name: str, files: list[Path], goals: dict[str, tuple[float, float]]) -> Checks:
    """`goals` has the least precision and F1 for each set of options."""
    truth = pairs_in(files[2].read_text("utf-8"))
    call = ["link", str(files[0]), str(files[1]), "--id=id", "--label=title", "--year=year", "--encoding=latin1"]
    for options, (least_precision, least_f1) in goals.items():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        found = pairs_in(run(binary, folder, *call, *options.split()))
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        right = len(found & truth)
        precision, f1 = right / max(len(found), 1), 2 * right / (len(found) + len(truth))
        figures = f"precision {precision:.4f}, recall {right / len(truth):.4f}, F1 {f1:.4f}, {seconds:.2f} CPU s"
        yield (
            f"{name} {options or 'exact'}: {len(found)} links, {figures}",
            precision >= least_precision and f1 >= least_f1,
        )


def all_checks(binary: Path, shared: Path | None, oxigraph: str, folder: Path) -> Checks:
    yield from recipes(binary, oxigraph, folder)
    made_up_games.write(folder, 10_000, seed=3)
    goals = {"": (0.98, 0.78), "--fuzzy": (0.98, 0.92), "--fuzzy --also studio": (0.99, 0.95)}
    yield from quality(binary, folder, "games", [folder / f"{name}.csv" for name in ["left", "right", "truth"]], goals)
    if shared:
        files = [shared / "linking/dblp-acm" / name for name in ["DBLP2.csv", "ACM.csv", "DBLP-ACM_perfectMapping.csv"]]
        goals = {"": (0.995, 0.948), "--fuzzy": (0.995, 0.985), "--fuzzy --also authors": (0.995, 0.994)}
        yield from quality(binary, folder, "DBLP-ACM", files, goals)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("shared", type=Path, nargs="?", help="a folder that holds linking/dblp-acm/")
    arguments = parser.parse_args()
    oxigraph = shutil.which("oxigraph", path=Path(sys.executable).parent) or shutil.which("oxigraph")
    if not oxigraph:
        parser.error("there is no `oxigraph` command; pip install oxigraph")
    shared, outcomes = arguments.shared and arguments.shared.resolve(), []
    with tempfile.TemporaryDirectory() as folder:
        for name, has_passed in all_checks(arguments.binary.resolve(), shared, oxigraph, Path(folder)):
            print("ok  " if has_passed else "FAIL", name)
            outcomes.append(has_passed)
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
