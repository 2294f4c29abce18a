#!/usr/bin/env python3
"""Compares `validate` with pySHACL and with rudof's ShEx validator, on seeded random shapes and data.

Usage: check-validators.py EHRI_KG [ROUNDS]
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

import pyshacl
from pyrudof import Rudof
from shacl_report import SH, Graph

PREFIXES = f"""PREFIX : <http://example.org/>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX sh: <{SH}>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""
NODES = [f":n{number}" for number in range(8)]
PREDICATES = [":p", ":q", ":r"]
# There is no date, which pySHACL orders against numbers, and no tag with a region, which rudof cannot look up.
LITERALS = ["1", "2", "7", "2.5", '"a"', '"abc"', '"ab"@en', '"b"@en', '"c"@de']
SHAPES = 8
QUERIES = [
    "SELECT $this ?value { $this :q ?value FILTER NOT EXISTS { ?value :p $this } }",
    "SELECT DISTINCT $this { $this :p ?one, ?other FILTER (!sameTerm(?one, ?other)) }",
    "SELECT $this { OPTIONAL { $this :r ?any } FILTER (!bound(?any)) }",
]

Outcome = tuple[set[tuple[str, ...]], set[tuple[str, ...]]]


def data(random: Random) -> str:
    triples = [f"{node} a {random.choice([':A', ':B', ':C'])} ." for node in NODES]
    for _ in range(26):
        value = random.choice(random.choice([NODES, LITERALS]))
        triples.append(f"{random.choice(NODES)} {random.choice(PREDICATES)} {value} .")
    triples += [f":all :any {literal} ." for literal in LITERALS]
    return PREFIXES + "\n".join([":B rdfs:subClassOf :A .", *triples])


def path(random: Random, depth: int) -> str:
    if depth == 0 or random.random() < 0.5:
        return random.choice(PREDICATES)
    one, other = path(random, depth - 1), path(random, depth - 1)
    repeated = [f"[ sh:{name}Path {one} ]" for name in ("zeroOrMore", "oneOrMore", "zeroOrOne")]
    # pySHACL does not turn a sequence round inside an inverse, so only predicates are inverted.
    inverse = f"[ sh:inversePath {random.choice(PREDICATES)} ]"
    return random.choice([f"( {one} {other} )", f"[ sh:alternativePath ( {one} {other} ) ]", inverse, *repeated])


def shacl_constraint(random: Random, depth: int, of_property: bool) -> str:
    pick, count, terms = random.choice, random.randrange(3), NODES + LITERALS

    def inner() -> str:
        return f"[ {shacl_constraint(random, depth - 1, of_property=False)} ]"

    choices = [
        f"sh:class {pick([':A', ':B', ':C'])}",
        f"sh:datatype {pick(['xsd:integer', 'xsd:string', 'rdf:langString', 'xsd:decimal'])}",
        f"sh:nodeKind sh:{pick(['IRI', 'Literal', 'BlankNodeOrIRI'])}",
        f"sh:{pick(['min', 'max'])}{pick(['In', 'Ex'])}clusive 2",
        f"sh:{pick(['min', 'max'])}Length {count + 1}",
        f'sh:pattern "{pick(["^a", "B$", "[1-4]"])}" ; sh:flags "i"',
        f'sh:languageIn ( "{pick(["en", "de"])}" )',
        f"sh:{pick(['equals', 'disjoint'])} {pick(PREDICATES)}",
        f"sh:hasValue {pick(terms)}",
        f"sh:in ( {' '.join(random.sample(terms, 8))} )",
    ]
    if of_property:
        choices += [f"sh:minCount {count}", f"sh:maxCount {count}", "sh:uniqueLang true"]
    if depth > 0:
        choices += [f"sh:not {inner()}", f"sh:node {inner()}"]
        choices += [f"sh:{name} ( {inner()} {inner()} )" for name in ("and", "or", "xone")]
        nested = f"sh:property [ sh:path {path(random, 2)} ; {shacl_constraint(random, depth - 1, of_property=True)} ]"
        qualified = f"sh:qualifiedValueShape {inner()} ; sh:qualified{pick(['Min', 'Max'])}Count 1"
        closed = "sh:closed true ; sh:ignoredProperties ( rdf:type :q ) ; sh:property [ sh:path :p ]"
        choices += [nested, qualified, qualified] if of_property else [nested] * 12 + [closed]
    return pick(choices)


