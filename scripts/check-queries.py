#!/usr/bin/env python3
"""Compares `query` with pyoxigraph on seeded random graphs and queries.

Usage: check-queries.py EHRI_KG [GRAPHS [SEED]]

The literals are in their canonical forms, since Oxigraph keeps no other.
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pyoxigraph as ox

PROLOGUE = "PREFIX : <urn:x:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "
NODES = [f":n{number}" for number in range(7)]
LINKS = [":p", ":q", "a"]
VALUES = {
    ":size": ["1", "2", "10", "-3", "2.5"],
    ":name": ["'Ada'", "'ada'@en", "'Łódź'@pl", "''", "'b c'@en-gb"],
    ":date": ["'1939-09-01'^^xsd:date", "'1945-05-08'^^xsd:date"],
}
TESTS = [
    "?size > 1",
    "?size * 2 <= 5 || !BOUND(?name)",
    "REGEX(STR(?name), '^a', 'i')",
    "LANGMATCHES(LANG(?name), 'en')",
    "DATATYPE(?size) = xsd:integer",
    "YEAR(?date) < 1940",
    "?a != ?b",
    "?b IN (:n1, :n2, :none)",
    "?a = :n3",
    "NOT EXISTS { ?a :q ?other }",
    "EXISTS { ?b :p ?other . ?other :size ?more FILTER (?more > 1) }",
]
AGGREGATES = [
    "COUNT(*)",
    "COUNT(?b)",
    "COUNT(DISTINCT ?c)",
    "SUM(?size)",
    "MAX(?date)",
    "MIN(?size)",
    "MAX(?b)",
    "MIN(STR(?a))",
    "AVG(?size)",
]
QUERIES_A_GRAPH = 25


class Maker(random.Random):
    def data(self) -> str:
        def statement() -> str:
            predicate = self.choice([*LINKS, *VALUES])
            return f"{self.choice(NODES)} {predicate} {self.choice(VALUES.get(predicate, NODES))} .\n"

        return PROLOGUE + "".join(statement() for _ in range(self.randrange(20, 90)))

    def node(self) -> str:
        return self.choice(["?a", "?a", "?b", "?b", "?c", self.choice(NODES)])

    def triple(self) -> str:
        name = self.choice(list(VALUES))
        path = self.choice([":p+", "^:q", ":p/:q", "(:p|a)", ":q*", "(:p/^:q)+", "?link"])
        rest = self.choice(
            [f"{name} ?{name[1:]}", f"{path} {self.node()}", *[f"{link} {self.node()}" for link in LINKS]]
        )
        return f"{self.node()} {rest} ."

    def group(self, depth: int) -> str:
        parts = [self.triple() for _ in range(self.randint(1, 3))]
        for _ in range(self.randrange(3) if depth else 0):
            inner, other = self.group(depth - 1), self.group(depth - 1)
            forms = [
                f"OPTIONAL {inner}",
                f"{inner} UNION {other}",
                f"MINUS {inner}",
                f"{{ SELECT DISTINCT ?a {inner} }}",
            ]
            parts.append(self.choice([*forms, "VALUES ?b { :n1 :n4 UNDEF }", self.triple()]))
        parts += [f"FILTER ({test})" for test in self.sample(TESTS, self.choice([0, 0, 1, 1, 2]))]
        return "{ " + " ".join(parts) + " }"

    def query(self) -> str:
        group, aggregate = self.group(2), self.choice(AGGREGATES)
        limit = f"LIMIT {self.randint(1, 9)} OFFSET {self.randrange(3)}"
        return self.choice(
            [
                f"SELECT * {group}",
                f"SELECT DISTINCT ?b (STRLEN(?name) AS ?length) {group}",
                f"SELECT ?a ({aggregate} AS ?n) {group} GROUP BY ?a",
                f"SELECT ({aggregate} AS ?n) (COUNT(*) AS ?rows) {group}",
                f"SELECT ?a (COUNT(*) AS ?n) {group} GROUP BY ?a HAVING (COUNT(*) > 1) ORDER BY DESC(?n) ?a {limit}",
                f"SELECT ?size ?a {group} ORDER BY DESC(?size) ?a {limit}",
                f"ASK {group}",
                f"CONSTRUCT {{ ?a :made ?b , ?name }} {group}",
                f"DESCRIBE ?a {group}",
            ]
        )


def comparable(results: object, query: str) -> object:
    if isinstance(results, ox.QueryBoolean):
        return bool(results)
    if isinstance(results, ox.QuerySolutions):
        names = sorted(results.variables, key=str)
        rows = [tuple(f"{name} {row[name]}" for name in names) for row in results]
        return rows if "ORDER BY" in query else Counter(rows)
    assert isinstance(results, ox.QueryTriples | ox.QuadParser)
    return {(triple.subject, triple.predicate, triple.object) for triple in results}


def ours(binary: Path, data: Path, query: str) -> object:
    is_graph = query.startswith(("CONSTRUCT", "DESCRIBE"))
    command: list[str | Path] = [binary, "query", query, "-f", "nt" if is_graph else "json", "--data", data]
    text = subprocess.run(command, capture_output=True, check=True).stdout
    if is_graph:
        return comparable(ox.parse(text, ox.RdfFormat.N_TRIPLES), query)
    return comparable(ox.parse_query_results(text, ox.QueryResultsFormat.JSON), query)


def main() -> int:
    binary = Path(sys.argv[1]).resolve()
    graphs, seed = (int(number) for number in (*sys.argv[2:], *["24", "1"][len(sys.argv) - 2 :]))
    maker, wrong, filled = Maker(seed), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data.ttl")
        for _ in range(graphs):
            data.write_text(maker.data(), encoding="utf-8")
            store = ox.Store()
            store.load(path=data)
            for query in (maker.query() for _ in range(QUERIES_A_GRAPH)):
                expected = comparable(store.query(PROLOGUE + query), query)
                filled += bool(expected)
                if ours(binary, data, query) != expected:
                    wrong += 1
                    print(f"{query}\ndiffers on\n{data.read_text(encoding='utf-8')}")
    print(f"queries: {wrong} of {graphs * QUERIES_A_GRAPH} differ from pyoxigraph; {filled} have an answer")
    return 1 if wrong or filled < graphs * QUERIES_A_GRAPH / 4 else 0


if __name__ == "__main__":
    sys.exit(main())
