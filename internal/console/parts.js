// The small parts that several views share.
import { html } from "./dom.js";
import { utc } from "./time.js";

export const words = (code) => code.replaceAll("_", " ");
export const quiet = (...text) => html("span", { class: "quiet" }, text);
export const none = (text) => html("p", { class: "quiet" }, text);
export const line = (...parts) => html("div", { class: "line" }, parts);
export const warning = (...text) => html("div", { class: "warning" }, text);
export const section = (title, ...parts) => html("section", { class: "card" }, html("h2", {}, title), parts);
export const badge = (kind, label = kind) => kind && html("span", { class: `badge ${kind}` }, words(label));

// buttons stay together when their line wraps.
export const buttons = (...nodes) => html("span", { class: "line" }, nodes);

// stateBadge reads "was running" wherever the page does not know that it still is.
export const stateBadge = (state) => html("span", { class: "badge" }, html("span", { class: "was" }, "was "), state);

// name quotes one that would look like another.
export const name = (text) => (/^\s|\s$|\s\s|[^\S ]/u.test(text) ? JSON.stringify(text) : text);

// prose shows what stands between backticks as code.
export const prose = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));

export const searchLink = (terms, label) => html("a", { href: `#history?${new URLSearchParams(terms)}` }, label);
export const callLink = (call) => html("a", { href: `#call/${call}` }, call);
export const recordName = (r) => `${r.record} ${r.id}`;
export const recordLink = (r) => searchLink({ record: `${r.record}:${r.id}` }, recordName(r));
export const joined = (nodes) => nodes.map((node, i) => [i > 0 && ", ", node]);

export const heading = (c) => [
  callLink(c.call),
  html("strong", {}, c.tool, c.case && `.${c.case}`),
  quiet("by ", searchLink({ principal: c.principal }, name(c.principal)), c.person && ` for ${name(c.person)}`),
];

export const table = (heads, rows) => html("table", {},
  html("thead", {}, html("tr", {}, heads.map((head) => html("th", {}, head)))),
  html("tbody", {}, rows.map((row) => html("tr", {}, row.map((cell, i) => html("td", { "data-head": heads[i] }, cell))))));

// gaps says what an answer lacks. command is the one that reads the rest from an archive.
export const gaps = ({ archived, archived_until, erased }, command) => [
  archived > 0 && warning(
    `This is incomplete: the first ${archived} events are in an archive, up to ${utc(archived_until)}, and were not searched. `,
    prose(`\`interlock ledger export --archive DIR\` prints all, for \`interlock ${command} --file\`.`)),
  erased > 0 && warning(`Calls whose contents were erased or have expired, and which may have named this record: ${erased}.`),
];
