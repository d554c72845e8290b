"""A stand-in for the Hub, with as much of its HTTP API as the real client needs to push and to load."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from huggingface_hub import RepoCard

TOKEN = "hf_stand_in_token"
OWNER = "me"
_REPO = r"(?P<name>[^/]+/[^/]+)"


@dataclass
class StoredRepo:
    private: bool = True
    files: dict = field(default_factory=dict)
    commits: int = 0
    settings: dict = field(default_factory=dict)
    restarts: int = 0

    @property
    def sha(self):
        return hashlib.sha1(b"".join([bytes(self.commits), *self.files.values()])).hexdigest()


class Refusal(Exception):
    """Its arguments are the status, the message and the Hub's error code."""


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}  # by ("model" or "space", id)
        self.large_files = {}
        self.free_account = False  # whose only Gradio Spaces are ZeroGPU ones
        self.refuse_commits = False


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.logged_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        routes = {
            "POST /api/repos/create": self.create,
            "POST /api/validate-yaml": self.validate,
            rf"POST /api/(?P<kind>model|space)s/{_REPO}/preupload/main": self.preupload,
            rf"POST /api/(?P<kind>model|space)s/{_REPO}/commit/main": self.commit,
            rf"POST /api/spaces/{_REPO}/(?:restart|hardware)": self.restart,
            r"POST /.+\.git/info/lfs/objects/batch": self.offer_uploads,
            r"PUT /large/(?P<oid>\w+)": self.store,
            rf"GET /api/(?P<kind>model|space)s/{_REPO}(?:/revision/\w+)?": self.info,
            rf"GET /api/models/{_REPO}/tree/\w+": self.tree,
            rf"(?:GET|HEAD) /{_REPO}/resolve/\w+/(?P<path>.+)": self.download,
        }
        request, self.extra_headers, status = f"{self.command} {unquote(urlsplit(self.path).path)}", {}, 200
        try:
            matches = [(match, route) for pattern, route in routes.items() if (match := re.fullmatch(pattern, request))]
            if not matches:
                raise Refusal(404, "No such route", "EntryNotFound")
            content = matches[0][1](**matches[0][0].groupdict())
        except Refusal as refusal:
            status, message, code = refusal.args
            content = {"error": message}
            self.extra_headers |= {"X-Error-Message": message, "X-Error-Code": code}
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (self.extra_headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass

    def repo(self, kind, name):
        repo = self.server.repos.get((kind, name))
        if not repo or (repo.private and not self.logged_in):
            raise Refusal(404 if self.logged_in else 401, "Repository not found", "RepoNotFound")
        return repo

    def create(self):
        asked = json.loads(self.body)
        kind, name = asked["type"], f"{asked['organization']}/{asked['name']}"
        if not self.logged_in:
            raise Refusal(401, "Invalid credentials in Authorization header", "")
        if asked["organization"] != OWNER:
            raise Refusal(403, "No rights in this namespace", "")
        if (kind, name) in self.server.repos:
            raise Refusal(409, "It exists already", "")
        if kind == "space" and self.server.free_account and asked.get("hardware") != "zero-a10g":
            raise Refusal(402, "Payment required", "")
        private = asked.get("visibility") == "private"
        self.server.repos[kind, name] = StoredRepo(private, {".gitattributes": b""}, settings=asked)
        return {"url": f"{self.server.url}/{'spaces/' if kind == 'space' else ''}{name}"}

    def validate(self):
        if RepoCard(json.loads(self.body)["content"]).data.get("license") not in (None, "mit", "apache-2.0"):
            raise Refusal(400, "license must be one of mit, apache-2.0", "")
        return {}

    def preupload(self, kind, name):
        self.repo(kind, name)
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith((".safetensors", ".png")) else "regular" for path in paths}
        return {"files": [{"path": path, "uploadMode": mode, "shouldIgnore": False} for path, mode in modes.items()]}

    def offer_uploads(self):
        def offer(oid):
            return {"actions": {"upload": {"href": f"{self.server.url}/large/{oid}"}}}

        return {"objects": [file | offer(file["oid"]) for file in json.loads(self.body)["objects"]]}

    def store(self, oid):
        self.server.large_files[oid] = self.body
        return {}

    def commit(self, kind, name):
        repo = self.repo(kind, name)
        if self.server.refuse_commits:
            raise Refusal(403, "This token cannot write", "")
        for line in map(json.loads, self.body.splitlines()[1:]):
            file = line["value"]
            if line["key"] == "deletedFile":
                del repo.files[file["path"]]
                continue
            is_large = line["key"] == "lfsFile"
            content = self.server.large_files[file["oid"]] if is_large else base64.b64decode(file["content"])
            repo.files[file["path"]] = content
        repo.commits += 1
        return {"commitOid": repo.sha, "commitUrl": f"{self.server.url}/{name}/commit/{repo.sha}"}

    def restart(self, name):
        repo = self.repo("space", name)
        repo.restarts += 1
        repo.settings |= json.loads(self.body or "{}")
        return {"stage": "BUILDING"}

    def info(self, kind, name):
        repo = self.repo(kind, name)
        siblings = [{"rfilename": path} for path in repo.files]
        return {"id": name, "sha": repo.sha, "private": repo.private, "siblings": siblings}

    def tree(self, name):
        files = self.repo("model", name).files.items()
        return [{"type": "file", "path": path, "size": len(data), "oid": _oid(data)} for path, data in files]

    def download(self, name, path):
        repo = self.repo("model", name)
        self.extra_headers["X-Repo-Commit"] = repo.sha
        if path not in repo.files:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        self.extra_headers["ETag"] = f'"{_oid(repo.files[path])}"'
        return repo.files[path]


def _oid(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
