"""A help desk API with bugs that can be switched on, described by helpdesk.yaml.

Usage: python3 helpdesk.py PORT SWITCH_FILE
SWITCH_FILE is read on every request. It is empty, or holds the name of one of BUGS.
"""

import json
import re
import sys
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

BUGS: dict[str, str] = {
    "priority filter ignored": "GET /tickets priority ignored_parameter",
    "internal filter ignored": "GET /tickets/{ticketId}/comments internal ignored_parameter",
    "new tags not saved": "POST /tickets tags lost_write",
    "estimate not saved": "PUT /tickets/{ticketId} estimateMinutes lost_write",
    "company not saved": "PATCH /contacts/{contactId} company lost_write",
    "contact not deleted": "DELETE /contacts/{contactId} effect lost_write",
    "reopen not saved": "POST /tickets/{ticketId}/reopen effect lost_write",
    "patch resets the rest": "PATCH /tickets/{ticketId} unsent_fields over_reach",
    "delete clears the thread": "DELETE /tickets/{ticketId}/comments/{commentId} siblings over_reach",
    "edit rewrites the thread": "PUT /tickets/{ticketId}/comments/{commentId} siblings over_reach",
    "comment under any ticket": "GET /tickets/{ticketId}/comments/{commentId} parent wrong_scope",
    "all contacts listed": "GET /contacts owner wrong_scope",
    "anyone closes a ticket": "POST /tickets/{ticketId}/close owner wrong_scope",
    "estimate sort reversed": "GET /tickets sort=estimate wrong_order",
    "comment total is page size": "GET /tickets/{ticketId}/comments total wrong_count",
    "ticket pages overlap": "GET /tickets page wrong_count",
    "contact page one short": "GET /contacts pageSize wrong_count",
    "long subject accepted": "POST /tickets subject:maxLength skipped_check",
    "any email accepted": "POST /contacts email:pattern skipped_check",
    "any priority accepted": "PATCH /tickets/{ticketId} priority:enum skipped_check",
    "contact read without token": "GET /contacts/{contactId} no_credentials skipped_check",
    "any token accepted": "ANY / wrong_credentials skipped_check",
    "email changed to a taken one": "PATCH /contacts/{contactId} 409 skipped_check",
    "stale version accepted": "PUT /tickets/{ticketId} 412 skipped_check",
    "missing ticket deleted": "DELETE /tickets/{ticketId} 404 skipped_check",
    "refused contact saved": "PATCH /contacts/{contactId} refused_write skipped_check",
    "comment without location": "POST /tickets/{ticketId}/comments Location missing_header",
    "upper estimate excluded": "",
    "subject sort uses description": "",
    "total ignores filters": "",
    "reopen keeps closing time": "",
    "comments internal by default": "",
    "search minds case": "",
    "put keeps omitted fields": "",
    "patch keeps the version": "",
    "comment count never falls": "",
    "deleted email stays taken": "",
    "patch ignores false": "",
    "status filtered after paging": "",
}

Json = dict[str, Any]
Rules = dict[str, Json]

