// Sends Node's HTTP to Antigen's proxy: its own clients read no proxy variable. Other sockets are left alone.
"use strict";
const { AsyncLocalStorage } = require("node:async_hooks");
const net = require("node:net");

const proxy = { host: "127.0.0.1", port: Number(process.env.ANTIGEN_PROXY_PORT) };
const LOOPBACK = new Set([undefined, "localhost", "127.0.0.1", "::1", "::", "0.0.0.0"]);
const servers = new Set();
// Its value is true while an application in this process works on a request.
const serving = new AsyncLocalStorage();
// `onCall` is told the ports of this process's servers before each call.
const traffic = { proxy, serving, onCall: () => {} };

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (...args) {
  if (!servers.has(this)) {
    const { emit } = this;
    this.emit = (...event) => (event[0] === "request" ? serving.run(true, () => emit.apply(this, event)) : emit.apply(this, event));
    servers.add(this.once("close", () => (servers.delete(this), (this.emit = emit))));
  }
  return listen.apply(this, args);
};

function isCalledByHttpClient() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  // A test framework may set either of these so that Node's own frames are hidden.
  Object.assign(Error, { stackTraceLimit: 20, prepareStackTrace: undefined });
  const stack = String(new Error().stack);
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return /node:_http_agent|node:_http_client|undici/.test(stack);
}

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  // net.connect passes its arguments on as one list.
  const list = Array.isArray(args[0]) ? args[0] : args;
  const { host, path, port } = list[0] ?? {};
  if (port && !path && (Number(port) === proxy.port || isCalledByHttpClient())) {
    const ownPorts = [...servers].map((server) => server.address()?.port).filter(Boolean);
    // What the application fetches from a stub in this process must really be fetched.
    if (!(serving.getStore() && LOOPBACK.has(host) && ownPorts.includes(Number(port)))) {
      traffic.onCall(ownPorts);
      list[0] = { ...list[0], ...proxy };
    }
  }
  return connect.apply(this, args);
};

module.exports = traffic;
