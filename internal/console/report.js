// A period in figures, for the decision to enforce. Each count leads to its calls.
import { request } from "./api.js";
import { html } from "./dom.js";
import { callLink, gaps, line, none, searchLink, section, table, words } from "./parts.js";
import { period, searchForm } from "./search.js";
import { snapshot } from "./snapshot.js";
import { duration, iso, utc } from "./time.js";

const spans = { "24h": "day", "7d": "week", "30d": "30 days" };
const groups = { calls: "agents", refusable: "would-refuse", waited: "waited", unknown: "unknown" };

function draw(r, terms) {
  const span = { ...Object.fromEntries(terms), since: iso(r.since), until: iso(r.until) };
  const link = (count, only, { policy, tool, reason } = {}) => {
    const narrowed = Object.entries({ ...span, policy, tool, reason, only }).filter(([, value]) => value);
    return count ? searchLink(Object.fromEntries([...Object.entries(span), ...narrowed]), String(count)) : "0";
  };
  const counts = (row) => Object.entries(groups).map(([field, only]) => link(row[field], only, row));
  const figure = (label, count) => html("div", {}, html("strong", {}, count), html("div", { class: "quiet" }, label));
  const labels = ["calls", "would have been refused", "waited for a person", "are still unknown"];
  const listed = (id, heads, rows, empty) => html("div", { id }, rows.length ? table(heads, rows) : none(empty));

  const refusals = r.would_refuse.map((s) =>
    [s.tool, words(s.reason), [link(s.calls, "would-refuse", s), ` of ${s.of}`], callLink(s.last), s.policy]);
  const waits = r.waits.map((w) =>
    [w.tool, w.reason, link(w.calls, "waited", w), String(w.unanswered), duration(w.median_ms), duration(w.longest_ms), w.policy]);
  return [
    section(`From ${utc(r.since)} to ${utc(r.until)}`, gaps(r, "report"),
      html("div", { id: "totals" }, counts(r).map((count, i) => figure(labels[i], count)))),
    section("What would have been refused",
      listed("shadow", ["Tool", "Reason", "Calls", "The last", "Policy"], refusals, "Shadow mode let nothing through that the policy would refuse.")),
    section("What waited",
      listed("waits", ["Tool", "For", "Calls", "Unanswered", "Median", "Longest", "Policy"], waits, "No call waited for a person.")),
    section("By tool",
      listed("tools", ["Tool", "Calls", "Would refuse", "Waited", "Unknown", "Policy"], r.tools.map((t) => [t.tool, ...counts(t), t.policy]), "No call.")),
  ];
}

export function report(terms) {
  if (!terms.get("since")) terms.set("since", "24h");
  const quick = Object.entries(spans).map(([span, name]) =>
    html("a", { href: `#report?since=${span}`, "aria-current": span === terms.get("since") && "true" }, `The last ${name}`));
  return snapshot(async () => draw(await request(`shadow?${terms}`), terms), searchForm("report", terms, [...period, ["policy", "Policy"]]), line(quick));
}
