// A thin layer over fetch: the base URL, credentials, retries and clean-up.

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- Schemas check the bodies at run time.
export type Json = any;

export interface RequestOptions {
  /** The values for the path's template. */
  path?: Record<string, unknown>;
  /** A list is a parameter that comes more than once. */
  query?: Record<string, unknown>;
  headers?: Record<string, unknown>;
  json?: Json;
  form?: Json;
{% if uses("multipart") %}
  /** Sends `form` in parts. An object is sent as JSON, and so is each field that is named here. */
  multipart?: string[];
{% endif %}
  body?: string | Blob;
  user?: User;
}

export interface ApiResponse {
  status: number;
  headers: Headers;
  text: string;
  /** Undefined where the text is no JSON. */
  body: Json;
  /** The body of the request. */
  sent: Json;
  request: { path: string; values: Record<string, Json> };
}

/** What one user sends with each request. */
export class User {
  headers: Record<string, string> = {};
{% if uses("authenticateInQuery") %}
  query: Record<string, string> = {};
{% endif %}
{% if uses("renewCredentialsWith") %}
  logIn: (() => Promise<unknown>) | undefined;
{% endif %}
}
{% if uses("CURRENT_ETAG") %}

/** As the value of If-Match, it stands for the ETag that the address has just before. */
export const CURRENT_ETAG = "current";
{% endif %}
{% if uses("IS_DISPOSABLE") %}

/** Whether tests may change data that they did not make. */
export const IS_DISPOSABLE = setting({{ disposable.variable }}, "false") === "true";
{% if transformer %}

export const test = Object.assign(jestTest, {
  skipIf: (condition: boolean) => (condition ? jestTest.skip : jestTest),
});
{% endif %}
{% endif %}

export function setting(variable: string, fallback?: string): string {
  const value = process.env[variable] ?? fallback;
  if (value === undefined) throw new Error(`Set the environment variable ${variable}`);
  return value;
}
{% if uses("noteId") %}

const ids = new WeakMap<ApiResponse, Json>();

/** For a create that does not tell the id of the new thing. */
export function noteId(created: ApiResponse, id: Json): void {
  ids.set(created, id);
}
{% endif %}
{% if uses("idOf") %}

export function idOf(created: ApiResponse): Json {
  return ids.get(created);
}
{% endif %}
{% if uses("idInLocation") %}

