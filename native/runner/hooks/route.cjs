// Sends Node's HTTP to Antigen's proxy: its own clients read no proxy variable. Other sockets are left alone.
"use strict";

const net = require("node:net");

const proxy = { host: "127.0.0.1", port: Number(process.env.ANTIGEN_PROXY_PORT) };
const connect = net.Socket.prototype.connect;

function isCalledByHttpClient() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  // A test framework may have either hide Node's own frames.
  Object.assign(Error, { stackTraceLimit: 20, prepareStackTrace: undefined });
  const stack = String(new Error().stack);
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return /node:_http_agent|node:_http_client|undici/.test(stack);
}

net.Socket.prototype.connect = function (...args) {
  // net.connect passes its arguments on as one list.
  const list = Array.isArray(args[0]) ? args[0] : args;
  if (list[0]?.port && !list[0].path && isCalledByHttpClient()) {
    list[0] = { ...list[0], ...proxy };
  }
  return connect.apply(this, args);
};
