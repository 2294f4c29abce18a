"""Reads SHACL reports into a form that can be compared."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, parse

SH = "http://www.w3.org/ns/shacl#"
FIELDS = ["focusNode", "value", "resultSeverity", "sourceConstraintComponent", "sourceShape", "sourceConstraint"]

Node = NamedNode | BlankNode | Literal
Result = tuple[str, ...]


class Graph:
    """Every literal keeps its spelling, which a pyoxigraph store would not do."""

    def __init__(self, path: Path) -> None:
        self.triples: dict[Node, dict[str, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for quad in parse(path=path, format=RdfFormat.TURTLE, base_iri=path.resolve().as_uri()):
            if not isinstance(quad.subject, Triple) and not isinstance(quad.object, Triple):
                self.triples[quad.subject][quad.predicate.value].append(quad.object)

    def values(self, subject: Node, predicate: str) -> list[Node]:
        return self.triples.get(subject, {}).get(predicate, [])

    def one(self, subject: Node, predicate: str) -> Node:
        (value,) = self.values(subject, predicate)
        return value

    def subjects(self, predicate: str) -> list[Node]:
        return [subject for subject, properties in self.triples.items() if predicate in properties]

    def report(self) -> Node:
        (report,) = self.subjects(SH + "conforms")
        return report

    def messages(self, result: Node) -> list[Node]:
        return self.values(result, SH + "resultMessage")

    def structure(self, node: Node) -> str:
        """A path, with what its blank nodes hold in place of their labels."""
        if not isinstance(node, BlankNode):
            return str(node)
        parts = (f"{name} {self.structure(value)}" for name, values in self.triples[node].items() for value in values)
        return f"[{'; '.join(sorted(parts))}]"

    def results(self, report: Node, messages: Collection[Node] = ()) -> Counter[Result]:
        """Blank nodes other than paths are all alike. Of the messages, only those in `messages` count."""

        def fields(result: Node) -> Result:
            nodes = (self.values(result, SH + name) for name in FIELDS)
            terms = [" ".join("[]" if isinstance(it, BlankNode) else str(it) for it in each) for each in nodes]
            paths = map(self.structure, self.values(result, SH + "resultPath"))
            return (*terms, " ".join(paths), *sorted(str(it) for it in self.messages(result) if it in messages))

        return Counter(map(fields, self.values(report, SH + "result")))
