"""A recipe book API with bugs that can be switched on, described by recipes.yaml.

Usage: python3 recipes.py PORT SWITCH_FILE

SWITCH_FILE is read on every request. It is empty, or holds one name from BUGS.
"""

import itertools
import json
import re
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

Json = dict[str, Any]
Reply = tuple[int, Json | None, dict[str, str]]

RECIPE = "/recipes/{recipe_id}"
INGREDIENTS = RECIPE + "/ingredients"
INGREDIENT = INGREDIENTS + "/{ingredient_id}"

# From a bug's name to its fault id, or to "" if it is no standard fault.
BUGS: dict[str, str] = {
    "vegetarian filter ignored": "GET /recipes vegetarian ignored_parameter",
    "create loses tags": "POST /recipes tags lost_write",
    "patch loses servings": f"PATCH {RECIPE} servings lost_write",
    "put loses note": f"PUT {INGREDIENT} note lost_write",
    "delete keeps recipe": f"DELETE {RECIPE} effect lost_write",
    "restore not saved": f"POST {RECIPE}/restore effect lost_write",
    "patch resets unsent fields": f"PATCH {INGREDIENT} unsent_fields over_reach",
    "delete takes all ingredients": f"DELETE {INGREDIENT} siblings over_reach",
    "put changes all ingredients": f"PUT {INGREDIENT} siblings over_reach",
    "ingredient found under any recipe": f"GET {INGREDIENT} parent wrong_scope",
    "list shows all users": "GET /recipes owner wrong_scope",
    "anyone can patch a recipe": f"PATCH {RECIPE} owner wrong_scope",
    "minutes sort reversed": "GET /recipes sort=minutes wrong_order",
    "total is page size": f"GET {INGREDIENTS} total wrong_count",
    "later pages start early": "GET /recipes page wrong_count",
    "full page one short": f"GET {INGREDIENTS} limit wrong_count",
    "long title accepted": "POST /recipes title:maxLength skipped_check",
    "unknown unit accepted": f"POST {INGREDIENTS} unit:enum skipped_check",
    "too few servings accepted": f"PUT {RECIPE} servings:minimum skipped_check",
    "ingredients need no token": f"GET {INGREDIENTS} no_credentials skipped_check",
    "any token accepted": "ANY / wrong_credentials skipped_check",
    "archive twice accepted": f"POST {RECIPE}/archive 409 skipped_check",
    "rename to taken title accepted": f"PATCH {RECIPE} 409 skipped_check",
    "missing ingredient deleted": f"DELETE {INGREDIENT} 404 skipped_check",
    "stale etag accepted": f"PUT {RECIPE} 412 skipped_check",
    "refused patch stored": f"PATCH {RECIPE} refused_write skipped_check",
    "ingredient has no location": f"POST {INGREDIENTS} Location missing_header",
    "max minutes exclusive": "",
    "title sort uses id": "",
    "total ignores filters": "",
    "search is case sensitive": "",
    "restore keeps archive time": "",
    "wrong default servings": "",
    "deleted title stays taken": "",
    "put conflicts with own title": "",
    "patch keeps etag": "",
    "patch ignores false": "",
    "ingredient count never falls": "",
    "quantity loses fraction": "",
    "stats count archived as active": "",
}

