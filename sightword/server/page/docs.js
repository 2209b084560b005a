// The reference, drawn from openapi.json, with a form to try each route.

import { authorization } from "./api.js";
import { $, el, fill } from "./dom.js";
import "./theme.js";

const reference = await (await fetch("/openapi.json")).json();
const nameOf = (schema) => schema.$ref.split("/").at(-1).split("__").at(-1);
const resolved = (schema) => (schema.$ref ? reference.components.schemas[schema.$ref.split("/").at(-1)] : schema);
const choices = (schema) => (schema.anyOf ?? [schema]).filter(({ type }) => type !== "null");
const prose = (text = "") => text.split("`").map((piece, odd) => (odd % 2 ? el("code", {}, piece) : piece));

function typeOf(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.anyOf) return choices(schema).map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.type === "array") return `[${(schema.prefixItems ?? [schema.items]).map(typeOf).join(", ")}]`;
  return schema.contentEncoding ? "picture" : (schema.type ?? "any");
}

/** The schemas that one names, at any depth. */
function named(schema, found = new Set()) {
  for (const [, name] of JSON.stringify(schema).matchAll(/"\$ref":"([^"]+)"/g)) {
    if (!found.has(name)) named(resolved({ $ref: name }), found.add(name));
  }
  return [...found].map(($ref) => ({ $ref }));
}

function table(title, members) {
  const row = ({ name, schema, required, description = schema.description }) => {
    const [{ maximum, maxItems, maxLength }] = choices(schema);
    const limit = maximum ?? maxItems ?? maxLength;
    const usual = schema.default && typeof schema.default !== "object" && `default ${schema.default}`;
    const notes = [required && "required", usual, limit && `at most ${limit.toLocaleString("en")}`].filter(Boolean);
    const cells = [el("code", {}, name), [typeOf(schema), el("small", {}, notes.join(", "))], prose(description)];
    return el("tr", {}, cells.map((cell) => el("td", {}, cell)));
  };
  return members.length > 0 && [el("h4", {}, title), el("table", {}, members.map(row))];
}

function tables(title, content) {
  return named(content?.["application/json"]?.schema ?? {}).map((link, later) => {
    const { properties = {}, required = [] } = resolved(link);
    const members = Object.entries(properties).map(([name, schema]) => ({ name, schema, required: required.includes(name) }));
    return table(later ? nameOf(link) : title, members);
  });
}

function trial(method, path, { parameters = [], requestBody }) {
  const wanted = parameters.filter((one) => one.required || one.name === "q").map(({ name }) => `${name}=`);
  const { examples, required = [] } = requestBody ? resolved(requestBody.content["application/json"].schema) : {};
  const example = examples?.[0] ?? Object.fromEntries(required.map((name) => [name, ""]));
  const query = el("input", { value: wanted.join("&"), "aria-label": "Query string" });
  const body = requestBody && el("textarea", { rows: 4, value: JSON.stringify(example, null, 2), "aria-label": "Body" });
  const output = el("div");
  async function onsubmit(event) {
    event.preventDefault();
    const reply = await fetch(`${path}?${query.value}`, { method, headers: authorization(), body: body?.value });
    const isPicture = reply.headers.get("content-type") === "image/jpeg";
    const text = isPicture ? "" : JSON.stringify(await reply.json(), null, 2);
    fill(output, el("pre", {}, `${reply.status}\n${text}`), isPicture && el("img", { src: URL.createObjectURL(await reply.blob()), alt: "" }));
  }
  const line = el("div.row", {}, el("code", {}, path), parameters.length > 0 && ["?", query], el("button.primary", {}, "Send"));
  return [el("h4", {}, "Try it"), el("form", { onsubmit }, line, body), output];
}

function route({ method, path, operation }) {
  const { summary, description, security, parameters = [], requestBody, responses } = operation;
  return el(
    "details",
    { id: operation.operationId },
    el("summary", {}, el("b", {}, method), el("code", {}, path), el("span", {}, summary), security && el("small", {}, "token")),
    el("p", {}, prose(description)),
    table("Parameters", parameters),
    tables("Body", requestBody?.content),
    tables("Reply", responses[200].content),
    trial(method, path, operation),
  );
}

const routes = Object.entries(reference.paths).flatMap(([path, operations]) =>
  Object.entries(operations).map(([method, operation]) => ({ method: method.toUpperCase(), path, operation })),
);
const sections = [...Map.groupBy(routes, ({ operation }) => operation.tags[0])];
fill(
  $("reference"),
  el("h1", {}, "HTTP API"),
  el("p.muted", {}, reference.info.description),
  sections.map(([title, own]) => [el("h2", {}, title), own.map(route)]),
);
