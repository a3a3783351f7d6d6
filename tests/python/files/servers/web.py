"""Web servers that do and do not send ranges."""

import http.server
import os


class WholeFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        self.server.requests.append(self.headers.get("Range"))


class Ranges(WholeFiles):
    def do_GET(self):
        if "Range" not in self.headers or not os.path.exists(self.translate_path(self.path)):
            return super().do_GET()
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        with open(self.translate_path(self.path), "rb") as file:
            whole = file.read()
        part = whole[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Length", str(len(part)))
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(whole)}")
        self.end_headers()
        return self.wfile.write(part)