USERS = {"token-of-ann-5f2c81d9": "ann", "token-of-bob-9a7e43c0": "bob"}
COURSES = ["breakfast", "starter", "main", "dessert"]
TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
}
TAG = {"type": "string", "pattern": "^[a-z][a-z0-9-]*$", "maxLength": 20}
# A field with no default is required.
RECIPE_FIELDS: dict[str, Json] = {
    "title": {"type": "string", "minLength": 1, "maxLength": 80},
    "minutes": {"type": "integer", "minimum": 1, "maximum": 1440},
    "course": {"type": "string", "enum": COURSES, "default": "main"},
    "servings": {"type": "integer", "minimum": 1, "maximum": 50, "default": 4},
    "vegetarian": {"type": "boolean", "default": False},
    "method": {"type": "string", "maxLength": 2000, "default": ""},
    "tags": {"type": "array", "items": TAG, "maxItems": 5, "default": []},
}
INGREDIENT_FIELDS: dict[str, Json] = {
    "name": {"type": "string", "minLength": 1, "maxLength": 60},
    "quantity": {"type": "number", "minimum": 0, "maximum": 10000},
    "unit": {"type": "string", "enum": ["g", "ml", "tsp", "tbsp", "piece"], "default": "g"},
    "optional": {"type": "boolean", "default": False},
    "note": {"type": "string", "maxLength": 200, "default": ""},
}
RECIPE_QUERY: dict[str, Json] = {
    "course": {"type": "string", "enum": COURSES},
    "status": {"type": "string", "enum": ["active", "archived"]},
    "vegetarian": {"type": "boolean"},
    "q": {"type": "string", "maxLength": 80},
    "min_minutes": {"type": "integer", "minimum": 0},
    "max_minutes": {"type": "integer", "minimum": 0},
    "sort": {"type": "string", "enum": ["newest", "oldest", "title", "minutes"], "default": "newest"},
    "page": {"type": "integer", "minimum": 1, "default": 1},
    "per_page": {"type": "integer", "minimum": 1, "maximum": 100, "default": 20},
}
INGREDIENT_QUERY: dict[str, Json] = {
    "optional": {"type": "boolean"},
    "offset": {"type": "integer", "minimum": 0, "default": 0},
    "limit": {"type": "integer", "minimum": 1, "maximum": 100, "default": 50},
}

lock = threading.Lock()
recipes: dict[int, Json] = {}
ingredients: dict[int, Json] = {}
deleted_titles: set[tuple[str, str]] = set()
recipe_ids, ingredient_ids = itertools.count(1), itertools.count(1)


class Refusal(Exception):
    """Raised with a status and a message."""


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def defaults(rules: dict[str, Json]) -> Json:
    return {name: rule["default"] for name, rule in rules.items() if "default" in rule}


def has_type(value: Any, rule: Json) -> bool:
    return type(value) in TYPES[rule["type"]] and ("items" not in rule or all(type(v) is str for v in value))


def check(name: str, value: Any, rule: Json, skip: str = "") -> None:
    if not has_type(value, rule):
        raise Refusal(400, f"{name} has the wrong type")
    tests: dict[str, Callable[[Any], object]] = {
        "enum": lambda choices: value in choices,
        "pattern": lambda pattern: re.fullmatch(pattern, value),
        "minimum": lambda bound: value >= bound,
        "maximum": lambda bound: value <= bound,
        "minLength": lambda bound: len(value) >= bound,
        "maxLength": lambda bound: len(value) <= bound,
        "maxItems": lambda bound: len(value) <= bound,
    }
    for keyword, test in tests.items():
        if keyword in rule and skip != f"{name}:{keyword}" and not test(rule[keyword]):
            raise Refusal(400, f"{name} breaks the rule {keyword}: {rule[keyword]}")
    for item in value if "items" in rule else []:
        check(f"an item of {name}", item, rule["items"])


def add_recipe(owner: str, values: Json) -> Json:
    state = {"status": "active", "archived_at": None, "ingredient_count": 0, "created_at": now()}
    recipe: Json = {"id": next(recipe_ids), **values, **state, "owner": owner, "version": 1}
    recipes[recipe["id"]] = recipe
    return recipe


def save(recipe: Json, values: Json) -> None:
    recipe.update(values, version=recipe["version"] + 1)


def add_ingredient(recipe: Json, values: Json) -> Json:
    item: Json = {"id": next(ingredient_ids), "recipe_id": recipe["id"], **values}
    ingredients[item["id"]] = item
    save(recipe, {"ingredient_count": recipe["ingredient_count"] + 1})
    return item


def children(recipe_id: int) -> list[Json]:
    return [item for item in ingredients.values() if item["recipe_id"] == recipe_id]


def public(recipe: Json) -> Json:
    return {name: value for name, value in recipe.items() if name not in ("owner", "version")}


def etag(recipe: Json) -> str:
    return f'"{recipe["id"]}-{recipe["version"]}"'


def show(recipe: Json) -> Reply:
    return 200, public(recipe), {"ETag": etag(recipe)}