TOKENS = {"token-of-ann-5f2c81d9": "ann", "token-of-bob-9a7e43c0": "bob"}
PRIORITIES = ["low", "normal", "high", "critical"]
SORTS = {"oldest": "id", "newest": "id", "subject": "subject", "estimate": "estimateMinutes"}
TYPES = {str: "a string", int: "an integer", bool: "true or false", list: "an array"}
MINUTES: Json = {"type": int, "min": 0, "max": 2400}
SEARCH: Json = {"type": str, "min": 1, "max": 100}
# A body field without a default is required. "min" and "max" bound a number's value, or else the length.
FIELDS: dict[str, Rules] = {
    "tickets": {
        "subject": {"type": str, "min": 3, "max": 120},
        "description": {"type": str, "max": 2000, "default": ""},
        "priority": {"type": str, "enum": PRIORITIES, "default": "normal"},
        "escalated": {"type": bool, "default": False},
        "estimateMinutes": MINUTES | {"default": 30},
        "tags": {"type": list, "max": 5, "items": {"type": str, "min": 1, "max": 20}, "default": []},
    },
    "comments": {"body": {"type": str, "min": 1, "max": 1000}, "internal": {"type": bool, "default": False}},
    "contacts": {
        "name": {"type": str, "min": 1, "max": 80},
        "email": {"type": str, "max": 120, "pattern": r"[a-z0-9._+-]+@[a-z0-9.-]+\.[a-z]{2,}"},
        "company": {"type": str, "max": 80, "default": ""},
        "vip": {"type": bool, "default": False},
    },
}
PAGING: Rules = {
    "page": {"type": int, "min": 1, "default": 1},
    "pageSize": {"type": int, "min": 1, "max": 100, "default": 20},
}
FILTERS: dict[str, Rules] = {
    "tickets": {
        "status": {"type": str, "enum": ["open", "closed"]},
        "priority": {"type": str, "enum": PRIORITIES},
        "escalated": {"type": bool},
        "q": SEARCH,
        "minEstimate": MINUTES,
        "maxEstimate": MINUTES,
        "sort": {"type": str, "enum": list(SORTS), "default": "newest"},
    },
    "comments": {"internal": {"type": bool}},
    "contacts": {"vip": {"type": bool}, "q": SEARCH},
}


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Row:
    owner: str
    data: Json
    version: int = 1

    @property
    def etag(self) -> str:
        return f'"{self.data["id"]}-{self.version}"'


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def defaults(rules: Rules) -> Json:
    return {name: rule["default"] for name, rule in rules.items() if "default" in rule}


def check(name: str, value: Any, rule: Json) -> None:
    if type(value) is not rule["type"]:
        raise Refusal(400, f"{name} must be {TYPES[rule['type']]}")
    size, what = (value, name) if isinstance(value, int) else (len(value), f"the length of {name}")
    if size < rule.get("min", size):
        raise Refusal(400, f"{what} must be at least {rule['min']}")
    if size > rule.get("max", size):
        raise Refusal(400, f"{what} must be at most {rule['max']}")
    if "enum" in rule and value not in rule["enum"]:
        raise Refusal(400, f"{name} must be one of {', '.join(rule['enum'])}")
    if "pattern" in rule and not re.fullmatch(rule["pattern"], value):
        raise Refusal(400, f"{name} is not well formed")
    for item in value if "items" in rule else []:
        check(f"an entry of {name}", item, rule["items"])


class Store:
    def __init__(self) -> None:
        self.tables: dict[str, dict[int, Row]] = {kind: {} for kind in FIELDS}
        self.ids = {kind: count(1) for kind in FIELDS}
        self.deleted_emails: set[tuple[str, str]] = set()
        topics = ["Printer is jammed", "Cannot sign in", "Invoice is wrong", "Laptop runs slowly", "Mail bounces"]
        for owner, tickets, others in (("carol", 18, 6), ("ann", 3, 2)):
            for n in range(tickets):
                values = {"subject": topics[n % 5], "priority": PRIORITIES[n % 4], "estimateMinutes": 15 + n * 45 % 200}
                ticket = self.add("tickets", owner, values | {"escalated": n % 3 == 1})
                if n < others:
                    self.add("comments", owner, {"ticketId": ticket.data["id"], "body": "We are looking into it."})
                    self.add("contacts", owner, {"name": f"Customer {n + 1}", "email": f"{owner}.{n + 1}@example.com"})

    def add(self, kind: str, owner: str, values: Json) -> Row:
        row = Row(owner, {"id": next(self.ids[kind])} | defaults(FIELDS[kind]) | values | {"createdAt": now()})
        if kind == "tickets":
            row.data |= {"status": "open", "closedAt": None, "commentCount": 0}
        if kind == "comments":
            self.count_comments(values["ticketId"], 1)
        self.tables[kind][row.data["id"]] = row
        return row

    def thread(self, ticket_id: int) -> list[Row]:
        return [row for row in self.tables["comments"].values() if row.data["ticketId"] == ticket_id]

    def count_comments(self, ticket_id: int, change: int) -> None:
        ticket = self.tables["tickets"][ticket_id]
        ticket.data["commentCount"] += change
        ticket.version += 1


