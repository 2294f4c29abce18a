"""Checks `publish` and `sync --to` against real stores on loopback: Oxigraph, and Debian's Virtuoso.

    stores.py BINARY [SEED]

Each store must end with the folder's graph, however often the run or the store fails on the way.
"""

import contextlib
import http.client
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyoxigraph as ox
from changing_portal import Collection, Handler, Portal, running, serve, wait_until

PROJECT = Path(__file__).resolve().parents[2] / "tests/fixtures/live"
DECIMAL = ox.NamedNode("http://www.w3.org/2001/XMLSchema#decimal")
TITLES = ['"quoted" \\u0041 \\', "} } ; CLEAR ALL #", "two\nlines\tand \x01", "Łódź שלום 😀 _:x", "100% & more+"]
BLANK_NODES = """
:Note _:[page.items.id IF page.items.town = "t1"] { :about @:Box ; :lists [page.items.title AS RDFList] }
"""
VIRTUOSO = """[Database]
DatabaseFile = store.db
[TempDatabase]
DatabaseFile = temporary.db
[Parameters]
ServerPort = 127.0.0.1:{}
DisableUnixSocket = 1
[HTTPServer]
ServerPort = 127.0.0.1:{}
ServerThreads = 8
"""


@dataclass
class Store:
    port: int
    query_path: str
    environment: dict[str, str] = field(default_factory=dict)

    def triples(self, graph: str | None) -> set[str]:
        pattern = f"GRAPH <{graph}> {{ ?s ?p ?o }}" if graph else "?s ?p ?o"
        form = urllib.parse.urlencode({"query": f"CONSTRUCT {{ ?s ?p ?o }} WHERE {{ {pattern} }}"}).encode()
        url = f"http://127.0.0.1:{self.port}{self.query_path}"
        request = urllib.request.Request(url, form, {"Accept": "text/turtle"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return by_value(reply.read())


def by_value(turtle: bytes) -> set[str]:
    """The triples, with each number and each blank node in one spelling."""
    dataset = ox.Dataset()
    for quad in ox.parse(turtle, ox.RdfFormat.TURTLE):
        value = quad.object
        if isinstance(value, ox.Literal) and value.datatype.value.endswith(("#decimal", "#integer")):
            value = ox.Literal(str(Decimal(value.value).normalize()), datatype=DECIMAL)
        dataset.add(ox.Quad(quad.subject, quad.predicate, value))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return {str(quad) for quad in dataset}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def oxigraph(folder: Path) -> Iterator[Store]:
    port, program = free_port(), Path(sys.executable).with_name("oxigraph")
    with running([program, "serve", "--bind", f"127.0.0.1:{port}"], log := folder / "oxigraph.log"):
        wait_until(lambda: "Listening" in log.read_text(), log)
        yield Store(port, "/query")


@contextlib.contextmanager
def virtuoso(folder: Path) -> Iterator[Store]:
    port = free_port()
    (folder / "virtuoso.ini").write_text(VIRTUOSO.format(free_port(), port))
    with running(["virtuoso-t", "+foreground"], log := folder / "server.log"):
        wait_until(lambda: "Server online" in log.read_text(), log)
        # A new database has this account.
        yield Store(port, "/sparql", {"EHRI_KG_STORE_USERNAME": "dba", "EHRI_KG_STORE_PASSWORD": "dba"})


class Proxy:
    """Stands before a store, counts the bytes that it gets, and loses requests and replies."""

    def __init__(self, store: Store, seed: int) -> None:
        self.sent, self.faults, self.allowance, chance = 0, 0.0, sys.maxsize, random.Random(seed)
        self.shows_login = False
        proxy = self

        class ProxyHandler(Handler):
            def do_POST(self) -> None:
                body, luck = self.body(), chance.random()
                if proxy.shows_login and body.startswith(b"update="):
                    return self.answer(200, b"<html>Log in</html>")
                if luck < proxy.faults / 2 or proxy.sent > proxy.allowance:
                    return self.answer(503 if luck < proxy.faults else 400, b"")
                with contextlib.closing(http.client.HTTPConnection("127.0.0.1", store.port)) as connection:
                    connection.request("POST", self.path, body, dict(self.headers))
                    reply = connection.getresponse()
                    text = reply.read()
                proxy.sent += len(body)
                with contextlib.suppress(OSError):
                    if challenge := reply.getheader("WWW-Authenticate"):
                        self.wfile.write(f"HTTP/1.0 401 No\r\nWWW-Authenticate: {challenge}\r\n\r\n".encode())
                    elif luck >= proxy.faults:
                        self.answer(reply.status, text)

        self.url = serve(ProxyHandler)


class Trial:
    """One project, its portal, and one graph in a store."""

    def __init__(self, binary: Path, home: Path, store: Store, path: str, graph: str | None, seed: int) -> None:
        shutil.copytree(PROJECT, home)
        (home / "boxes.shexml").write_text((PROJECT / "boxes.shexml").read_text() + BLANK_NODES)
        self.binary, self.home, self.store, self.graph, self.random = binary, home, store, graph, random.Random(seed)
        self.portal = Portal(
            {name: Collection(f"{name}(", ["data", name], {}) for name in ("boxes", "shelves", "links")}
        )
        self.boxes = self.portal.collections["boxes"].items
        self.boxes.update({f"b{number}": json.dumps(self.box(f"b{number}")) for number in range(400)})
        self.proxy, self.environment = Proxy(store, seed), os.environ | store.environment
        self.to = ["--to", self.proxy.url + path, *(["--graph", graph] if graph else [])]
        self.source = ["--no-extras", "--page-size", "50", "--portal", self.portal.url]

    def box(self, own_id: str) -> dict[str, Any]:
        weights = self.random.sample(["1.5", "1.50", "01.5", "2", "2.0", "0.25"], self.random.randrange(4))
        town, title = f"t{self.random.randrange(30)}", f"{self.random.choice(TITLES)} {self.random.randrange(99)}"
        return {"id": own_id, "title": title, "town": town, "weights": weights, "shelf": {"id": "s", "room": "north"}}

    def change(self, count: int) -> None:
        for _ in range(count):
            own_id = f"b{self.random.randrange(450)}"
            is_gone = own_id in self.boxes and self.random.random() < 0.2
            self.portal.change("boxes", "Box", own_id, None if is_gone else self.box(own_id))

    def run(self, status: int, *arguments: str, words: str = "", **environment: str) -> str:
        options: dict[str, Any] = {"cwd": self.home, "env": self.environment | environment, "text": True}
        done = subprocess.run([self.binary, *arguments], capture_output=True, check=False, **options)
        assert done.returncode == status and words in done.stderr, f"{arguments}: {done.returncode}\n{done.stderr}"
        return str(done.stdout + done.stderr)

    def difference(self, folder: str = "kg") -> set[str]:
        return self.store.triples(self.graph) ^ by_value((self.home / folder / "all.ttl").read_bytes())

    def publish(self, *flags: str, words: str = "") -> int:
        """Gives the number of bytes that the store got."""
        before = self.proxy.sent
        self.run(0, "publish", *self.to, *flags, words=words)
        assert not (wrong := self.difference()), sorted(wrong)[:10]
        return self.proxy.sent - before

    def check_publish(self) -> None:
        self.run(0, "convert", "--all", *self.source)
        whole = self.publish(words="takes to be equal")
        assert self.publish() < whole / 100

        for _ in range(2):
            self.change(6)
            self.run(0, "convert", "--all", "--refresh", *self.source)
        assert self.publish(words="sent to the store") < whole / 2

        # Something answers in the store's place, and the change would leave the count as it is.
        box = next(box for box in map(json.loads, self.boxes.values()) if len(box["weights"]) == 1)
        for key, value in ("title", "Lost on the way"), ("weights", ["0.50"]):
            box[key] = value
            self.portal.change("boxes", "Box", box["id"], box)
            self.run(0, "convert", "--all", "--refresh", *self.source)
            self.proxy.shows_login = True
            self.run(1, "publish", *self.to, words="login page")
            self.proxy.shows_login = False
            assert self.publish(words="sent to the store") < whole / 2

        # The store fails in the middle of a load.
        self.proxy.allowance = self.proxy.sent + whole // 2
        self.run(1, "publish", *self.to, "--replace", words="400")
        self.proxy.allowance = sys.maxsize
        assert self.publish() < whole * 0.75

        # Another folder does not take the graph over unasked. Once it has, the first one finds the count wrong.
        everything = dict(self.boxes)
        for own_id in list(self.boxes)[300:]:
            del self.boxes[own_id]
        self.run(0, "convert", "--all", "--dir", "other", *self.source)
        self.run(2, "publish", "--dir", "other", *self.to, words="not published from this folder")
        self.run(0, "publish", "--dir", "other", *self.to, "--replace")
        self.publish(words="should have")
        self.run(1, "publish", "--dir", "other", *self.to, words="--replace")
        self.boxes.update(everything)

        if self.store.environment:
            wrong = "not-the-password"
            assert wrong not in self.run(1, "publish", *self.to, words="401", EHRI_KG_STORE_PASSWORD=wrong)

    def check_sync(self) -> None:
        command: list[str | Path] = [self.binary, "sync", "--every", "1", *self.source, *self.to]
        log, self.proxy.faults = self.home / "sync.log", 0.15
        for _ in range(8):
            with running(command, log, env=self.environment):
                for _ in range(self.random.randrange(1, 6)):
                    self.change(self.random.randrange(4))
                    time.sleep(self.random.random() / 2)
        with running(command, log, env=self.environment):
            self.change(3)
            self.run(0, "convert", "--all", "--dir", "fresh", *self.source)
            wait_until(lambda: not self.difference("fresh"), log)
        # A count that was wrong on the way would have been mended by a load, which hides the fault.
        assert "should have" not in log.read_text(), log.read_text()


def main() -> None:
    binary, seed = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 1
    # Oxigraph's default graph is apart from the others, and Virtuoso has none.
    plans: list[tuple[Any, list[tuple[str, str | None]]]] = [
        (oxigraph, [("/update", "urn:graph:a"), ("/store", "http://example.org/g?b&c#d"), ("/store", None)]),
        (virtuoso, [("/sparql-auth", "urn:graph:a"), ("/sparql-graph-crud-auth", "http://example.org/g?b&c#d")]),
    ]
    for start, targets in plans:
        with tempfile.TemporaryDirectory() as scratch, start(Path(scratch)) as store:
            trials: list[Trial] = []
            for number, (path, graph) in enumerate(targets):
                trials.append(trial := Trial(binary, Path(scratch, str(number)), store, path, graph, seed + number))
                trial.check_publish()
                trial.check_sync()
                assert not any(each.difference("fresh") for each in trials), "another graph has changed"
                print(f"{start.__name__} at {path}, {graph or 'the default graph'}: passed", flush=True)


if __name__ == "__main__":
    main()
