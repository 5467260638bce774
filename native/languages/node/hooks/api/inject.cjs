// Fastify's `inject`, which is light-my-request. It opens no socket, so each request is handed to the proxy.
"use strict";
const { buffer } = require("node:stream/consumers");
const { Channel } = require("./channel.cjs");
const traffic = require("./route.cjs");

const patchSource = (source) => (source.includes("function doInject") ? `${source}\ndoInject = require("net").antigen("inject").wrap(doInject);` : source);
const listOf = (headers) => Object.entries(headers).flatMap(([name, values]) => [values].flat().flatMap((value) => [name, String(value)]));

function headersOf(list) {
  const headers = {};
  for (let index = 0; index < list.length; index += 2) {
    const [name, value] = list.slice(index);
    headers[name] = name in headers ? [headers[name], value].flat() : value;
  }
  return headers;
}

/** Resolves to the reply that the test gets. `send` gives a request to the application. */
async function exchange(request, send) {
  const { method, url, headers } = request;
  const channel = new Channel(traffic.proxy.port);
  let message = ["request", method, `http://${headers.host}${url}`, (await buffer(request)).toString("base64"), ...listOf(headers)];
  let own;
  traffic.onCall([]);
  for (let order = channel.ask(message); ; order = channel.ask(message)) {
    if (order?.[0] !== "call") {
      channel.close();
      const [kind, status, body, ...list] = order ?? [];
      return kind === "reply" ? { statusCode: Number(status), headers: headersOf(list), rawPayload: Buffer.from(body, "base64") } : own;
    }
    const [, without, query, body] = order;
    const payload = Buffer.from(body, "base64");
    const length = without && payload.length > 0 && { "content-length": String(payload.length) };
    const sent = send({ url: without ? `${url.split("?")[0]}?${query}` : url, headers: { ...headers, ...length }, payload: payload.length > 0 ? payload : undefined });
    own = without ? own : sent;
    message = await sent.then((it) => ["reply", String(it.statusCode), it.rawPayload.toString("base64"), ...listOf(it.headers)], () => ["none"]);
  }
}

const wrap = (doInject) => (dispatch, given, callback) => {
  const options = typeof given === "string" ? { url: given } : given;
  if (traffic.serving.getStore() || options.payloadAsStream || options.simulate) {
    return doInject(dispatch, given, callback);
  }
  // The request has all of these in its URL, its headers and its body by now.
  const applied = { path: undefined, query: undefined, cookies: undefined, body: undefined };
  const send = (request) => traffic.serving.run(true, async () => doInject(dispatch, { ...options, ...applied, ...request }));
  function answer(request, response) {
    const write = ({ statusCode, headers, rawPayload }) => (response.writeHead(statusCode, headers), response.end(rawPayload));
    exchange(request, send).then(write).catch((error) => response.destroy(error));
  }
  return doInject(answer, given, callback);
};

module.exports = { patchSource, wrap };