@dataclass
class Call:
    store: Store
    bug: str
    method: str
    target: str
    headers: dict[str, str]
    payload: bytes
    user: str = ""
    kind: str = ""
    ticket_id: int | None = None
    reply_headers: dict[str, str] = field(default_factory=dict)

    def on(self, bug: str, kind: str = "", method: str = "") -> bool:
        return self.bug == bug and kind in ("", self.kind) and method in ("", self.method)

    def answer(self) -> tuple[int, Json | None]:
        path, _, query = self.target.partition("?")
        action = None
        if match := re.fullmatch(r"/tickets/([^/]+)/comments(?:/([^/]+))?", path):
            self.kind, parent, key = "comments", match[1], match[2]
        elif match := re.fullmatch(r"/tickets/([^/]+)/(close|reopen)", path):
            self.kind, parent, key, action = "tickets", None, match[1], match[2]
        elif match := re.fullmatch(r"/(tickets|contacts)(?:/([^/]+))?", path):
            self.kind, parent, key = match[1], None, match[2]
        else:
            raise Refusal(404, "no such path")
        updates = {"tickets": ["PUT", "PATCH"], "comments": ["PUT"], "contacts": ["PATCH"]}[self.kind]
        allowed = ["POST"] if action else ["GET", *updates, "DELETE"] if key else ["GET", "POST"]
        if self.method not in allowed:
            self.reply_headers["Allow"] = ", ".join(allowed)
            raise Refusal(405, "method not allowed")
        self.sign_in(key)
        if parent:
            self.ticket_id = self.find("tickets", parent).data["id"]
        if not key:
            return (200, self.listing(query)) if self.method == "GET" else (201, self.create(path))
        if self.on("missing ticket deleted", "tickets", "DELETE") and not self.lookup("tickets", key):
            return 204, None
        row = self.find(self.kind, key, any_owner=action == "close" and self.on("anyone closes a ticket"))
        if self.method == "DELETE":
            self.delete(row)
            return 204, None
        shown = self.move(row, action) if action else row.data if self.method == "GET" else self.update(row)
        if self.kind == "tickets" and not action:
            self.reply_headers["ETag"] = row.etag
        return 200, shown

    def sign_in(self, key: str | None) -> None:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and token and (token in TOKENS or self.on("any token accepted")):
            self.user = TOKENS.get(token, "ann")
        elif key and not scheme and self.on("contact read without token", "contacts", "GET"):
            row = self.lookup("contacts", key)
            self.user = row.owner if row else ""
        else:
            self.reply_headers["WWW-Authenticate"] = "Bearer"
            raise Refusal(401, "a valid bearer token is required")

    def lookup(self, kind: str, key: str) -> Row | None:
        return self.store.tables[kind].get(int(key)) if re.fullmatch(r"[0-9]{1,19}", key) else None

    def find(self, kind: str, key: str, any_owner: bool = False) -> Row:
        row = self.lookup(kind, key)
        any_parent = kind != "comments" or self.on("comment under any ticket", method="GET")
        # Another user's record is reported as missing, so that its id gives nothing away.
        if row and (any_owner or row.owner == self.user) and (any_parent or row.data["ticketId"] == self.ticket_id):
            return row
        raise Refusal(404, f"no such {kind[:-1]}")

    def parameters(self, query: str) -> Json:
        rules = FILTERS[self.kind] | PAGING
        values = defaults(rules)
        for name, text in parse_qsl(query, keep_blank_values=True):
            if name in rules:
                literal = rules[name]["type"] is not str and re.fullmatch(r"true|false|-?(0|[1-9][0-9]{0,99})", text)
                values[name] = json.loads(text) if literal else text
                check(name, values[name], rules[name])
        return values

    def listing(self, query: str) -> Json:
        asked = self.parameters(query)
        rows = self.store.thread(self.ticket_id) if self.ticket_id else self.store.tables[self.kind].values()
        items = [row.data for row in rows if row.owner == self.user or self.on("all contacts listed", "contacts")]
        unfiltered = len(items)
        asked.pop({"priority filter ignored": "priority", "internal filter ignored": "internal"}.get(self.bug, ""), "")
        late_status = asked.pop("status", None) if self.on("status filtered after paging") else None
        for name in asked.keys() & {"status", "priority", "escalated", "internal", "vip"}:
            items = [item for item in items if item[name] == asked[name]]
        if "q" in asked:
            names = ("subject", "description") if self.kind == "tickets" else ("name", "email")
            items = [item for item in items if any(self.fold(asked["q"]) in self.fold(item[name]) for name in names)]
        if "minEstimate" in asked:
            items = [item for item in items if item["estimateMinutes"] >= asked["minEstimate"]]
        if "maxEstimate" in asked:
            most = asked["maxEstimate"] - self.on("upper estimate excluded")
            items = [item for item in items if item["estimateMinutes"] <= most]
        if sort := asked.get("sort"):
            by = "description" if sort == "subject" and self.on("subject sort uses description") else SORTS[sort]
            items.sort(key=lambda item: item[by].casefold() if sort == "subject" else item[by])
            if sort == "newest" or (sort == "estimate" and self.on("estimate sort reversed")):
                items.reverse()
        page, size = asked["page"], asked["pageSize"]
        start = (page - 1) * size - (page > 1 and self.on("ticket pages overlap", "tickets"))
        shown = items[start : start + size - self.on("contact page one short", "contacts")]
        if late_status:
            shown = [item for item in shown if item["status"] == late_status]
            items = [item for item in items if item["status"] == late_status]
        total = unfiltered if self.on("total ignores filters", "tickets") else len(items)
        if self.on("comment total is page size", "comments"):
            total = len(shown)
        return {"items": shown, "page": page, "pageSize": size, "total": total}

    def fold(self, text: str) -> str:
        return text if self.on("search minds case", "tickets") else text.casefold()

    def sent(self) -> Json:
        try:
            body = json.loads(self.payload)
        except (ValueError, RecursionError):
            raise Refusal(400, "the body is not valid JSON") from None
        if not isinstance(body, dict):
            raise Refusal(400, "the body must be a JSON object")
        return {name: body[name] for name in FIELDS[self.kind] if name in body}

    def validate(self, values: Json) -> None:
        skipped = {
            ("subject", "max"): self.on("long subject accepted", method="POST"),
            ("email", "pattern"): self.on("any email accepted", method="POST"),
            ("priority", "enum"): self.on("any priority accepted", method="PATCH"),
        }
        for name, rule in FIELDS[self.kind].items():
            if name in values:
                check(name, values[name], {word: rule[word] for word in rule if not skipped.get((name, word))})
            elif "default" not in rule and self.method != "PATCH":
                raise Refusal(400, f"{name} is required")

    def check_email(self, values: Json, own: Row | None = None) -> None:
        taken = {(row.owner, row.data["email"]) for row in self.store.tables["contacts"].values() if row is not own}
        if self.on("deleted email stays taken"):
            taken |= self.store.deleted_emails
        if (self.user, values.get("email")) in taken and not self.on("email changed to a taken one", method="PATCH"):
            raise Refusal(409, "another contact has this email")

    def create(self, path: str) -> Json:
        values = self.sent()
        self.validate(values)
        self.check_email(values)
        if self.kind == "comments":
            values = {"ticketId": self.ticket_id, "internal": self.on("comments internal by default")} | values
        row = self.store.add(self.kind, self.user, values)
        shown = dict(row.data)
        if self.on("new tags not saved", "tickets"):
            row.data["tags"] = []
        if not self.on("comment without location", "comments"):
            self.reply_headers["Location"] = f"{path}/{row.data['id']}"
        if self.kind == "tickets":
            self.reply_headers["ETag"] = row.etag
        return shown

    def update(self, row: Row) -> Json:
        values = self.sent()
        try:
            self.validate(values)
        except Refusal:
            if self.on("refused contact saved", "contacts"):
                # A value of the wrong type is left out, so that later replies stay well formed.
                row.data |= {name: value for name, value in values.items() if type(value) is type(row.data[name])}
            raise
        self.check_email(values, row)
        if self.kind == "tickets" and self.method == "PUT" and not self.on("stale version accepted"):
            tags = {tag.strip() for tag in self.headers.get("if-match", "*").split(",")}
            if not tags & {"*", row.etag}:
                raise Refusal(412, "the ticket has changed since it was read")
        if self.on("patch ignores false", "tickets", "PATCH"):
            values = {name: value for name, value in values.items() if value is not False}
        if self.on("edit rewrites the thread", "comments"):
            for sibling in self.store.thread(row.data["ticketId"]):
                sibling.data |= values
        replaces = self.method == "PUT" and not self.on("put keeps omitted fields", "tickets")
        if replaces or self.on("patch resets the rest", "tickets"):
            values = defaults(FIELDS[self.kind]) | values
        shown = row.data | values
        if self.on("estimate not saved", method="PUT"):
            values.pop("estimateMinutes", None)
        if self.on("company not saved"):
            values.pop("company", None)
        row.data |= values
        if not self.on("patch keeps the version", method="PATCH"):
            row.version += 1
        return shown

    def delete(self, row: Row) -> None:
        if self.on("contact not deleted", "contacts"):
            return
        gone = [row]
        if self.kind == "tickets":
            for comment in self.store.thread(row.data["id"]):
                del self.store.tables["comments"][comment.data["id"]]
        elif self.kind == "comments":
            if self.on("delete clears the thread"):
                gone = self.store.thread(row.data["ticketId"])
            self.store.count_comments(row.data["ticketId"], 0 if self.on("comment count never falls") else -len(gone))
        elif self.on("deleted email stays taken"):
            self.store.deleted_emails.add((row.owner, row.data["email"]))
        for each in gone:
            del self.store.tables[self.kind][each.data["id"]]

    def move(self, row: Row, action: str) -> Json:
        status, closed_at = ("closed", now()) if action == "close" else ("open", None)
        if row.data["status"] == status:
            raise Refusal(409, f"the ticket is already {status}")
        if action == "reopen" and self.on("reopen keeps closing time"):
            closed_at = row.data["closedAt"]
        shown = row.data | {"status": status, "closedAt": closed_at}
        if not (action == "reopen" and self.on("reopen not saved")):
            row.data = shown
            row.version += 1
        return shown


