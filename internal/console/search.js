// A search and its page are in the address, so that they can be shared.
import { html } from "./dom.js";
import { words } from "./parts.js";
import { iso } from "./time.js";

// searchForm has a field for each [name, label, hint]. A hint is a placeholder, or a list of choices.
export function searchForm(view, terms, fields) {
  const control = (name, hint) => {
    if (!Array.isArray(hint)) return html("input", { name, placeholder: hint, value: terms.get(name) ?? "" });
    const choices = new Set(["", ...hint, terms.get(name) ?? ""]);
    return html("select", { name }, [...choices].map((value) => html("option", { value, selected: value === terms.get(name) }, words(value) || "any")));
  };
  const submit = (event) => {
    event.preventDefault();
    const given = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value);
    const hash = `#${view}?${new URLSearchParams(given)}`;
    if (hash === location.hash) dispatchEvent(new Event("hashchange"));
    else location.hash = hash;
  };
  return html("form", { id: "search", class: "card", role: "search", submit },
    fields.map(([name, label, hint]) => html("label", {}, label, control(name, hint))),
    html("button", { class: "primary" }, "Search"));
}

export const period = [["since", "From (UTC)", "today, 2026-03-01, or 24h"], ["until", "Before (UTC)", "2026-03-02 09:30"]];

// pin puts the moments that the gate took "24h" or "today" for into the address, so that a link means the same tomorrow.
export function pin(view, terms, answer) {
  if (!location.hash.startsWith(`#${view}?`)) return;
  for (const name of ["since", "until"]) {
    if (answer[name] && !/^\d{4}-/.test(terms.get(name))) terms.set(name, iso(answer[name]));
  }
  history.replaceState(history.state, "", `#${view}?${terms}`);
}
