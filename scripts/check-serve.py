#!/usr/bin/env python3
"""Uses `serve --sample` as people and programs do: in Chromium, under axe-core, and from rdflib and SPARQLWrapper.

Usage: check-serve.py EHRI_KG AXE_JS. Needs chromium on PATH.
"""

import contextlib
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import rdflib
import SPARQLWrapper
from playwright.sync_api import Browser, Page, expect, sync_playwright
from rdflib.compare import isomorphic
from rdflib.plugins.stores.sparqlstore import SPARQLStore

BASE = "http://lod.ehri-project-test.eu/"
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
RICO = rdflib.Namespace("https://www.ica.org/standards/RiC/ontology#")
EVERYTHING = "SELECT * { ?s ?p ?o } LIMIT 30"


@contextlib.contextmanager
def serving(binary: Path, folder: Path) -> Iterator[str]:
    command: list[str | Path] = [binary, "serve", "--sample", "--port", "0", "--quiet"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"at (http://\S+)/", line) for line in server.stderr or [])
            yield next(address[1] for address in found if address)
        finally:
            server.terminate()


def nested_record(graph: rdflib.Graph) -> list[str]:
    """The English names of a record that is part of another, of that other, its institution and its country."""
    rows = graph.query(
        """SELECT ?record ?fonds ?institution ?country {
            [] rico:title ?record ; rico:isOrWasIncludedIn ?top . ?top rico:title ?fonds ; rico:hasOrHadHolder ?holder .
            ?holder rico:name ?institution . [] rico:isOrWasLocationOfAgent ?holder ; rico:name ?country
            FILTER NOT EXISTS { ?top rico:isOrWasIncludedIn [] }
            FILTER (LANG(?record) = "en" && LANG(?fonds) = "en" && LANG(?institution) = "en")
        } ORDER BY ?record""",
        initNs={"rico": RICO},
    )
    first = next(iter(rows))
    assert isinstance(first, tuple)
    return [str(name) for name in first]


def from_search_to_country(page: Page, names: list[str]) -> list[str]:
    """With the keyboard alone. Gives the addresses that it passed."""
    record, fonds, institution, country = names
    page.goto("/")
    for _ in range(4):
        page.keyboard.press("Tab")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type(record.upper())
    page.keyboard.press("Enter")
    expect(page.locator(".hits mark").first).to_be_visible()
    passed = [page.url]
    breadcrumb = page.get_by_label("Breadcrumb")
    for within, name in [(page.locator(".hits"), record), (breadcrumb, institution), (breadcrumb, country)]:
        within.get_by_role("link", name=name, exact=True).first.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        passed.append(page.url)
        if name == record:
            expect(breadcrumb.get_by_role("link")).to_have_text([country, institution, fonds])
        if name == institution:
            expect(page.locator(".map circle")).to_be_visible()
            expect(page.locator("#parts")).to_contain_text(fonds)
    return passed


def through_a_query(page: Page) -> list[str]:
    page.goto("/query")
    page.get_by_role("link", name="Which institutions hold most?").click()
    passed = [page.url]
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert Path(download.value.path()).read_text(encoding="utf-8").startswith("institution,name,records")
    name = page.locator("tbody td a").first.inner_text()
    page.locator("tbody td a").first.click()
    expect(page.locator(".iri")).to_contain_text(name.split(":")[1])
    page.go_back()
    page.get_by_role("textbox").fill("SELECT *\n{ ?s rcio:name ?name }")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert").locator("mark")).to_have_text("rcio:name")
    return [*passed, page.url]


def problems_of(browser: Browser, site: str, addresses: list[str], axe: str) -> Iterator[str]:
    schemes: list[Literal["light", "dark"]] = ["light", "dark"]
    requests: list[str] = []
    for scheme, width in ((scheme, width) for scheme in schemes for width in (360, 1280)):
        page = browser.new_page(base_url=site, color_scheme=scheme, viewport={"width": width, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        for address in addresses:
            page.goto(address)
            page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
            page.evaluate(axe)
            where = f"{address:.70} ({scheme}, {width} wide)"
            for found in page.evaluate("axe.run({preload: false}).then(results => results.violations)"):
                yield f"{where}: {found['help']}: {found['nodes'][0]['html']:.200}"
            if page.evaluate("document.documentElement.scrollWidth") > width:
                yield f"{where}: it is wider than the window"
    yield from (f"{url} is loaded from another site" for url in requests if not url.startswith(site))


def in_chromium(site: str, names: list[str], axe: str) -> list[str]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        plain = browser.new_page(base_url=site, java_script_enabled=False)
        passed = from_search_to_country(plain, names) + through_a_query(plain)

        scripted, refused = browser.new_page(base_url=site), []
        scripted.on("console", lambda message: refused.append(message.text))
        scripted.goto("/")
        assert scripted.locator(".land").first.evaluate("land => land.getBBox().width") > 1000, "the map has no land"
        scripted.goto("/query/#query=" + urllib.parse.quote(EVERYTHING))
        expect(scripted.get_by_role("status")).to_have_text("30 rows")
        plain.goto("/")
        plain.locator(".tiles a").first.click()
        expect(plain.locator(".list li").first).to_be_visible()
        others = ["/", "/search", "/none", plain.url, scripted.url]
        return refused + list(problems_of(browser, site, passed + others, axe))


def from_python(site: str, graph: rdflib.Graph) -> None:
    for method in ("GET", "POST", "POST_FORM"):
        for results in ("xml", "json"):
            store = SPARQLStore(f"{site}/sparql", returnFormat=results, method=method, context_aware=False)
            assert set(rdflib.Graph(store).subject_objects(RICO.title)) == set(graph.subject_objects(RICO.title))
    client = SPARQLWrapper.SPARQLWrapper(f"{site}/sparql")
    client.setQuery("CONSTRUCT WHERE { ?s ?p ?o }")
    constructed = client.queryAndConvert()
    assert isinstance(constructed, rdflib.Graph) and isomorphic(constructed, graph)
    client.setQuery("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")
    client.setMethod(SPARQLWrapper.POST)
    client.setReturnFormat(SPARQLWrapper.JSON)
    counted = client.queryAndConvert()
    assert isinstance(counted, dict) and counted["results"]["bindings"][0]["n"]["value"] == str(len(graph))

    for subject in {subject for subject in graph.subjects() if str(subject).startswith(BASE)}:
        address = site + "/" + urllib.parse.quote(str(subject).removeprefix(BASE), safe="/%")
        assert set(rdflib.Graph().parse(address)) >= set(graph.triples((subject, None, None))), subject
    record = next(graph.subjects(RICO.title))
    trix = rdflib.Dataset().parse(f"{site}/{str(record).removeprefix(BASE)}?output=application/trix", format="trix")
    assert {triple for triple, _ in trix.store.triples((None, None, None))} == set(graph.triples((record, None, None)))


def main() -> int:
    binary, axe = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, serving(binary, Path(folder)) as site:
        graph = rdflib.Graph().parse(Path(folder, "kg", "allWithExtras.ttl"))
        from_python(site, graph)
        problems = in_chromium(site, nested_record(graph), axe)
    print(*problems, f"serve: {len(problems)} problems", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
