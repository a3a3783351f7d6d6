"""The part of WebHDFS that saving and loading use, over a dictionary, on loopback."""

import contextlib
import http.server
import json
from urllib.parse import parse_qsl, unquote, urlsplit

from .launch import LOOPBACK, serving


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        """Keeps the tests' output clean."""

    def answer(self, content=b"", status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def rename(self, path, query):
        files, target = self.server.files, query["destination"]
        overwrites = self.server.takes_options and query.get("renameoptions") == "OVERWRITE"
        if moves := overwrites or target not in files:
            files[target] = files.pop(path)
        self.answer(b"" if overwrites else {"boolean": moves})

    def serve(self):
        address, files = urlsplit(self.path), self.server.files
        path = unquote(address.path).removeprefix("/webhdfs/v1")
        query = dict(parse_qsl(address.query))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if query["op"] in ("CREATE", "APPEND") and "node" not in query:
            self.answer(status=307, Location=f"http://{self.headers['Host']}{self.path}&node=1")
        elif query["op"] in ("CREATE", "APPEND"):
            files[path] = (files[path] if query["op"] == "APPEND" else b"") + body
            self.answer()
        elif path not in files:
            failure = {"exception": "FileNotFoundException", "message": path}
            self.answer({"RemoteException": failure}, 404)
        elif query["op"] == "GETFILESTATUS":
            self.answer({"FileStatus": {"type": "FILE", "length": len(files[path])}})
        elif query["op"] == "OPEN":
            self.answer(files[path][int(query["offset"]) :][: int(query["length"])])
        elif query["op"] == "RENAME":
            self.rename(path, query)
        else:
            assert query["op"] == "DELETE"
            del files[path]
            self.answer({"boolean": True})

    do_GET = do_PUT = do_POST = do_DELETE = serve  # noqa: N815


@contextlib.contextmanager
def web_hdfs(takes_options):
    """Yields the address and the files. A gateway may ignore the options of a rename."""
    server = http.server.HTTPServer((LOOPBACK, 0), Handler)
    server.files, server.takes_options = {}, takes_options
    with serving(server) as port:
        yield f"webhdfs://{LOOPBACK}:{port}", server.files