@dataclass
class Call:
    """One request. Each operation is a method."""

    bug: str
    user: str
    ids: list[int]
    query: str
    raw: bytes
    if_match: str | None

    def parameters(self, rules: dict[str, Json]) -> Json:
        values = defaults(rules)
        for name, text in parse_qsl(self.query, keep_blank_values=True):
            if name in rules:
                literal = rules[name]["type"] != "string" and re.fullmatch(r"true|false|0|-?[1-9][0-9]{0,99}", text)
                values[name] = json.loads(text) if literal else text
                check(name, values[name], rules[name])
        return values

    def sent(self, rules: dict[str, Json]) -> Json:
        try:
            body = json.loads(self.raw)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise Refusal(400, "the body must be a JSON object")
        return {name: body[name] for name in rules if name in body}

    def body(self, rules: dict[str, Json], partial: bool = False, skip: str = "") -> Json:
        values = self.sent(rules) if partial else defaults(rules) | self.sent(rules)
        for name, rule in rules.items():
            if name in values:
                check(name, values[name], rule, skip)
            elif not partial:
                raise Refusal(400, f"{name} is required")
        return values

    def own_recipes(self) -> list[Json]:
        return [recipe for recipe in recipes.values() if recipe["owner"] == self.user]

    def recipe(self, any_owner: bool = False) -> Json:
        recipe = recipes.get(self.ids[0])
        if recipe is None or not (any_owner or recipe["owner"] == self.user):
            raise Refusal(404, "no such recipe")
        return recipe

    def ingredient(self, any_recipe: bool = False) -> Json:
        recipe, item = self.recipe(), ingredients.get(self.ids[1])
        allowed = self.own_recipes() if any_recipe else [recipe]
        if item is None or all(item["recipe_id"] != parent["id"] for parent in allowed):
            raise Refusal(404, "no such ingredient")
        return item

    def check_title(self, title: str, own: Json | None = None) -> None:
        owner = own["owner"] if own else self.user
        taken = any(r is not own and (r["owner"], r["title"]) == (owner, title) for r in recipes.values())
        if taken or (self.bug == "deleted title stays taken" and (owner, title) in deleted_titles):
            raise Refusal(409, "you already have a recipe with this title")

    def get_me(self) -> Reply:
        return 200, {"username": self.user, "email": f"{self.user}@example.com"}, {}

    def get_stats(self) -> Reply:
        own = self.own_recipes()
        archived = sum(recipe["status"] == "archived" for recipe in own)
        active = len(own) if self.bug == "stats count archived as active" else len(own) - archived
        return 200, {"recipes": len(own), "active": active, "archived": archived}, {}

    def list_recipes(self) -> Reply:
        query = self.parameters(RECIPE_QUERY)
        if self.bug == "vegetarian filter ignored":
            query.pop("vegetarian", None)
        visible = list(recipes.values()) if self.bug == "list shows all users" else self.own_recipes()
        fold: Callable[[str], str] = str if self.bug == "search is case sensitive" else str.lower
        longest = query.get("max_minutes", sys.maxsize) - (self.bug == "max minutes exclusive")
        rows = [
            recipe
            for recipe in visible
            if all(recipe[name] == query[name] for name in ("course", "status", "vegetarian") if name in query)
            and fold(query.get("q", "")) in fold(recipe["title"])
            and ("min_minutes" not in query or recipe["minutes"] >= query["min_minutes"])
            and recipe["minutes"] <= longest
        ]
        sort, page, size = query["sort"], query["page"], query["per_page"]
        if sort == "title" and self.bug != "title sort uses id":
            rows.sort(key=lambda recipe: recipe["title"].lower())
        if sort == "minutes":
            rows.sort(key=lambda recipe: recipe["minutes"])
        if sort == "newest" or (sort == "minutes" and self.bug == "minutes sort reversed"):
            rows.reverse()
        start = (page - 1) * size - (page > 1 and self.bug == "later pages start early")
        total = len(visible if self.bug == "total ignores filters" else rows)
        items = [public(recipe) for recipe in rows[start : start + size]]
        return 200, {"items": items, "total": total, "page": page, "per_page": size}, {}

    def create_recipe(self) -> Reply:
        values = self.body(RECIPE_FIELDS, skip="title:maxLength" if self.bug == "long title accepted" else "")
        self.check_title(values["title"])
        if self.bug == "wrong default servings" and "servings" not in self.sent(RECIPE_FIELDS):
            values["servings"] = 1
        recipe = add_recipe(self.user, values)
        reply = public(recipe)
        if self.bug == "create loses tags":
            recipe["tags"] = []
        return 201, reply, {"Location": f"/recipes/{recipe['id']}", "ETag": etag(recipe)}

    def get_recipe(self) -> Reply:
        return show(self.recipe())

    def replace_recipe(self) -> Reply:
        recipe = self.recipe()
        values = self.body(RECIPE_FIELDS, skip="servings:minimum" if self.bug == "too few servings accepted" else "")
        tags = ["*"] if self.if_match is None else [tag.strip() for tag in self.if_match.split(",")]
        if "*" not in tags and etag(recipe) not in tags and self.bug != "stale etag accepted":
            raise Refusal(412, "the recipe has changed")
        self.check_title(values["title"], None if self.bug == "put conflicts with own title" else recipe)
        save(recipe, values)
        return show(recipe)

    def update_recipe(self) -> Reply:
        recipe = self.recipe(any_owner=self.bug == "anyone can patch a recipe")
        try:
            values = self.body(RECIPE_FIELDS, partial=True)
        except Refusal:
            if self.bug == "refused patch stored":
                # Like a typed column, the store takes no value of another type.
                save(recipe, {k: v for k, v in self.sent(RECIPE_FIELDS).items() if has_type(v, RECIPE_FIELDS[k])})
            raise
        if "title" in values and self.bug != "rename to taken title accepted":
            self.check_title(values["title"], recipe)
        if self.bug == "patch ignores false":
            values = {name: value for name, value in values.items() if value is not False}
        lost = {"servings": recipe["servings"]} if self.bug == "patch loses servings" else {}
        if self.bug == "patch keeps etag":
            recipe.update(values)
        else:
            save(recipe, values | lost)
        return show(recipe | values)

    def delete_recipe(self) -> Reply:
        recipe = self.recipe()
        if self.bug != "delete keeps recipe":
            for item in children(recipe["id"]):
                del ingredients[item["id"]]
            del recipes[recipe["id"]]
        if self.bug == "deleted title stays taken":
            deleted_titles.add((self.user, recipe["title"]))
        return 204, None, {}

    def archive_recipe(self) -> Reply:
        recipe = self.recipe()
        if recipe["status"] == "archived" and self.bug != "archive twice accepted":
            raise Refusal(409, "the recipe is already archived")
        save(recipe, {"status": "archived", "archived_at": now()})
        return show(recipe)

    def restore_recipe(self) -> Reply:
        recipe = dict(self.recipe()) if self.bug == "restore not saved" else self.recipe()
        if recipe["status"] != "archived":
            raise Refusal(409, "the recipe is not archived")
        archived_at = recipe["archived_at"] if self.bug == "restore keeps archive time" else None
        save(recipe, {"status": "active", "archived_at": archived_at})
        return show(recipe)

    def list_ingredients(self) -> Reply:
        # The user is empty only when a bug lets in a request with no token.
        rows = children(self.recipe(any_owner=not self.user)["id"])
        query = self.parameters(INGREDIENT_QUERY)
        rows = [item for item in rows if item["optional"] == query.get("optional", item["optional"])]
        offset, limit = query["offset"], query["limit"]
        items = rows[offset : offset + limit - (self.bug == "full page one short")]
        total = len(items if self.bug == "total is page size" else rows)
        return 200, {"items": items, "total": total, "offset": offset, "limit": limit}, {}

    def create_ingredient(self) -> Reply:
        recipe = self.recipe()
        values = self.body(INGREDIENT_FIELDS, skip="unit:enum" if self.bug == "unknown unit accepted" else "")
        if self.bug == "quantity loses fraction":
            values["quantity"] = int(values["quantity"])
        item = add_ingredient(recipe, values)
        location = {"Location": f"/recipes/{recipe['id']}/ingredients/{item['id']}"}
        return 201, item, {} if self.bug == "ingredient has no location" else location

    def get_ingredient(self) -> Reply:
        return 200, self.ingredient(any_recipe=self.bug == "ingredient found under any recipe"), {}

    def replace_ingredient(self) -> Reply:
        item, values = self.ingredient(), self.body(INGREDIENT_FIELDS)
        lost = {"note": item["note"]} if self.bug == "put loses note" else {}
        for target in children(item["recipe_id"]) if self.bug == "put changes all ingredients" else [item]:
            target.update(values | lost)
        return 200, item | values, {}

    def update_ingredient(self) -> Reply:
        item, values = self.ingredient(), self.body(INGREDIENT_FIELDS, partial=True)
        item.update(defaults(INGREDIENT_FIELDS) | values if self.bug == "patch resets unsent fields" else values)
        return 200, item, {}

    def delete_ingredient(self) -> Reply:
        recipe = self.recipe()
        siblings = children(recipe["id"])
        if self.bug == "missing ingredient deleted" and all(item["id"] != self.ids[1] for item in siblings):
            return 204, None, {}
        item = self.ingredient()
        for target in siblings if self.bug == "delete takes all ingredients" else [item]:
            del ingredients[target["id"]]
        if self.bug != "ingredient count never falls":
            save(recipe, {"ingredient_count": len(children(recipe["id"]))})
        return 204, None, {}


