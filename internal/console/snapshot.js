import { html, keepingFocus } from "./dom.js";
import { line, prose, quiet, warning } from "./parts.js";
import { age, gateNow, utc } from "./time.js";

// snapshot is a view that moves only when asked to, or after an act, and says how old it is.
// load returns its nodes.
export function snapshot(load, ...above) {
  const asOf = html("span", { id: "as-of", class: "grow" }), body = html("div", { class: "snapshot stack", tabindex: -1 });
  let asked = 0;
  async function reload() {
    const turn = ++asked;
    asOf.replaceChildren(quiet("Loading…"));
    const nodes = await load().catch((error) => warning(prose(`This cannot be shown: ${error.message}.`)));
    if (turn !== asked) return;
    keepingFocus(body, () => body.replaceChildren(...html("div", {}, nodes).childNodes));
    const time = gateNow();
    asOf.replaceChildren(quiet(`As of ${utc(time)}, `, age(time)));
  }
  const refresh = html("button", { id: "refresh", type: "button", click: reload }, "Refresh");
  return { nodes: [above, line(asOf, refresh), body], reload, loaded: reload() };
}
