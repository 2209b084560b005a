// Talking to the server.

const LONE_SURROGATE = /([\ud800-\udfff])/u;
const ITS_BYTES = /(%ED%[AB][\dA-F]%[89AB][\dA-F])/i;

/** As encodeURIComponent, which refuses the lone surrogates that an id may hold. */
function encode(text) {
  const bytes = (unit) => [0xed, 0x80 | ((unit >> 6) & 63), 0x80 | (unit & 63)].map((byte) => `%${byte.toString(16)}`);
  const pieces = String(text).split(LONE_SURROGATE);
  return pieces.flatMap((piece, odd) => (odd % 2 ? bytes(piece.charCodeAt()) : encodeURIComponent(piece))).join("");
}

function decode(text) {
  const unit = (bytes) => bytes.split("%").slice(2).reduce((sum, byte) => (sum << 6) | (parseInt(byte, 16) & 63), 13);
  const usual = (piece) => new URLSearchParams(`_=${piece}`).get("_");
  return text.split(ITS_BYTES).map((piece, odd) => (odd % 2 ? String.fromCharCode(unit(piece)) : usual(piece))).join("");
}

export const toQuery = (values) =>
  Object.entries(values)
    .flatMap(([name, value]) => [value].flat().filter((one) => one).map((one) => `${name}=${encode(one)}`))
    .join("&");

export const fromQuery = (query) => [...query.matchAll(/[?&#](\w+)=([^&]*)/g)].map(([, name, text]) => [name, decode(text)]);

export const thumbnailOf = (id, size = 160) => `/api/thumbnail?${toQuery({ id, size })}`;

export function authorization() {
  const token = localStorage.getItem("token");
  return token ? { authorization: `Bearer ${token}` } : {};
}

/** The reply's JSON. A refusal is thrown, with the server's message. */
export async function call(method, path, { query = {}, body, signal } = {}) {
  const options = { method, signal, headers: authorization(), body: JSON.stringify(body) };
  const reply = await fetch(`/api/${path}?${toQuery(query)}`, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is `sightword serve` running?");
  });
  const said = await reply.json().catch(() => ({}));
  if (reply.ok) return said;
  throw new Error(said.error ?? `The server failed with status ${reply.status}. See its log.`, { cause: reply.status });
}

export const get = (path, query) => call("GET", path, { query });
export const post = (path, body, signal) => call("POST", path, { body, signal });

/** Keep the token of the link that was opened, and take it out of the address bar. False if the server wants another. */
export async function signIn() {
  const token = new Map(fromQuery(location.hash)).get("token");
  if (/^[!-~]+$/.test(token ?? "")) {
    localStorage.setItem("token", token);
    history.replaceState(history.state, "", location.pathname + location.search);
  }
  return get("access").then(() => true, ({ cause }) => cause !== 401); // the first real request shows any other fault
}
