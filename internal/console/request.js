// A request that waits for a person.
import { about, actButton } from "./act.js";
import { html } from "./dom.js";
import { age, badge, callLink, deed, fields, heading, isObject, json, line, quiet, recordLink, warning } from "./parts.js";

const column = (title, ...parts) => html("div", {}, html("h3", {}, title), parts);

function difference(before, now) {
  if (!isObject(before) || !isObject(now)) return now !== undefined && json(now);
  const text = (object, name) => (Object.hasOwn(object, name) ? JSON.stringify(object[name]) : "absent");
  return [...new Set([...Object.keys(before), ...Object.keys(now)])]
    .filter((name) => text(before, name) !== text(now, name))
    .map((name) => html("pre", {}, `${name}: ${text(before, name)} → ${text(now, name)}`));
}

function change(c, x) {
  const by = [callLink(x.call), ` ${x.tool}, `, age(x.time)];
  if (x.wrote) return warning("Outdated: ", recordLink(x.record), " was written by ", by, x.args && fields(x.args));
  return warning("Outdated: ", recordLink(x.record), x.gone ? " was not found by " : " had changed when it was read by ", by,
    difference(c.records?.[x.record.record], x.now));
}

function details(c) {
  const records = Object.entries(c.records ?? {});
  return [
    (c.changes ?? []).map((x) => change(c, x)),
    (c.earlier_rejections ?? []).map((d) => warning("A request like it was rejected before.", deed(d))),
    html("div", { class: "columns" },
      column("The call would send", fields(c.args, records[0]?.[1]), c.destination !== undefined && fields({ destination: c.destination }),
        c.why !== undefined && fields({ "why you are asked": c.why })),
      records.map(([kind, record]) => column(`The ${kind}, as read`, fields(record, c.args)))),
  ];
}

export function drawRequest(c) {
  const awaited = [c.needs_confirmation && `${c.person} to confirm`, c.needs_approval_by && `a holder of ${c.needs_approval_by} to approve`].filter(Boolean);
  const button = (label, act, kind) =>
    actButton(label, () => ({ act, title: `${label} ${c.call}`, order: about(c), details: [line(heading(c)), details(c)] }), kind);
  return html("article", { "data-call": c.call },
    line(heading(c), c.changes && badge("outdated"), quiet("asked ", age(c.time), ", expires ", age(c.expires)),
      c.confirmed_by && quiet(`confirmed by ${c.confirmed_by}`), c.approved_by && quiet(`approved by ${c.approved_by}`)),
    details(c),
    line(html("span", { class: "grow" }, `It waits for ${awaited.join(" and ") || "the agent to repeat it"}.`),
      c.needs_confirmation && button("Confirm", "confirm", "primary"),
      c.needs_approval_by && button("Approve", "approve", "primary"), button("Reject", "reject")));
}
