"""A mirror of the model hub that serves files by name, and no listing."""

import hashlib
import re
from http.server import BaseHTTPRequestHandler


class Hub(BaseHTTPRequestHandler):
    """Offers the encoder in `folder`. While `cuts`, the weights stop half way."""

    folder, cuts = None, True
    COMMIT = "a" * 40

    def do_GET(self):
        asked = re.fullmatch(rf"/[^/]+/[^/]+/resolve/(?:main|{self.COMMIT})/(.+)", self.path)
        if not asked or not (path := self.folder / asked[1]).is_file():
            return self.send_error(404)
        if self.cuts and "Range" in self.headers:
            return self.send_error(410)
        data = path.read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", len(data))
        self.send_header("ETag", hashlib.sha1(data).hexdigest())
        self.send_header("X-Repo-Commit", self.COMMIT)
        self.end_headers()
        if self.command == "GET":
            is_cut = self.cuts and path.suffix == ".safetensors"
            self.wfile.write(data[: len(data) // 2] if is_cut else data)
        return None

    do_HEAD = do_GET
