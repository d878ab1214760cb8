// One stream to the arena, opened again whenever it breaks.

import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

// An open match waits only 30 s in all, so the waits between tries stay short.
const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 2000;
const OPTIONS = {
  "grpc.keepalive_time_ms": 3000,
  "grpc.keepalive_timeout_ms": 3000,
  "grpc.use_local_subchannel_pool": 1, // or a new client would inherit the last one's back-off
};
const FINAL = [
  "UNAUTHENTICATED",
  "PERMISSION_DENIED",
  "FAILED_PRECONDITION",
  "NOT_FOUND",
  "ABORTED",
  "INVALID_ARGUMENT",
  "ALREADY_EXISTS",
].map((name) => grpc.status[name]);

/** Plays until the session is over. Throws if the arena says that trying again cannot help. */
export async function dial(session, server, token, caFile) {
  const { PlayService } = loadProtocol();
  const { target, credentials, options } = route(server, caFile);
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${token.trim()}`);
  let wait = FIRST_WAIT_MS;
  let reported;
  while (!session.over) {
    const client = new PlayService(target, credentials, options);
    const { welcomed, message, retry } = await converse(session, client.play(metadata));
    client.close();
    if (session.over) return;
    if (!retry) throw new Error(message);
    if (welcomed || !reported) console.error(`Not connected: ${message}. Trying again.`);
    reported = true;
    wait = welcomed ? FIRST_WAIT_MS : Math.min(2 * wait, LONGEST_WAIT_MS);
    await sleep(wait * (0.5 + Math.random() / 2));
  }
}

/** Plays on one stream, and says why it ended. */
function converse(session, stream) {
  return new Promise((resolve) => {
    let welcomed = false;
    let closing;
    stream.on("data", ({ messages }) => {
      for (const message of messages) {
        welcomed ||= message.kind === "welcome";
        closing ??= message.closing;
        session.hear(message);
      }
    });
    stream.on("error", () => {}); // the status below says the same
    stream.on("status", ({ code, details }) => {
      session.detach();
      resolve({ welcomed, message: details, retry: !FINAL.includes(code), ...closing });
    });
    session.attach(stream);
  });
}

/** HOST:PORT means TLS unless the host is this machine. grpc:// or grpcs:// before it decides. */
function route(server, caFile) {
  const [, scheme, address] = server.trim().match(/^(?:(grpcs?):\/\/)?(.*?)\/?$/);
  const local = /^(localhost|127\.[\d.]+|\[::1\]):/.test(address);
  const tls = scheme ? scheme === "grpcs" : Boolean(caFile) || !local;
  return {
    target: `dns:${address}`,
    credentials: tls
      ? grpc.credentials.createSsl(caFile ? readFileSync(caFile) : null)
      : grpc.credentials.createInsecure(),
    options: { ...OPTIONS, "grpc.enable_http_proxy": Number(!local) },
  };
}

/** Reads the .proto files from ./proto or, in Card Arena's own source, from the top of it. */
function loadProtocol() {
  const root = ["proto", "../../proto"]
    .map((path) => fileURLToPath(new URL(path, import.meta.url)))
    .find((path) => existsSync(join(path, "arena/v1/play.proto")));
  if (!root) throw new Error("the .proto files are missing; in this folder, run: arena proto proto");
  const files = readdirSync(join(root, "arena/v1"))
    .filter((name) => name.endsWith(".proto"))
    .map((name) => `arena/v1/${name}`);
  // `oneofs` sets each message's `kind`, and `json` unpacks the Any that holds a view.
  const options = { includeDirs: [root], defaults: true, oneofs: true, json: true };
  return grpc.loadPackageDefinition(loadSync(files, options)).arena.v1;
}
