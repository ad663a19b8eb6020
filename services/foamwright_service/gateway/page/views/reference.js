// The HTTP API, from the gateway's own OpenAPI document, with a form that sends each request.

import { json, send, token } from "../api.js";
import { failure, field, h, put } from "../dom.js";
import { count } from "../format.js";

const REPLY_CHARACTERS = 20_000;

/** Text in `backquotes` becomes code. */
const prose = (text = "") => text.split("`").map((part, i) => (i % 2 ? h("code", part) : part));
const nameIn = (schema) => schema?.$ref?.split("/").at(-1);
const jsonSchema = (part) => part?.content?.["application/json"]?.schema;

function typeOf(schema) {
  if (schema.$ref) return nameIn(schema);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.items) return `[${typeOf(schema.items)}]`;
  return [schema.type ?? "any"].flat().join(" | ");
}

function entry(name, schema, isRequired, control) {
  const given =
    schema.default != null && typeof schema.default !== "object" && `, default ${schema.default}`;
  return h(
    "div.entry",
    h("div", h("code", name), isRequired && h("span.unit", " required")),
    h("div", h("span.muted", typeOf(schema), given), h("p", prose(schema.description))),
    control,
  );
}

function members(schema, isRequest) {
  const properties = Object.entries(schema.properties ?? {});
  return properties.map(([name, each]) =>
    entry(name, each, isRequest && schema.required?.includes(name)),
  );
}

async function reply(response) {
  const type = response.headers.get("content-type") ?? "";
  const status = h(`span.badge.${response.ok ? "good" : "bad"}`, String(response.status));
  if (!/json|text/.test(type))
    return h("p", status, ` ${count((await response.blob()).size)} bytes of ${type}`);
  const text = type.includes("json")
    ? JSON.stringify(await response.json(), null, 2)
    : await response.text();
  const rest = text.length > REPLY_CHARACTERS && "\n…";
  return [h("p", status), h("pre.log", { tabindex: 0 }, text.slice(0, REPLY_CHARACTERS), rest)];
}

function operation(path, method, spec, schemas, signal) {
  const parameters = (spec.parameters ?? []).map((each) => ({
    ...each,
    input: h("input", {
      "aria-label": each.name,
      required: each.required,
      value: each.schema.examples?.[0],
    }),
  }));
  const example = spec.requestBody?.content["application/json"].example ?? {};
  const body =
    spec.requestBody &&
    h(
      "textarea",
      { rows: 4, spellcheck: "false" },
      JSON.stringify(example).replace(/([,:])/g, "$1 "),
    );
  const [takes, gives] = [spec.requestBody, spec.responses[200]].map((part) =>
    nameIn(jsonSchema(part)),
  );
  const shown = h("div.stack", { role: "status" });

  async function onsubmit(event) {
    event.preventDefault();
    const given = (place) => {
      const value = ({ input, schema }) =>
        schema.items ? input.value.split(/[\s,]+/) : input.value;
      const filled = parameters.filter((each) => each.in === place && each.input.value);
      return Object.fromEntries(filled.map((each) => [each.name, value(each)]));
    };
    const address = path
      .slice(1)
      .replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(given("path")[name]));
    const options = {
      method,
      query: given("query"),
      headers: given("header"),
      body: body?.value,
      signal,
    };
    put(shown, h("p.waiting", "Waiting…"));
    put(shown, await send(address, options).then(reply).catch(failure));
  }
  return h(
    "details.operation",
    h(
      "summary",
      h(`span.method.${method.toLowerCase()}`, method),
      h("code", path),
      h("span.muted.wide", prose(spec.description?.split(/(?<=\.)\s/)[0])),
    ),
    h(
      "form.stack",
      { onsubmit },
      h("p", prose(spec.description), gives && [" It gives ", h("code", gives), "."]),
      h(
        "div",
        parameters.map((each) =>
          entry(
            each.name,
            { description: each.description, ...each.schema },
            each.required,
            each.input,
          ),
        ),
      ),
      body && [field("Body", body), h("div", takes && members(schemas[takes], true))],
      h("div", h("button.primary", "Send")),
      shown,
    ),
  );
}

export async function reference({ signal }) {
  const { paths, components } = await json("openapi.json", { signal });
  const groups = new Map();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, spec] of Object.entries(methods)) {
      const group = spec.tags?.[0] ?? "other";
      const shown = operation(path, method.toUpperCase(), spec, components.schemas, signal);
      groups.set(group, [...(groups.get(group) ?? []), shown]);
    }
  }
  const shape = ([name, schema]) =>
    h("details.operation", h("summary", h("code", name)), members(schema));
  groups.set("shapes", Object.entries(components.schemas).map(shape));
  const oninput = ({ target }) => token.set(target.value.replace(/[^!-~]/g, ""));
  const input = h("input", { type: "password", autocomplete: "off", oninput });
  input.value = token.get() ?? "";
  return [
    h("div.bar", h("h1", "HTTP API"), h("a", { href: "openapi.json" }, "openapi.json")),
    h(
      "div.bar",
      h(
        "p.lead",
        prose(
          "A server with a token wants `Authorization: Bearer TOKEN`. A refusal is a `ProblemDetails`.",
        ),
      ),
      h("form.actions", { onsubmit: (event) => event.preventDefault() }, field("Token", input)),
    ),
    [...groups].map(([title, shown]) => h("section.card", h("h2.group", title), shown)),
  ];
}
