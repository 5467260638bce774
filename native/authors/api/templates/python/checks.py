"""The few checks that take more than one plain assert."""

_SCHEMAS = Path(__file__).parent / "schemas"
_DATE_TIME = {{ date_time }}
_FORMATS = FormatChecker(["date", "uuid"])


@_FORMATS.checks("date-time")
def _is_date_time(value: object) -> bool:
    return not isinstance(value, str) or _instant(value) is not None


@cache
def _validator(name: str) -> Draft7Validator:
    registry: Registry[Any] = Registry().with_resources(
        (file.name, DRAFT7.create_resource(json.loads(file.read_bytes())))
        for file in _SCHEMAS.glob("*.json")
    )
    schema = {"$ref": f"{name}.json"}
    return Draft7Validator(schema, registry=registry.crawl(), format_checker=_FORMATS)


def assert_schema(response: Response, name: str) -> None:
    """Takes the name of a file in the folder `schemas`."""
    assert re.match(r"[^;]*[/+]json\b", response.headers.get("Content-Type", ""))
    assert_valid(response.json(), name)


def assert_valid(value: Any, name: str) -> None:
    errors = _validator(name).iter_errors(value)
    problems = [f"{error.json_path}: {error.message}" for error in errors]
    assert not problems, f"Not valid by {name}.json"


def assert_equivalent(actual: Any, expected: Any, *ignored_fields: str) -> None:
    """The fields that both have are equal at every depth, apart from the ignored ones.

    Times may be written differently, and a list of plain values may come in any order.
    """
    assert expected is not None
    _compare("$", actual, expected, ignored_fields)
{% if uses("assertRecent") %}


def assert_recent(value: str, response: Response) -> None:
    """Goes by the server's clock, where the response tells it."""
    date = response.headers.get("Date")
    now = parsedate_to_datetime(date) if date else datetime.now().astimezone()
    instant = _instant(value)
    assert instant is not None
    assert abs(instant - now) < timedelta(hours=1)
{% endif %}
{% if uses("assertDistinct") %}


def assert_distinct(items: list[Any]) -> None:
    assert len({json.dumps(item) for item in items}) == len(items)
{% endif %}
{% if uses("assertInOrder") %}


def assert_in_order(items: list[Any], wanted: list[Any]) -> None:
    """Other items may stand between the wanted ones."""
    assert [item for item in items if item in wanted] == wanted
{% endif %}
{% if uses("findEntry") %}


def find_entry(entries: list[Any], id_keys: list[Any], wanted: Any) -> Any:
    ids = [_value_at(entry, id_keys) for entry in entries]
    assert wanted in ids
    return entries[ids.index(wanted)]
{% endif %}
{% if uses("retryIfChanged") %}


def retry_if_changed(reads: Callable[[], None]) -> None:
    """For a list that others add to. It fails once it has failed twice alike."""
    failures: list[str] = []
    while True:
        try:
            return reads()
        except AssertionError as failure:
            if failures[-1:] == [str(failure)] or len(failures) == 29:
                raise
            failures.append(str(failure))
{% endif %}
{% if uses("readPages") %}


# The query for the page after these pages and so many entries. None at the list's end.
Paging = Callable[[list[Response], int], dict[str, Any] | None]
{% if uses("byPage") %}


def by_page(parameter: str, first_page: int) -> Paging:
    return lambda pages, _: {parameter: first_page + len(pages)}
{% endif %}
{% if uses("byOffset") %}


def by_offset(parameter: str) -> Paging:
    return lambda _, entries: {parameter: entries}
{% endif %}
{% if uses("byCursor") %}


def by_cursor(parameter: str, cursor_of: Callable[[Response], Any]) -> Paging:
    """A page gives the next one's cursor alone or in a URL."""

    def next_query(pages: list[Response], _: int) -> dict[str, Any] | None:
        if not pages:
            return {}
        cursor = str(cursor_of(pages[-1]) or "")
        if not cursor or ("rel=" in cursor and 'rel="next"' not in cursor):
            return None
        return {parameter: query_value(cursor, parameter) or cursor}

    return next_query
{% endif %}


def read_pages(
    fetch: Callable[[dict[str, Any]], Response],
    paging: Paging,
    list_keys: list[Any],
    id_keys: list[Any],
    wanted: list[Any],
) -> list[Any]:
    """The entries of all pages, until each wanted id has come or there are no more."""
    pages: list[Response] = []
    entries: list[Any] = []
    while len(pages) < 1000 and (query := paging(pages, len(entries))) is not None:
        pages.append(fetch(query))
        assert pages[-1].status_code == 200, pages[-1].text
        page = _value_at(pages[-1].json(), list_keys)
        assert isinstance(page, list)
        if all(entry in entries for entry in page):
            break
        entries += page
        ids = [_value_at(entry, id_keys) for entry in entries]
        if all(it in ids for it in wanted):
            break
    return entries
{% endif %}
{% if uses("readPages") or uses("findEntry") %}


def _value_at(value: Any, keys: list[Any]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else value and value[key]
    return value
{% endif %}


def _compare(path: str, actual: Any, expected: Any, ignored: tuple[str, ...]) -> None:
    if isinstance(actual, dict) and isinstance(expected, dict):
        for name in actual:
            if name in expected and name not in ignored:
                _compare(f"{path}.{name}", actual[name], expected[name], ignored)
    elif isinstance(actual, list) and isinstance(expected, list):
        assert len(actual) == len(expected), f"{path} differs"
        rest, unmatched = list(expected), []
        for item in actual:
            if item in rest:
                rest.remove(item)
            else:
                unmatched.append(item)
        for item, other in zip(unmatched, rest, strict=True):
            _compare(f"{path}[]", item, other, ignored)
    else:
        own, other = _instant(actual) or actual, _instant(expected) or expected
        assert own == other, f"{path} differs"


def _instant(value: Any) -> datetime | None:
    if not isinstance(value, str) or not re.fullmatch(_DATE_TIME, value):
        return None
    # Python 3.10 reads no Z, and only fractions of three or six digits.
    text = re.sub(r"\.\d+", lambda it: it[0].ljust(7, "0")[:7], value)
    return datetime.fromisoformat(text.replace("Z", "+00:00"))
