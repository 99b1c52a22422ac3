// Arguments and records, as a person must read them.
import { html } from "./dom.js";

export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);

// isText says that a string is best read without quotes and escapes: a command, a statement or a message.
const isText = (value) => typeof value === "string" && /\S\s+\S/.test(value);

// shown gives a value in full. Of a text, it marks each line that holds one of the dangers.
export function shown(value, dangers = []) {
  if (!isText(value)) return html("pre", {}, JSON.stringify(value, null, 2) ?? "none");
  const isDangerous = (text) => dangers.some((danger) => text.includes(danger.split("\n")[0]));
  return html("pre", { class: "text" }, value.split(/(?<=\n)/).map((text) => (isDangerous(text) ? html("mark", {}, text) : text)));
}

// fields shows an object a member to a line, and marks those that other has with another value.
export function fields(value, { other, dangers } = {}) {
  if (!isObject(value) || Object.keys(value).length === 0) return shown(value);
  const differs = (name) => isObject(other) && Object.hasOwn(other, name) && JSON.stringify(other[name]) !== JSON.stringify(value[name]);
  return html("dl", {}, Object.entries(value).map(([name, member]) =>
    [html("dt", {}, name), html("dd", { class: differs(name) && "differs" }, shown(member, dangers))]));
}

// argumentsOf says so if a call's arguments are no longer there.
export function argumentsOf(c, how) {
  if (c.args) return fields(c.args, how);
  if (c.erased) return html("p", { class: "quiet" }, "Its arguments were erased, or have expired.");
  return !c.time && html("p", { class: "quiet" }, "Its arguments are in an archive.");
}
