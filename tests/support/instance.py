"""An HTTP server on loopback that answers as the documentation of the Table API says that an instance does."""

import base64
import json
import re
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

USER, PASSWORD = "reader", "pässword of the test"
CLIENT_ID, CLIENT_SECRET = "client-of-the-test", "secret-of-the-test"
_TERM = re.compile(r"([a-z0-9_.]+)(ISEMPTY|ISNOTEMPTY|STARTSWITH|NOT LIKE|NOT IN|IN|!=|>=|=)(.*)")


@dataclass
class Reply:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    table: str
    parameters: dict
    authorization: str


def failure(status, message, **headers):
    return Reply(status, {"error": {"message": message, "detail": None}, "status": "failure"}, headers)


class Instance:
    def __init__(self):
        self.rows = defaultdict(list)
        self.parents = {}
        self.labels = {}
        # The sys_ids that access controls hide.
        self.hidden = set()
        # The sys_ids of rows in a domain that is not the user's.
        self.elsewhere = set()
        self.tokens = []
        self.requests = []
        # Called with each request. A reply that it returns is sent instead of the usual one.
        self.fault = lambda request: None
        self.left_out_headers = set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add(self, table, /, **fields):
        row = {"sys_id": f"{sum(map(len, self.rows.values())) + 1:032x}", **fields}
        self.rows[table].append(row)
        return row["sys_id"]

    def answer(self, request):
        self.requests.append(request)
        if reply := self.fault(request):
            return reply
        if request.method == "POST":
            return self._token(request.parameters)
        basic = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if request.authorization not in (basic, *(f"Bearer {token}" for token in self.tokens)):
            return failure(401, "User Not Authenticated")
        return self._page(request.table, request.parameters)

    def _token(self, form):
        user = (USER, PASSWORD) if form["grant_type"] == "password" else (None, None)
        if [form.get(key) for key in ("client_id", "client_secret", "username", "password")] != [
            CLIENT_ID,
            CLIENT_SECRET,
            *user,
        ]:
            return Reply(401, {"error": "server_error", "error_description": "access_denied"})
        self.tokens.append(f"token-{len(self.requests)}")
        return Reply(200, {"access_token": self.tokens[-1], "token_type": "Bearer", "expires_in": 1799})

    def _page(self, table, parameters):
        if table not in self.rows and table not in self.parents:
            return failure(400, f"Invalid table {table}")
        family = [name for name in self.rows if table in (name, self.parents.get(name))]
        query = parameters.get("sysparm_query", "")
        rows = [(name, row) for name in family for row in self.rows[name] if _matches(row, query)]
        if parameters.get("sysparm_query_no_domain") != "true":
            rows = [(name, row) for name, row in rows if row["sys_id"] not in self.elsewhere]
        rows.sort(key=lambda found: found[1]["sys_id"])
        offset, limit = int(parameters.get("sysparm_offset", 0)), int(parameters.get("sysparm_limit", 10_000))
        # The limit applies before access controls.
        page = [(name, row) for name, row in rows[offset : offset + limit] if row["sys_id"] not in self.hidden]
        links = {"first": 0} | ({"next": offset + limit} if offset + limit < len(rows) else {})
        link = ",".join(
            f'<{self.url}/api/now/table/{table}?sysparm_offset={at}>;rel="{to}"' for to, at in links.items()
        )
        headers = {"X-Total-Count": str(len(rows)), "Link": link}
        result = [self._shown(row, name != table, parameters) for name, row in page]
        return Reply(200, {"result": result}, {k: v for k, v in headers.items() if k not in self.left_out_headers})

    def _shown(self, row, through_parent, parameters):
        asked = parameters.get("sysparm_fields", "").split(",") if "sysparm_fields" in parameters else row
        # Here, a child table's own columns are those that begin with u_.
        row = {name: row[name] for name in asked if name in row and not (through_parent and name.startswith("u_"))}
        if parameters.get("sysparm_display_value") != "all":
            return row
        return {name: {"display_value": self.labels.get(value, value), "value": value} for name, value in row.items()}


def _matches(row, query):
    clauses = [
        clause for clause in re.split(r"\^(?!OR(?!DERBY))", query) if clause and not clause.startswith("ORDERBY")
    ]
    return all(any(_holds(row, *_TERM.fullmatch(term).groups()) for term in clause.split("^OR")) for clause in clauses)


def _holds(row, name, operator, value):
    stored = row.get(name, "")
    return {
        "=": stored == value,
        "!=": stored not in ("", value),
        ">=": stored >= value,
        "IN": stored in value.split(","),
        "NOT IN": stored not in ("", *value.split(",")),
        "NOT LIKE": bool(stored) and value not in stored,
        "STARTSWITH": stored.startswith(value),
        "ISEMPTY": not stored,
        "ISNOTEMPTY": bool(stored),
    }[operator]


def _handler(instance):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            url = urlsplit(self.path)
            form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            parameters = dict(parse_qsl(url.query or form))
            table = url.path.rpartition("/")[2]
            reply = instance.answer(Request(self.command, table, parameters, self.headers.get("Authorization", "")))
            body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
            self.send_response(reply.status)
            for name, value in {"Content-Length": str(len(body)), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
            self.close_connection = "Content-Length" in reply.headers

        do_POST = do_GET

        def log_message(self, *_):
            pass

    return Handler
