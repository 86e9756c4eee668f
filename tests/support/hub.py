"""A stand-in for Hugging Face's hub and for the store that it redirects to, on loopback.

It answers what huggingface_hub asks for: hf_api.py has the listing and the ranges, file_download.py the
headers of a file, and utils/_http.py the errors. test_hub.py shows that this client accepts it.
"""

import contextlib
import hashlib
import http.server
import json
import re
import threading
import time
import urllib.parse
from collections import namedtuple

COMMIT = "c" * 40
PAGE = 3
Request = namedtuple("Request", "path token")


def digest(text, length):
    return hashlib.sha256(str(text).encode()).hexdigest()[:length]


def is_large(path):
    return path.suffix in (".gguf", ".safetensors")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(Request(self.path, self.headers.get("Authorization")))
        url = urllib.parse.urlsplit(self.path)
        with contextlib.suppress(OSError):
            self.server.answer(self, urllib.parse.unquote(url.path), dict(urllib.parse.parse_qsl(url.query)))

    do_HEAD = do_GET

    def reply(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body) if length is None else length, **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.send(body)

    def send(self, body):
        if self.command != "HEAD":
            self.server.traffic += len(body)
            self.wfile.write(body)

    def send_file(self, path, heeds_ranges=True, **headers):
        size, wanted = path.stat().st_size, re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        with open(path, "rb") as file:
            if not (wanted and heeds_ranges):
                self.reply(200, length=size, **headers)
                while self.command != "HEAD" and (chunk := file.read(65536)):
                    self.send(chunk)
            elif int(wanted[1]) >= size:
                self.reply(416, Content_Range=f"bytes */{size}")
            else:
                first, last = int(wanted[1]), min(int(wanted[2]), size - 1)
                file.seek(first)
                self.reply(206, file.read(last + 1 - first), Content_Range=f"bytes {first}-{last}/{size}",
                           **headers)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, root, host="127.0.0.1"):
        super().__init__((host, 0), Handler)
        self.root, self.url = root, f"http://{host}:{self.server_port}"
        self.requests, self.traffic = [], 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """A client may hang up."""

    def close(self):
        self.shutdown()
        self.server_close()


class Store(Server):
    """Has the large files, at addresses that are signed."""

    heeds_ranges = True
    drips = False

    def answer(self, handler, path, query):
        if query.get("signature") != "a+b":
            handler.reply(403)
        elif self.drips:
            handler.reply(206, length=65536, Content_Range="bytes 0-65535/99999999")
            while True:
                handler.send(b"G")
                time.sleep(0.2)
        else:
            handler.send_file(self.root / path[1:], self.heeds_ranges)


class Hub(Server):
    """Its repositories are the folders ORG/REPO in `root`. `gates` has the token that some of them want."""

    def __init__(self, root):
        super().__init__(root)
        self.store, self.gates = Store(root, "127.0.0.2"), {}
        self.env = {"HF_ENDPOINT": self.url, "no_proxy": "127.0.0.1,127.0.0.2"}

    def close(self):
        self.store.close()
        super().close()

    def answer(self, handler, path, query):
        listing = re.fullmatch(r"/api/models/([^/]+/[^/]+)/tree/([^/]+)", path)
        place = listing or re.fullmatch(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", path)
        if not place:
            handler.reply(404)
        elif not (self.root / place[1]).is_dir():
            handler.reply(401, **({} if listing else {"X_Error_Code": "RepoNotFound"}))
        elif place[2] not in ("main", COMMIT):
            handler.reply(404, X_Error_Code="RevisionNotFound")
        elif listing:
            self.list_files(handler, self.root / place[1], path, query)
        elif place[1] in self.gates and handler.headers["Authorization"] != f"Bearer {self.gates[place[1]]}":
            handler.reply(401, X_Error_Code="GatedRepo")
        else:
            self.resolve(handler, self.root / place[1] / place[3])

    def list_files(self, handler, folder, path, query):
        paths = sorted(folder.glob("**/*" if query.get("recursive", "").lower() == "true" else "*"))
        start = int(query.get("cursor", 0))
        entries = [{"type": "file" if file.is_file() else "directory", "path": str(file.relative_to(folder)),
                    "oid": digest(file, 40), "size": file.stat().st_size}
                   for file in paths[start:start + PAGE]]
        following = f"{self.url}{path}?{urllib.parse.urlencode({**query, 'cursor': start + PAGE})}"
        handler.reply(200, json.dumps(entries).encode(), Content_Type="application/json",
                      **({"Link": f'<{following}>; rel="next"'} if start + PAGE < len(paths) else {}))

    def resolve(self, handler, file):
        if not file.is_file():
            handler.reply(404, X_Error_Code="EntryNotFound")
        elif is_large(file):
            place = urllib.parse.quote(str(file.relative_to(self.root)))
            handler.reply(302, Location=f"{self.store.url}/{place}?signature=a%2Bb", X_Repo_Commit=COMMIT,
                          X_Linked_Etag=f'"{digest(file, 64)}"', X_Linked_Size=file.stat().st_size)
        else:
            handler.send_file(file, X_Repo_Commit=COMMIT, ETag=f'"{digest(file, 40)}"')