def serve(port: int, switch: Path) -> None:
    store, lock = Store(), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        # Headers and body are written apart, which would otherwise stall each reply on a kept connection.
        disable_nagle_algorithm = True

        def read_payload(self) -> bytes:
            if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
                return self.rfile.read(max(0, int(self.headers.get("Content-Length", "0"))))
            payload = b""
            while (size := int(self.rfile.readline().split(b";")[0], 16)) > 0:
                payload += self.rfile.read(size + 2)[:size]
            self.rfile.readline()
            return payload

        def respond(self) -> None:
            try:
                payload = self.read_payload()
            except (ValueError, OverflowError):
                payload, self.close_connection = b"", True
            headers = {name.lower(): value for name, value in self.headers.items()}
            with lock:
                call = Call(store, switch.read_text().strip(), self.command, self.path, headers, payload)
                try:
                    status, body = call.answer()
                except Refusal as refusal:
                    status, body = refusal.status, {"status": refusal.status, "message": str(refusal)}
                content = b"" if body is None else json.dumps(body).encode()
            self.send_response(status)
            if content:
                call.reply_headers |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
            for name, value in call.reply_headers.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = do_TRACE = respond

        def log_message(self, format: str, *args: Any) -> None:
            pass

    ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]), Path(sys.argv[2]))