def validate(binary: Path, folder: Path, *options: str) -> Graph:
    command = [str(binary), "validate", "--data", "data.ttl", "--report", "ours.ttl", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    return Graph(folder / "ours.ttl")


def shacl(binary: Path, folder: Path, random: Random) -> Outcome:
    targets = ["sh:targetClass :A", "sh:targetSubjectsOf :p", "sh:targetObjectsOf :q", "sh:targetNode :n1, :n2"]
    constraints = [shacl_constraint(random, 3, of_property=False) for _ in range(SHAPES)]
    constraints.append(f'sh:sparql [ sh:select "PREFIX : <http://example.org/> {random.choice(QUERIES)}" ]')
    shapes = [f":S{at} a sh:NodeShape ; {random.choice(targets)} ; {it} ." for at, it in enumerate(constraints)]
    (folder / "shapes.ttl").write_text(PREFIXES + "\n".join(shapes), encoding="utf-8")
    _, report, _ = pyshacl.validate(str(folder / "data.ttl"), shacl_graph=str(folder / "shapes.ttl"))
    report.serialize(folder / "theirs.ttl", format="nt", encoding="utf-8")
    ours, theirs = validate(binary, folder, "--shapes", "shapes.ttl"), Graph(folder / "theirs.ttl")
    return set(ours.results(ours.report())), set(theirs.results(theirs.report()))


def value_expression(random: Random) -> str:
    shape = f"@:S{random.randrange(SHAPES)}"
    plain = [".", "IRI", "LITERAL", "xsd:integer", "MININCLUSIVE 2", "LITERAL MAXLENGTH 1", "LITERAL /^a/"]
    sets = ["[ @en~ ]", '[ 1 2 "a" :n1 :n2 ]', "[ <http://example.org/n>~ - :n3 ]", '[ "a"~ ]', "[ @de ]"]
    one, other = random.sample(plain[1:] + sets, 2)
    return random.choice([".", ".", one, shape, shape, f"{shape} OR {one}", f"NOT {one}", f"{one} OR {other}"])


def triple_expression(random: Random, depth: int) -> str:
    if depth == 0 or random.random() < 0.3:
        cardinality = random.choice(["", "?", "*", "*", "*", "+", "{0,2}"])
        return f"{random.choice([*PREDICATES, '^:p'])} {value_expression(random)} {cardinality}"
    parts = random.choice([" ; ", " ; ", " | "]).join(triple_expression(random, depth - 1) for _ in range(2))
    # rudof miscounts a group with bounds inside another group that repeats, so only the outer group has them.
    return f"( {parts} ) {random.choice(['', '', '?', '*', '+']) if depth == 2 else ''}"


def shex(binary: Path, folder: Path, random: Random) -> Outcome:
    shapes = []
    for number in range(SHAPES):
        expression = triple_expression(random, 2)
        # EXTRA may not be in a circle of shapes.
        extra = "" if "@:" in expression else random.choice(["", "EXTRA :p", "EXTRA :q :r"])
        closed = "CLOSED" if random.random() < 0.15 else ""
        # rudof passes a node if none of its triples fits any constraint, so one always does.
        shapes.append(f":S{number} {extra} {closed} {{ a . ? ; ^:any . ? ; {expression} }}")
    shapes += [":T0 @:S0 AND NOT @:S1", ":T1 @:S2 OR @:S3", "ABSTRACT :T2 { :p IRI * }"]
    shapes += [f":T3 EXTENDS @:T2 {{ :q {random.choice(['.', 'IRI'])} + }}", ":T4 EXTENDS @:T3 { :p LITERAL + }"]
    labels = [f":S{number}" for number in range(SHAPES)] + [f":T{number}" for number in range(5)]
    (folder / "shapes.shex").write_text(PREFIXES + "\n".join(shapes), encoding="utf-8")
    (folder / "map").write_text(",\n".join(f"{node}@{label}" for node in NODES for label in labels), encoding="utf-8")
    rudof = Rudof()
    rudof.read_data(folder / "data.ttl")
    rudof.read_shex(folder / "shapes.shex")
    rudof.read_shapemap(folder / "map")
    theirs = {(entry.node.strip("<>"), entry.shape.strip("<>")) for entry in rudof.validate_shex().violations}
    report = validate(binary, folder, "--shapes", "shapes.shex", "--shape-map", "map")
    results = report.values(report.report(), SH + "result")
    return {tuple(report.one(it, SH + name).value for name in ("focusNode", "sourceShape")) for it in results}, {
        *theirs
    }


def main() -> int:
    binary, rounds, failed = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 40, 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for language, shapes in [(shacl, "shapes.ttl"), (shex, "shapes.shex")]:
            agreed = 0
            for seed in range(rounds):
                random = Random(seed)
                (folder / "data.ttl").write_text(data(random), encoding="utf-8")
                ours, theirs = language(binary, folder, random)
                agreed += len(ours & theirs)
                if ours != theirs:
                    failed += 1
                    print(f"FAILED {language.__name__} with seed {seed}")
                    print(f"  only ours: {sorted(ours - theirs)}\n  only theirs: {sorted(theirs - ours)}")
                    print(*((folder / file).read_text(encoding="utf-8") for file in (shapes, "data.ttl")), sep="\n")
            print(f"{language.__name__}: {agreed} violations in common in {rounds} rounds")
            failed += agreed == 0
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
