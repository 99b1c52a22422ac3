// The history of calls and of acts.
import { request } from "./api.js";
import { deed } from "./deed.js";
import { html } from "./dom.js";
import { drawEntry } from "./entry.js";
import { gaps, line, none, section } from "./parts.js";
import { period, pin, searchForm } from "./search.js";
import { snapshot } from "./snapshot.js";

const pageSize = 50;

const callTerms = [
  ["record", "Record", "C7, or charge C7"], ["principal", "Agent"], ["tool", "Tool"], ["run", "Run"], ["policy", "Policy"],
  ["outcome", "Outcome", ["executed", "refused", "failed", "aborted", "timed_out"]],
  ["reason", "Reason", "stale, or limit reached"],
  ["only", "Only", ["agents", "would-refuse", "waited", "unknown"]],
  ...period,
];

const actKinds = [
  "confirmed", "approved", "rejected", "reconsidered", "cancelled", "settled", "acknowledged", "compensation",
  "granted", "revoked", "reset", "disabled", "enabled", "halted", "resumed", "closed", "denied",
  "token_created", "token_revoked", "archived", "erased", "rotated", "restored",
];

function older(view, terms, before, label) {
  const href = `#${view}?${new URLSearchParams({ ...Object.fromEntries(terms), before })}`;
  return before && html("div", { id: "older" }, line(html("a", { href }, label)));
}

export function history(terms) {
  return snapshot(async () => {
    const page = await request(`timeline?${new URLSearchParams({ ...Object.fromEntries(terms), last: pageSize })}`);
    pin("history", terms, page);
    return section("Calls, the newest first",
      html("div", { id: "calls" }, page.calls.length ? page.calls.toReversed().map((c) => drawEntry(c)) : none("No call matches.")),
      gaps(page, "calls"),
      older("history", terms, page.next, "Older calls"));
  }, searchForm("history", terms, callTerms));
}

export function acts(terms) {
  return snapshot(async () => {
    const page = await request(`acts?${terms}`);
    pin("acts", terms, page);
    const empty = none(page.next ? "No such act in the latest events." : "No act.");
    return section("What people did, the newest first",
      gaps(page, "acts"),
      html("div", { id: "acts" }, page.acts.length ? page.acts.map((d) => html("article", {}, deed(d))) : empty),
      older("acts", terms, page.next, "Older acts"));
  }, searchForm("acts", terms, [["by", "Person"], ["kind", "Kind", actKinds], ...period]));
}
