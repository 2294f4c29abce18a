"""A portal on loopback that gives pages, single items and events, for running `sync` against."""

import base64
import contextlib
import json
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


@dataclass
class Collection:
    marker: str
    """Found in each query for a page of this collection."""
    path: list[str]
    """The keys that lead to the object that holds a page's items."""
    items: dict[str, str]
    """As JSON, by id."""


class Handler(BaseHTTPRequestHandler):
    """What the servers here have in common."""

    def log_message(self, *_: Any) -> None:
        pass

    def body(self) -> bytes:
        return self.rfile.read(int(self.headers["Content-Length"]))

    def answer(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def serve(handler: type[Handler]) -> str:
    """Gives the address of a server that runs until the process ends."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class Portal:
    def __init__(self, collections: dict[str, Collection]) -> None:
        self.collections, self.changed = collections, threading.Condition()
        self.events: list[str] = []
        portal = self

        class PortalHandler(Handler):
            def do_POST(self) -> None:
                with portal.changed:
                    reply = portal.reply(**json.loads(self.body()))
                self.answer(200, reply.encode())

            def do_GET(self) -> None:
                sent = int(self.headers.get("Last-Event-Id", len(portal.events)))
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                with contextlib.suppress(OSError):
                    while True:
                        events = portal.events_from(sent)
                        self.wfile.write(("".join(events) or "data: \n\n").encode())
                        sent += len(events)

        self.url = serve(PortalHandler)

    def events_from(self, first: int) -> list[str]:
        with self.changed:
            self.changed.wait_for(lambda: len(self.events) > first, 5)
            return self.events[first:]

    def reply(self, query: str, variables: dict[str, Any]) -> str:
        if "id" in variables:
            found = (known.items.get(variables["id"]) for known in self.collections.values())
            return f'{{"data": {{"item": {next(filter(None, found), "null")}}}}}'
        collection = next(known for known in self.collections.values() if known.marker in query)
        start = int(base64.b64decode(variables["from"] or "MA=="))
        end = start + variables["first"]
        paging = {"hasNextPage": end < len(collection.items), "nextPage": base64.b64encode(b"%d" % end).decode()}
        text = (
            f'{{"items": [{",".join(list(collection.items.values())[start:end])}], "pageInfo": {json.dumps(paging)}}}'
        )
        for key in reversed(collection.path):
            text = f'{{"{key}": {text}}}'
        return text

    def change(self, collection: str, kind: str, own_id: str, item: Any) -> None:
        """Stores the item, or removes it for `None`, and raises its event."""
        with self.changed:
            items = self.collections[collection].items
            if item is None:
                del items[own_id]
            else:
                items[own_id] = json.dumps(item)
            self.events.append(f"id: {len(self.events)}\ndata: {json.dumps({'ids': [own_id], 'types': [kind]})}\n\n")
            self.changed.notify_all()


@contextlib.contextmanager
def running(command: Sequence[str | Path], log: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a process in the folder of its log, and kills it at the end."""
    with log.open("ab") as file:
        process = subprocess.Popen(command, cwd=log.parent, stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(holds: Callable[[], object], log: Path, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit(f"waited in vain; {log} ends with:\n{log.read_text()[-3000:]}")
        time.sleep(0.1)
