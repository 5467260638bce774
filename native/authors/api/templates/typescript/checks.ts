// The few checks that take more than one expect.

const SCHEMAS = "{{ output }}/schemas";
const DATE_TIME = /^{{ patterns.date_time }}$/;

const ajv = new Ajv({
  strict: false,
  unicodeRegExp: false,
  formats: {
    uuid: /^{{ patterns.uuid }}$/,
    date: /^{{ patterns.date }}$/,
    "date-time": DATE_TIME,
  },
});
for (const file of existsSync(SCHEMAS) ? readdirSync(SCHEMAS) : []) {
  ajv.addSchema(JSON.parse(readFileSync(`${SCHEMAS}/${file}`, "utf8")), file);
}

/** Takes the name of a file in the folder `schemas`. */
export function expectSchema(response: ApiResponse, name: string): void {
  expect(response.headers.get("Content-Type")).toMatch(/^[^;]*[/+]json\b/);
  expectValid(response.body, name);
}

export function expectValid(value: Json, name: string): void {
  const problems = ajv.validate(`${name}.json`, value) ? "" : ajv.errorsText(undefined, { dataVar: name });
  expect(problems).toBe("");
}

/**
 * The fields that both have are equal at every depth, apart from the ignored ones.
 * Times may be written differently, and a list of plain values may come in any order.
 */
export function expectEquivalent(actual: Json, expected: Json, ...ignoredFields: string[]): void {
  expect(expected ?? null).not.toBeNull();
  expect(differences("$", actual, expected, ignoredFields).join("; ")).toBe("");
}
{% if uses("expectRecent") %}

/** Goes by the server's clock, where the response tells it. */
export function expectRecent(time: string, response: ApiResponse): void {
  const now = new Date(response.headers.get("Date") ?? Date.now());
  expect(Math.abs(Date.parse(time) - now.getTime())).toBeLessThan(3_600_000);
}
{% endif %}
{% if uses("expectDistinct") %}

export function expectDistinct(items: Json[]): void {
  expect(new Set(items.map((item) => JSON.stringify(item))).size).toBe(items.length);
}
{% endif %}
{% if uses("expectInOrder") %}

/** Other items may stand between the wanted ones. */
export function expectInOrder(items: Json[], wanted: Json[]): void {
  expect(items.filter((item) => wanted.includes(item))).toEqual(wanted);
}
{% endif %}
{% if uses("findEntry") %}

export function findEntry(entries: Json[], idKeys: (string | number)[], id: Json): Json {
  const ids = entries.map((entry) => valueAt(entry, idKeys));
  expect(ids).toContain(id);
  return entries[ids.indexOf(id)];
}
{% endif %}
{% if uses("retryIfChanged") %}

/** For reads of a list that others add to. It fails once it has failed twice in the same way. */
export async function retryIfChanged(reads: () => Promise<void>): Promise<void> {
  for (let tries = 1, lastFailure = ""; ; tries++) {
    try {
      return await reads();
    } catch (failure) {
      const text = JSON.stringify([String(failure), failure]);
      if (tries === 30 || text === lastFailure) throw failure;
      lastFailure = text;
    }
  }
}
{% endif %}
{% if uses("readPages") %}

/** The query for the page that follows these pages and so many entries. Null at the list's end. */
type Paging = (pages: ApiResponse[], entries: number) => Record<string, unknown> | null;
{% if uses("byPage") %}

export function byPage(parameter: string, firstPage: number): Paging {
  return (pages) => ({ [parameter]: firstPage + pages.length });
}
{% endif %}
{% if uses("byOffset") %}

export function byOffset(parameter: string): Paging {
  return (_, entries) => ({ [parameter]: entries });
}
{% endif %}
{% if uses("byCursor") %}

/** A page gives the next one's cursor alone or in a URL. */
export function byCursor(parameter: string, cursorOf: (page: ApiResponse) => Json): Paging {
  return (pages) => {
    const last = pages[pages.length - 1];
    if (!last) return {};
    const next = String(cursorOf(last) ?? "");
    const isLast = !next || (next.includes("rel=") && !next.includes('rel="next"'));
    return isLast ? null : { [parameter]: queryValue(next, parameter) ?? next };
  };
}
{% endif %}

/** The entries of all pages, until each wanted id has come or there are no more. */
export async function readPages(
  fetchPage: (query: Record<string, unknown>) => Promise<ApiResponse>,
  paging: Paging,
  listKeys: (string | number)[],
  idKeys: (string | number)[],
  wanted: Json[],
): Promise<Json[]> {
  const pages: ApiResponse[] = [];
  const entries: Json[] = [];
  for (let query = paging([], 0); query && pages.length < 1000; query = paging(pages, entries.length)) {
    const response = await fetchPage(query);
    expect(response.status).toBe(200);
    const page: Json[] = valueAt(response.body, listKeys);
    if (page.every((entry) => entries.some((it) => isDeepStrictEqual(it, entry)))) break;
    pages.push(response);
    entries.push(...page);
    if (wanted.every((id) => entries.some((entry) => valueAt(entry, idKeys) === id))) break;
  }
  return entries;
}
{% endif %}
{% if uses("readPages") or uses("findEntry") %}

function valueAt(value: Json, keys: (string | number)[]): Json {
  return keys.reduce<Json>((holder, key) => holder?.[key], value);
}
{% endif %}

function differences(path: string, actual: Json, expected: Json, ignored: string[]): string[] {
  const isObject = (value: Json) => value && typeof value === "object" && !Array.isArray(value);
  if (isObject(actual) && isObject(expected)) {
    return Object.keys(actual)
      .filter((name) => name in expected && !ignored.includes(name))
      .flatMap((name) => differences(`${path}.${name}`, actual[name], expected[name], ignored));
  }
  if (Array.isArray(actual) && Array.isArray(expected) && actual.length === expected.length) {
    const rest = [...expected];
    const unmatched = actual.filter((item) => {
      const index = rest.findIndex((other) => isDeepStrictEqual(item, other));
      return index < 0 || rest.splice(index, 1).length === 0;
    });
    return unmatched.flatMap((item, index) => differences(`${path}[]`, item, rest[index], ignored));
  }
  const isSameTime =
    DATE_TIME.test(actual) && DATE_TIME.test(expected) && Date.parse(actual) === Date.parse(expected);
  return actual === expected || isSameTime
    ? []
    : [`${path} differs: ${JSON.stringify(actual)} is not ${JSON.stringify(expected)}`];
}