ROUTES: dict[str, dict[str, Callable[[Call], Reply]]] = {
    "/me": {"GET": Call.get_me},
    "/stats": {"GET": Call.get_stats},
    "/recipes": {"GET": Call.list_recipes, "POST": Call.create_recipe},
    RECIPE: {
        "GET": Call.get_recipe,
        "PUT": Call.replace_recipe,
        "PATCH": Call.update_recipe,
        "DELETE": Call.delete_recipe,
    },
    RECIPE + "/archive": {"POST": Call.archive_recipe},
    RECIPE + "/restore": {"POST": Call.restore_recipe},
    INGREDIENTS: {"GET": Call.list_ingredients, "POST": Call.create_ingredient},
    INGREDIENT: {
        "GET": Call.get_ingredient,
        "PUT": Call.replace_ingredient,
        "PATCH": Call.update_ingredient,
        "DELETE": Call.delete_ingredient,
    },
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    # Headers and body are written apart, which would stall a kept-alive connection.
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def route(self, raw: bytes) -> Reply:
        bug = Path(sys.argv[2]).read_text().strip()
        path, _, query = self.path.partition("?")
        for template in ROUTES:
            if match := re.fullmatch(re.sub(r"\{\w+\}", "([^/]+)", template), path):
                break
        else:
            raise Refusal(404, "no such path")
        operation = ROUTES[template].get(self.command)
        if operation is None:
            return 405, {"error": "method not allowed"}, {"Allow": ", ".join(ROUTES[template])}
        scheme, _, token = self.headers.get("Authorization", "").strip().partition(" ")
        fallback = "ann" if token and bug == "any token accepted" else ""
        user = USERS.get(token, fallback) if scheme.lower() == "bearer" else ""
        if not user and not (bug == "ingredients need no token" and operation is Call.list_ingredients and not token):
            return 401, {"error": "a valid bearer token is required"}, {"WWW-Authenticate": "Bearer"}
        ids = [int(part) if re.fullmatch("[0-9]{1,18}", part) else 0 for part in match.groups()]
        return operation(Call(bug, user, ids, query, raw, self.headers.get("If-Match")))

    def answer(self) -> None:
        length = self.headers.get("Content-Length", "0").strip()
        readable = re.fullmatch("[0-9]{1,7}", length) and "Transfer-Encoding" not in self.headers
        raw = self.rfile.read(int(length)) if readable else b""
        with lock:
            try:
                status, body, headers = self.route(raw)
            except Refusal as refusal:
                status, body, headers = refusal.args[0], {"error": refusal.args[1]}, {}
            data = b"" if body is None else json.dumps(body).encode()
        if data:
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(data))}
        if not readable:
            headers["Connection"] = "close"
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = do_TRACE = answer


def seed() -> None:
    bases = ["Tomato", "Leek", "Chicken", "Apple", "Salmon", "Mushroom"]
    dishes = [(base, dish) for dish in ("soup", "pie", "salad", "curry", "pancakes") for base in bases]
    rows = [("carol", *dish) for dish in dishes] + [("ann", *dishes[n]) for n in (0, 9, 20, 25)]
    for n, (owner, base, dish) in enumerate(rows):
        values = {"title": f"{base} {dish}", "minutes": 10 + n * 35 % 90, "course": COURSES[n % 4], "tags": [dish]}
        recipe = add_recipe(owner, defaults(RECIPE_FIELDS) | values | {"vegetarian": base not in ("Chicken", "Salmon")})
        add_ingredient(recipe, defaults(INGREDIENT_FIELDS) | {"name": base, "quantity": 400})
        add_ingredient(recipe, {"name": "Salt", "quantity": 0.5, "unit": "tsp", "optional": True, "note": "to taste"})
        if n % 8 == 7:
            save(recipe, {"status": "archived", "archived_at": now()})


if __name__ == "__main__":
    seed()
    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
