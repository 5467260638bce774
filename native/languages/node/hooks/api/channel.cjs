// A blocking connection to Antigen. A message is a count and that many strings, each preceded by its length in bytes.
// Node has no blocking socket, so a second thread holds the sockets.
"use strict";
const { connect } = require("node:net");
const { MessageChannel, Worker, receiveMessageOnPort, workerData } = require("node:worker_threads");

function number(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function encode(parts) {
  return Buffer.concat([number(parts.length), ...parts.map((it) => Buffer.from(it)).flatMap((it) => [number(it.length), it])]);
}

/** Returns a function that reads the next message. It gives null at the end. */
function reader(socket) {
  const chunks = socket[Symbol.asyncIterator]();
  let buffer = Buffer.alloc(0);
  async function take(length) {
    const parts = [buffer];
    for (let size = buffer.length; size < length; size += parts.at(-1).length) {
      parts.push((await chunks.next()).value);
    }
    const all = parts.length > 1 ? Buffer.concat(parts) : buffer;
    buffer = all.subarray(length);
    return all.subarray(0, length);
  }
  async function read() {
    const message = [];
    for (let left = (await take(4)).readUInt32BE(); left > 0; left--) {
      message.push((await take((await take(4)).readUInt32BE())).toString());
    }
    return message;
  }
  return () => read().catch(() => null);
}

function holdSockets({ port, signal }) {
  const open = new Map();
  port.on("message", async ({ id, target, messages, receives }) => {
    if (!open.has(id)) {
      const socket = connect({ host: "127.0.0.1", port: target, noDelay: true }).on("error", () => {});
      open.set(id, { socket, read: reader(socket) });
    }
    const { socket, read } = open.get(id);
    socket.write(Buffer.concat(messages.map(encode)));
    if (receives) {
      port.postMessage(await read());
      Atomics.store(signal, 0, 1);
      Atomics.notify(signal, 0);
    } else {
      socket.end();
      open.delete(id);
    }
  });
}

let thread;
let channels = 0;

function startThread() {
  const [{ port1, port2 }, signal] = [new MessageChannel(), new Int32Array(new SharedArrayBuffer(4))];
  new Worker(__filename, { workerData: { antigen: { port: port2, signal } }, transferList: [port2], execArgv: [], env: {} }).unref();
  return { port: port1, signal };
}

class Channel {
  constructor(port) {
    thread ??= startThread();
    this.address = { id: channels++, target: Number(port) };
  }

  /** Sends the messages, and waits for the next one from Antigen. */
  ask(...messages) {
    Atomics.store(thread.signal, 0, 0);
    thread.port.postMessage({ ...this.address, messages, receives: true });
    Atomics.wait(thread.signal, 0, 0);
    return receiveMessageOnPort(thread.port).message;
  }

  close() {
    thread.port.postMessage({ ...this.address, messages: [], receives: false });
  }
}

if (workerData?.antigen) {
  holdSockets(workerData.antigen);
}
module.exports = { Channel };
