// Every act goes through a dialog that holds what the person clicked on. Whatever moves
// behind it, the act is about that, and the gate checks that it is still as it was shown.
import { request } from "./api.js";
import { byId, html } from "./dom.js";
import { follow } from "./fate.js";
import { tell } from "./notices.js";
import { line, warning, words } from "./parts.js";

// A dialog takes no click until it can have been seen.
const armAfter = 400;
const overdueAfter = 4000;
const longestNote = 16384; // bytes, as the ledger keeps them

// The second click of a double click would land on whatever the first has put there.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, a")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

function ending(c) {
  const end = words(c.compensation ?? c.outcome ?? c.state);
  return c.target ? `${c.call}: ${end}, target ${words(c.target)}.` : `${c.call}: ${end}.`;
}

function success(title, { calls, recorded }) {
  const most = 5, ends = (calls ?? []).map(ending);
  const parts = [`Done: ${title}.`, !recorded && "It is in force, but not yet in the ledger.", ...ends.slice(0, most)];
  if (ends.length > most) parts.push(`And ${ends.length - most} more.`);
  return ["good", parts.filter(Boolean).join(" ")];
}

function failure(title, { status, reason, message }, order) {
  if (!status || status >= 500) return `It is not known whether this was done: ${title}. The reason: ${message}.`;
  // Of several acts some may be done, and a compensation may be sent and fail. The message says so.
  const mayBeDone = status === 409 && reason !== "changed" && (order.calls || /^the compensation of/.test(message));
  return mayBeDone ? `${title}: ${message}.` : `Not done: ${title}. The reason: ${message}.`;
}

async function send({ act, title, path = `acts/${act}`, outcome = success }, order) {
  const rewrite = tell("open", `Sent: ${title}.`);
  const overdue = setTimeout(() => rewrite("bad", `No answer yet, so it is not known whether this was done: ${title}.`), overdueAfter);
  try {
    const answer = await request(path, order);
    if (act === "confirm" || act === "approve") follow(order.call, `Recorded: ${title}.`, rewrite);
    else rewrite(...outcome(title, answer));
  } catch (error) {
    rewrite("bad", failure(title, error, order));
  }
  clearTimeout(overdue);
  dispatchEvent(new Event("acted"));
}

function noteField(label, required) {
  const check = ({ target }) => {
    const bytes = new TextEncoder().encode(target.value).length;
    if (bytes > longestNote) target.setCustomValidity(`This note has ${bytes} bytes, and the most is ${longestNote}.`);
    else target.setCustomValidity(required && !target.value.trim() ? "Say how you know. Spaces are no note." : "");
  };
  return html("label", {}, label, html("input", { name: "note", autocomplete: "off", required, input: check }));
}

// ask shows an act's title and details. The values of named inputs among them join the order.
export function ask(question) {
  const { title, order = {}, details, danger, needsNote, note = needsNote ?? "A note for the ledger, if you wish" } = question;
  if (document.querySelector("dialog")) return;
  const yes = html("button", { id: "yes", class: danger ? "danger" : "primary", disabled: true }, title);
  const submit = (event) => {
    event.preventDefault();
    if (yes.disabled) return;
    yes.disabled = true;
    const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.value);
    const given = [...event.target.querySelectorAll("[name]")].map((input) => [input.name, valueOf(input)]);
    dialog.close();
    byId("results").focus({ preventScroll: true }); // or a second Enter would press the button that opened the dialog
    send(question, { ...order, ...Object.fromEntries(given) });
  };
  const dialog = html("dialog", { "aria-labelledby": "question", close: () => dialog.remove() },
    html("form", { submit },
      html("h2", { id: "question", tabindex: -1, autofocus: true }, `${title}?`),
      html("div", { class: "if-stale" }, warning("The gate is not answering, so this may be out of date.")),
      details,
      note && noteField(note, Boolean(needsNote)),
      line(yes, html("button", { id: "no", type: "button", click: () => dialog.close() }, "Go back"))));
  document.body.append(dialog);
  dialog.showModal();
  setTimeout(() => (yes.disabled = false), armAfter);
}

// actButton's question is a function, so that the dialog gets nodes of its own.
export function actButton(label, question, kind) {
  const { act, title } = question();
  const described = title.startsWith(label) ? title : `${label}: ${title}`;
  return html("button", { type: "button", class: kind, "data-act": act, "aria-label": described, click: () => ask(question()) }, label);
}

// about is the part of an order that names calls, as they were shown.
export const about = (...calls) => ({
  ...(calls.length === 1 ? { call: calls[0].call } : { calls: calls.map((c) => c.call) }),
  shown: Object.fromEntries(calls.map((c) => [c.call, c.shown])),
});
