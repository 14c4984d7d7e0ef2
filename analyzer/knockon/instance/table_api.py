"""Reading the rows of a table through the Table API, page by page."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from http import HTTPStatus

import httpx

from knockon.instance.connection import Connection, body_of
from knockon.ir.queries import SCRIPT_PREFIX
from knockon.readers.json_export import flatten
from knockon.readers.known_tables import is_table_name
from knockon.readers.record import Record
from knockon.servicenow.values import is_sys_id

PAGE_SIZE = 1000
SMALLEST_PAGE = 50
# So that a URL stays well under the usual 8 kB.
VALUES_A_QUERY = 60


class TableApi:
    def __init__(self, connection: Connection, on_page: Callable[[str, int], None] | None = None) -> None:
        self._connection = connection
        self._on_page = on_page
        # By table, why its rows are not all here.
        self.problems: dict[str, str] = {}
        # The tables that the instance calls invalid.
        self.invalid: set[str] = set()
        # False once the instance has refused to look beyond the user's own domains.
        self.sees_all_domains = True

    def rows(self, table: str, query: str = "", fields: Sequence[str] = (), *, labels: bool = False) -> list[Record]:
        """The rows that the user may read. With `labels`, a reference's display value comes too, as a hint."""
        parameters: dict[str, str | int] = {
            # Without a unique order, pages could overlap.
            "sysparm_query": "^".join(filter(None, (query, "ORDERBYsys_id"))),
            "sysparm_display_value": "all" if labels else "false",
            "sysparm_exclude_reference_link": "true",
        }
        if fields:
            parameters["sysparm_fields"] = ",".join(fields)
        found = [_record(table, row) for page in self._pages(table, parameters) for row in page]
        return list({record.sys_id or str(index): record for index, record in enumerate(found)}.values())

    def rows_with(self, table: str, field: str, values: Iterable[str], also: str = "") -> list[Record]:
        """The rows whose field has one of these values, and that match the query `also`."""
        # The instance would run a value that is a script, and no escape prevents it.
        distinct = sorted({value for value in values if value and SCRIPT_PREFIX not in value.lower()})
        listed = [value for value in distinct if "," not in value]
        terms = [f"IN{','.join(listed[at : at + VALUES_A_QUERY])}" for at in range(0, len(listed), VALUES_A_QUERY)]
        terms += (f"={value}" for value in distinct if "," in value)
        queries = ("^".join(filter(None, (field + term.replace("^", "^^"), also))) for term in terms)
        wanted = {value.lower() for value in distinct}
        # The instance drops a term on a field that it lacks, and then gives every row.
        return [row for query in queries for row in self.rows(table, query) if row.get(field).lower() in wanted]

    def count(self, table: str) -> int | None:
        return _total(self._get(table, {"sysparm_limit": 1, "sysparm_fields": "sys_id"}))

    def _get(self, table: str, parameters: dict[str, str | int]) -> httpx.Response:
        # Version 1 answers 404 where there are no rows.
        path = f"/api/now/v2/table/{table if is_table_name(table) else '_'}"
        if not self.sees_all_domains:
            return self._connection.get(path, parameters)
        response = self._connection.get(path, {**parameters, "sysparm_query_no_domain": "true"})
        if response.status_code == HTTPStatus.FORBIDDEN:
            # That parameter takes a role of its own, so it may be all that was refused.
            response = self._connection.get(path, parameters)
            self.sees_all_domains = not response.is_success
        return response

    def _pages(self, table: str, parameters: dict[str, str | int]) -> Iterator[list[dict[str, object]]]:
        offset, size, received = 0, PAGE_SIZE, 0
        while True:
            response = self._get(table, {**parameters, "sysparm_offset": offset, "sysparm_limit": size})
            page = _page(response)
            if page is None and not response.is_client_error and size > SMALLEST_PAGE:
                # A request that runs out of time ends in the middle of its JSON, with status 200.
                size //= 2
                continue
            if page is None:
                self._note_refusal(table, response)
                return
            received += len(page)
            if self._on_page:
                self._on_page(table, received)
            yield page
            following = _next_offset(response, offset, size, bool(page))
            if following is None:
                break
            offset = following
        if (total := _total(response) or 0) > received:
            self.problems.setdefault(table, f"access controls hid {total - received:,} of {total:,} rows")

    def _note_refusal(self, table: str, response: httpx.Response) -> None:
        error = body_of(response).get("error")
        message = str(error.get("message", "")) if isinstance(error, dict) else ""
        if response.status_code == HTTPStatus.BAD_REQUEST and message.startswith("Invalid table"):
            self.invalid.add(table)
        elif response.status_code == HTTPStatus.FORBIDDEN:
            self.problems[table] = "the user may not read it (403)"
        elif response.is_success:
            self.problems[table] = "the instance kept cutting its answer short"
        else:
            self.problems[table] = f"the instance answered {response.status_code}"


def _page(response: httpx.Response) -> list[dict[str, object]] | None:
    body = body_of(response)
    rows = body.get("result")
    is_whole = response.is_success and isinstance(rows, list) and "error" not in body
    return [row for row in rows or () if isinstance(row, dict)] if is_whole else None


def _total(response: httpx.Response) -> int | None:
    text = response.headers.get("X-Total-Count", "")
    return int(text) if text.isdecimal() else None


def _next_offset(response: httpx.Response, offset: int, size: int, had_rows: bool) -> int | None:
    """Access controls apply after the limit, so a short or empty page is not the end."""
    total = _total(response)
    # Only the number is taken from the link. Its address is never asked.
    linked = httpx.QueryParams(response.links.get("next", {}).get("url", "").partition("?")[2]).get(
        "sysparm_offset", ""
    )
    following = int(linked) if linked.isdecimal() and int(linked) > offset else offset + size
    has_more = bool(linked) or (had_rows and not response.links) if total is None else following < total
    return following if has_more else None


def _record(table: str, row: dict[str, object]) -> Record:
    fields, hints = flatten(row)
    # Other display values depend on the user's language and time zone.
    references = {name for name, value in fields.items() if is_sys_id(value)}
    kept = {key: hint for key, hint in hints.items() if key.partition(".")[0] in references and not is_sys_id(hint)}
    return Record(table, fields, hints=kept)


def as_own_class(record: Record) -> Record:
    """A row that was read through a parent table, under its own table's name."""
    declared = record.get("sys_class_name")
    return replace(record, table=declared) if is_table_name(declared) else record
