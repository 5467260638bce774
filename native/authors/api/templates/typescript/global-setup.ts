// Starts the application on a free port, as `server` in antigen.yml does, unless API_BASE_URL names a server.

const COMMAND = {{ application.command }};
const ENVIRONMENT: Record<string, string> = {{ application.environment }};
const BASE_URL = {{ application.base_url }};
const TIMEOUT_SECONDS = {{ application.seconds }};

export default async function startApplication(): Promise<void> {
  if (process.env.{{ base_url.name }}) return;
  const port = await freePort();
{% if application.has_folder %}
  const folder = mkdtempSync(join(tmpdir(), "api-tests-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const fill = (text: string) => text.replace(/\{port\}/g, port).replace(/\{tempDir\}/g, folder);
{% else %}
  const fill = (text: string) => text.replace(/\{port\}/g, port);
{% endif %}
  const own = Object.entries(ENVIRONMENT).map(([name, value]) => [name, fill(value)] as const);
  const PATH = [resolve("node_modules/.bin"), process.env.PATH].join(delimiter);
  const isWindows = process.platform === "win32";
{% if application.is_shell_line %}
  const server = spawn(fill(COMMAND), {
    shell: true,
{% else %}
  const [program = "", ...words] = COMMAND.map(fill);
  const server = spawn(program, words, {
    shell: isWindows,
{% endif %}
    // Test runners set NODE_ENV to "test", under which many applications do not listen.
    env: { ...process.env, NODE_ENV: undefined, PATH, ...Object.fromEntries(own) },
    stdio: ["ignore", "ignore", "inherit"],
    detached: !isWindows,
  });
  server.unref();
  process.once("SIGINT", () => process.exit(130));
  process.once("exit", () => {
    if (server.pid && server.exitCode === null) process.kill(isWindows ? server.pid : -server.pid);
  });

  const url = fill(BASE_URL);
  const deadline = Date.now() + TIMEOUT_SECONDS * 1000;
  while (!(await isReady(url))) {
    if (server.exitCode || Date.now() > deadline) {
      throw new Error(`The application did not start at ${url}`);
    }
    await sleep(100);
  }
  process.env.{{ base_url.name }} = url;
{% if is_disposable %}
  process.env.{{ disposable.name }} ??= "true";
{% endif %}
}

async function freePort(): Promise<string> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return String(port);
}

function isReady(baseUrl: string): Promise<boolean> {
{% if application.ready_path %}
  return fetch(new URL({{ application.ready_path }}, baseUrl)).then(
    (response) => response.status < 500,
{% else %}
  return fetch(baseUrl).then(
    () => true,
{% endif %}
    () => false,
  );
}