export function idInLocation(created: ApiResponse): string {
  const path = text(created.headers.get("Location")).replace(/\/*([?#].*)?$/, "");
  return decodeURIComponent(path.replace(/.*\//, ""));
}
{% endif %}
{% if uses("lastSegment") %}

export function lastSegment(address: string): string {
  return address.replace(/\/+$/, "").replace(/.*\//, "");
}
{% endif %}
{% if uses("queryValue") or uses("byCursor") %}

/** A parameter of this URL. Of the URLs in a Link header, the next page's counts. */
export function queryValue(urls: string | null, name: string): string | null {
  const links = text(urls).split("<");
  const url = links.find((link) => link.includes('rel="next"')) ?? text(urls);
  return new URLSearchParams(/\?([^>]*)/.exec(url)?.[1]).get(name);
}
{% endif %}
{% if uses("cookiesOf") or uses("cookieOf") %}

/** The cookies that it sets, as a request sends them back. */
export function cookiesOf(response: ApiResponse): string {
  const cookies = response.headers.getSetCookie();
  return cookies.map((cookie) => cookie.split(";")[0]).join("; ");
}
{% endif %}
{% if uses("cookieOf") %}

export function cookieOf(response: ApiResponse, name: string): string {
  const cookies = cookiesOf(response).split("; ");
  const cookie = text(cookies.find((it) => it.startsWith(`${name}=`)));
  return decodeURIComponent(cookie.slice(name.length + 1));
}
{% endif %}
{% if uses("basicAuth") %}

/** For an OAuth 2 client, whose id and secret are each encoded as in a form. */
export function basicAuth(client: string, secret: string): string {
  return `Basic ${btoa(`${encode(client)}:${encode(secret)}`)}`;
}
{% endif %}
{% if uses("joined") %}

class Joined extends String {}

/** A list in one parameter, such as sizes=S,M. */
export function joined(separator: string, ...items: unknown[]): unknown {
  const list = items.map(text).join(separator);
  return ",.".includes(separator) ? new Joined(list) : list;
}
{% endif %}
{% if uses("toXml") %}

/** A name that begins with @ is an attribute's, and a list repeats its element. */
export function toXml(fields: Record<string, unknown>): string {
  const elements = Object.entries(fields).filter(([name]) => !name.startsWith("@"));
  return elements.map(([name, value]) => element(name, value)).join("");
}

function element(name: string, value: unknown): string {
  const escape = (it: unknown) =>
    text(it).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/"/g, "&quot;");
  if (Array.isArray(value)) return value.map((item) => element(name, item)).join("");
  if (typeof value !== "object" || value === null) return `<${name}>${escape(value)}</${name}>`;
  const attributes = Object.entries(value).filter(([key]) => key.startsWith("@"));
  const pairs = attributes.map(([key, item]) => ` ${key.slice(1)}="${escape(item)}"`);
  return `<${name}${pairs.join("")}>${toXml({ ...value })}</${name}>`;
}
{% endif %}

class Api {
  readonly baseUrl = setting({{ base_url.variable }}{{ ", " ~ default_base_url if not application }}).replace(/\/+$/, "");
  private user = new User();
{% if uses("switchBack") %}
  private previousUser = this.user;
{% endif %}
{% if uses("credentialsOf") %}
  private readonly users = new Map<string, User>();
{% endif %}
  private readonly cleanUps = new Map<string, () => Promise<unknown>>();
{% for method in ["get", "post", "put", "patch", "delete"] %}

  {{ method }}(path: string, options?: RequestOptions): Promise<ApiResponse> {
    return this.request("{{ method | upper }}", path, options);
  }
{% endfor %}

  async request(method: string, path: string, given: RequestOptions = {}): Promise<ApiResponse> {
    const options = { user: this.user, ...given };
    const address = fill(path, options);
    const url = path.startsWith("/") ? this.baseUrl + address : address;
{% if uses("CURRENT_ETAG") %}
    if (options.headers?.["If-Match"] === CURRENT_ETAG) {
      const current = await send("GET", url, { user: options.user });
      options.headers = { ...options.headers, "If-Match": current.headers.get("ETag") ?? '"none"' };
    }
{% endif %}
{% if uses("renewCredentialsWith") %}
    let response = await send(method, url, options);
    if (response.status === 401 && (await this.renew(options.user))) {
      response = await send(method, url, options);
    }
{% else %}
    const response = await send(method, url, options);
{% endif %}
{% if has_waits %}
    if (response.status === 202 && method !== "GET") {
      await this.awaitWork(response, method, url, options.user);
    }
{% endif %}
    // The server may give the id of a deleted thing to someone else's.
    if (method === "DELETE" && response.status < 300) this.cleanUps.delete(address);
    const request = { path: address, values: options.path ?? {} };
    return { ...response, body: parse(response.text), sent: options.json ?? options.form, request };
  }
{% if uses("origin") %}

  origin(): string {
    return new URL(this.baseUrl).origin;
  }
{% endif %}
{% if uses("authenticate") %}

  authenticate(header: string, value: unknown): void {
    this.user.headers[header] = text(value);
  }
{% endif %}
{% if uses("authenticateInQuery") %}

  authenticateInQuery(parameter: string, value: unknown): void {
    this.user.query[parameter] = text(value);
  }
{% endif %}
{% if uses("renewCredentialsWith") %}

  /** What to do when the server no longer takes the current user's token. */
  renewCredentialsWith(logIn: () => Promise<unknown>): void {
    this.user.logIn = logIn;
  }
{% endif %}
{% if uses("credentialsOf") %}

  /** A user who logs in once in a test. The current user stays the same. */
  async credentialsOf(name: string, logIn: () => Promise<unknown>): Promise<User> {
    const user = this.users.get(name) ?? (await this.actAs(new User(), logIn));
    this.users.set(name, user);
    return user;
  }
{% endif %}
{% if uses("switchUser") %}

  /** Goes on with no credentials. Each user still deletes what they made. */
  switchUser(): void {
{% if uses("switchBack") %}
    this.previousUser = this.user;
{% endif %}
    this.user = new User();
  }
{% endif %}
{% if uses("switchBack") %}

  switchBack(): void {
    this.user = this.previousUser;
  }
{% endif %}
{% if uses("withAlteredToken") %}

  /** The current user, with one character changed. A signature's very end may mean nothing. */
  withAlteredToken(header: string): User {
    const token = text(this.user.headers[header]).split("");
    const index = Math.max(0, token.length - 4);
    token[index] = token[index] === "0" ? "1" : "0";
    const headers = { ...this.user.headers, [header]: token.join("") };
    return Object.assign(new User(), { headers{{ ", query: this.user.query" if uses("authenticateInQuery") }} });
  }
{% endif %}
{% if uses("assumeAbsent") %}

  /** Stops the test if something is there already, which it could overwrite. */
  async assumeAbsent(path: string, options?: RequestOptions): Promise<void> {
    const { status } = await this.get(path, options);
    if (status < 400 || status >= 500) throw new Error(`${path} may be someone else's`);
  }
{% endif %}

  deleteAfterTest(path: string, given: RequestOptions = {}): void {
    const options = { user: this.user, ...given };
    this.cleanUps.set(fill(path, options), () => this.delete(path, options));
  }

  /** The newest goes first. No status is checked, as a thing may be gone with its parent. */
  async cleanUp(): Promise<void> {
    const deletes = Array.from(this.cleanUps.values()).reverse();
    this.cleanUps.clear();
{% if uses("credentialsOf") %}
    this.users.clear();
{% endif %}
    this.user = new User();
    for (const remove of deletes) await remove();
  }
{% if uses("renewCredentialsWith") %}

  private async renew(user: User): Promise<boolean> {
    const { logIn } = user;
    if (!logIn) return false;
    user.logIn = undefined;
    delete user.headers.Authorization;
    delete user.headers.Cookie;
    // The test may have deleted its own account.
    return this.actAs(user, logIn).then(Boolean, () => false);
  }
{% endif %}
{% if uses("renewCredentialsWith") or uses("credentialsOf") %}

  private async actAs(user: User, action: () => Promise<unknown>): Promise<User> {
    const current = this.user;
    this.user = user;
    try {
      await action();
    } finally {
      this.user = current;
    }
    return user;
  }
{% endif %}
{% if has_waits %}

  /** Waits as a 202 asks, and until its Location shows that the work is done. */
  private async awaitWork(accepted: Received, method: string, url: string, user: User) {
    const deadline = Date.now() + {{ max_work_seconds }}_000;
    await sleep(Math.min(askedWait(accepted, 0), {{ max_work_seconds }}_000));
    const location = accepted.headers.get("Location");
    const address = location && method !== "DELETE" ? new URL(location, url).href : "";
    const unfinished =
      /"stat(us|e)"\s*:\s*"({{ unfinished }})"/i;
    while (address.startsWith(`${this.baseUrl}/`) && Date.now() < deadline) {
      const poll = await send("GET", address, { user });
      if (poll.status !== 202 && poll.status !== 404 && !unfinished.test(poll.text)) return;
      await sleep(500);
    }
  }
{% endif %}
}

/** A path is a template, such as /users/{id}. The tests of one file take turns with it. */
export const api = new Api();

type Received = Pick<ApiResponse, "status" | "headers" | "text">;

/** Keeps to the rate limit, and waits out a 429 or a 503. */
async function send(method: string, url: string, options: RequestOptions): Promise<Received> {
  const { user, json, form } = options;
  const headers = new Headers({ Accept: {{ accept }} });
  if (json !== undefined) headers.set("Content-Type", "application/json");
  if (form{{ " && !options.multipart" if uses("multipart") }}) headers.set("Content-Type", "application/x-www-form-urlencoded");
  for (const [name, value] of Object.entries({ ...options.headers, ...user?.headers })) {
    headers.set(name, text(value));
  }
{% if uses('"If-None-Match"') %}
  // Else fetch adds "no-cache" to a conditional request, and the server gives no 304.
  if (headers.has("If-None-Match")) headers.set("Cache-Control", "max-age=0");
{% endif %}
{% if has_cookies %}
  if (options.headers?.Cookie && user?.headers.Cookie) {
    headers.set("Cookie", `${text(options.headers.Cookie)}; ${user.headers.Cookie}`);
  }
{% endif %}
  const query = encodeForm({ ...options.query{{ ", ...user?.query" if uses("authenticateInQuery") }} });
  const address = query ? url + (url.includes("?") ? "&" : "?") + query : url;
{% if uses("multipart") %}
  const fields = form && (options.multipart ? parts(form, options.multipart) : encodeForm(form));
  const body = options.body ?? fields ?? JSON.stringify(json);
{% else %}
  const body = options.body ?? (form ? encodeForm(form) : JSON.stringify(json));
{% endif %}
  const perSecond = Number(setting({{ rate_limit.variable }}, {{ default_rate_limit }}));
  for (let retries = 0; ; retries++) {
    if (perSecond > 0) await sleep(1000 / perSecond);
    const signal = AbortSignal.timeout(30_000);
    const response = await fetch(address, { method, headers, body, signal, redirect: "manual" });
    const { status } = response;
    const received = { status, headers: response.headers, text: await response.text() };
    const wait = askedWait(received, (status === 429 ? 1000 : 100) * 2 ** retries);
    if ((status !== 429 && status !== 503) || retries === {{ max_retries }} || wait > {{ max_wait_seconds }}_000) return received;
    await sleep(wait);
  }
}

function askedWait(response: Received, usualMillis: number): number {
  const seconds = response.headers.get("Retry-After") ?? "";
  return /^\d+$/.test(seconds) ? Number(seconds) * 1000 : usualMillis;
}

function parse(body: string): Json {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

function text(value: unknown): string {
  if (value === undefined || value === null) throw new Error("A response lacks a needed value");
{% if uses("joined") %}
  if (value instanceof Joined) return value.toString();
{% endif %}
  return typeof value === "string" ? value : JSON.stringify(value);
}

function encode(value: unknown): string {
{% if uses("joined") %}
  const encoded = encodeURIComponent(text(value));
  return value instanceof Joined ? encoded.replace(/%2C|%3D/g, decodeURIComponent) : encoded;
{% else %}
  return encodeURIComponent(text(value));
{% endif %}
}

function fill(path: string, options: RequestOptions): string {
  return path.replace(/\{(.*?)\}/g, (_, name: string) => {
    const value = encode(options.path?.[name]);
    // An empty segment would turn a call on one resource into a call on all of them.
    if (/^\.*$/.test(value)) throw new Error(`${path} lacks a value for ${name}`);
    return value;
  });
}

function encodeForm(fields: Record<string, unknown>): string {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    [value].flat().map((item) => `${encode(name)}=${encode(item)}`),
  );
  return pairs.join("&");
}
{% if uses("multipart") %}

function parts(fields: Record<string, unknown>, jsonParts: string[]): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    const isJson = jsonParts.includes(name);
    for (const item of isJson ? [value] : [value].flat()) {
      if (item instanceof Blob) {
        form.append(name, item);
      } else if (isJson || typeof item === "object") {
        form.append(name, new Blob([JSON.stringify(item)], { type: "application/json" }), "");
      } else {
        form.append(name, text(item));
      }
    }
  }
  return form;
}
{% endif %}
