// The first screen: what needs a person, and the latest calls.
import { ask } from "./act.js";
import { poll } from "./api.js";
import { html, list } from "./dom.js";
import { drawEntry } from "./entry.js";
import { tell } from "./notices.js";
import { drawOpen, isUnknown, settlement } from "./open.js";
import { line, section, warning, words } from "./parts.js";
import { drawRequest } from "./request.js";

const mostShown = 200;

// capped is a list that says how many items it leaves out.
function capped(...args) {
  const items = list(...args), rest = html("p", { class: "quiet" });
  const show = (all) => {
    items.show(all.slice(0, mostShown));
    rest.textContent = all.length > mostShown ? `${all.length - mostShown} more follow when these are dealt with.` : "";
  };
  return Object.assign(html("div", {}, items, rest), { show });
}

export function now() {
  let unknown = [];
  const pending = capped("pending", drawRequest, "Nothing is waiting.", (c) => JSON.stringify([c.shown, c.bars]));
  const open = capped("open", (c) => drawOpen(c, true), "Nothing is running or unknown.", (c) => JSON.stringify([c.shown, c.restarted]));
  const latest = list("latest", (c) => drawEntry(c), "No call yet.");
  const near = list("near", (p) => warning(`${p.principal ?? "The ledger"} holds ${p.used} of at most ${p.limit} ${words(p.resource)}.`), "");

  const boxes = (which = "") => [...open.querySelectorAll(`[type=checkbox]${which}`)];
  const settle = (target) => html("button", { type: "button", class: target, click() {
    const ticked = new Set(boxes(":checked").map((box) => box.value));
    const calls = unknown.filter((c) => ticked.has(c.shown));
    if (calls.length) ask(settlement(calls, target));
    else tell("bad", "Select the calls first.");
  } }, `The selected ${target}`);
  const bulk = html("div", { id: "bulk", hidden: true },
    line(html("button", { type: "button", class: "all", click: () => boxes().forEach((box) => (box.checked = true)) }, "Select all"), settle("executed"), settle("stopped")));

  return {
    nodes: [near, section("Waiting for a person", pending), section("Running and unknown", bulk, open), section("The latest calls", latest)],
    async update(status) {
      const [{ calls }, timeline] = await Promise.all([poll("calls"), poll("timeline?last=10")]);
      const requests = calls.filter((c) => c.state === "pending"), asked = new Set(requests.map((c) => c.call));
      unknown = calls.filter(isUnknown);
      bulk.hidden = unknown.length < 2;
      near.show(status.near_limits ?? []);
      near.hidden = !status.near_limits;
      pending.show(requests);
      open.show(calls.filter((c) => !asked.has(c.call)));
      latest.show(timeline.calls.toReversed());
    },
  };
}
