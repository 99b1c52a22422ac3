// A request that waits for a person.
import { about, actButton } from "./act.js";
import { gate } from "./api.js";
import { deed } from "./deed.js";
import { html } from "./dom.js";
import { awaited } from "./fate.js";
import { badge, buttons, callLink, heading, line, name, prose, quiet, recordLink, warning, words } from "./parts.js";
import { age } from "./time.js";
import { argumentsOf, fields, isObject, shown } from "./values.js";

const column = (title, ...parts) => html("div", {}, html("h3", {}, title), parts);

function difference(before, now) {
  if (!isObject(before) || !isObject(now)) return now !== undefined && shown(now);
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

// risksOf returns what a hook found in a command. Only the hook's preset asks people by that argument, which the hook itself sets.
const risksOf = (c) => (c.rules?.some((rule) => rule.includes("args.risks")) && Array.isArray(c.args?.risks) ? c.args.risks.map(String) : []);

function reasons(c) {
  const risks = risksOf(c).map((risk) => risk.replace(/^it/, "It"));
  const all = [c.why, ...(risks.length ? risks : c.rules ?? [])].filter(Boolean);
  return all.length > 0 && html("div", { class: "why" }, html("h3", {}, "Why it waits"), all.map((text) => html("p", {}, prose(text))));
}

function details(c) {
  const records = Object.entries(c.records ?? {});
  const dangers = risksOf(c).flatMap((risk) => [...risk.matchAll(/`([^`]+)`/g)].map((match) => match[1]));
  const args = dangers.length ? Object.fromEntries(Object.entries(c.args).filter(([name]) => name !== "risks")) : c.args;
  const refusal = c.refusal && html("div", { class: "warning refusal" },
    "The gate refused it, as ", callLink(c.refusal.call), `: ${words(c.refusal.reason)}. `, prose(c.refusal.told ?? ""));
  return [
    refusal,
    (c.changes ?? []).map((x) => change(c, x)),
    (c.earlier_rejections ?? []).map((d) => warning("A request like it was rejected before.", deed(d), d.args && fields(d.args))),
    reasons(c),
    html("div", { class: "columns" },
      column("The call would send", argumentsOf({ ...c, args }, { other: records[0]?.[1], dangers }),
        c.destination !== undefined && fields({ destination: c.destination })),
      records.map(([kind, record]) => column(`The ${kind}, as read`, fields(record, { other: c.args })))),
  ];
}

function prospect(c) {
  if (c.changes) return "It is outdated. If the agent reads the record again and repeats the call, that is a new request.";
  if (c.refusal) return "Nothing was sent. A repeat meets the same checks.";
  return `It waits for ${awaited(c)}.`;
}

export function drawRequest(c) {
  const acts = [
    c.needs_confirmation && ["Confirm", "confirm", "primary"], c.needs_approval_by && ["Approve", "approve", "primary"], ["Reject", "reject"],
  ].filter(Boolean);
  const question = (label, act) => ({
    act, title: `${label} ${c.call}`, order: about(c), details: [line(heading(c)), details(c)],
    note: act === "reject" ? "Why, if you wish. The agent is told, and cannot ask again in this run" : undefined,
  });
  const barred = acts.filter(([, act]) => c.bars?.[act]), open = acts.filter(([, act]) => !c.bars?.[act]);
  return html("article", { "data-call": c.call },
    line(heading(c), c.changes && badge("outdated"), c.refusal && badge("refused"), quiet("asked ", age(c.time), ", expires ", age(c.expires)),
      c.confirmed_by && quiet(`confirmed by ${name(c.confirmed_by)}`), c.approved_by && quiet(`approved by ${name(c.approved_by)}`)),
    details(c),
    line(html("span", { class: "grow" }, prospect(c)),
      buttons(open.map(([label, act, kind]) => actButton(label, () => question(label, act), kind)))),
    barred.map(([, act]) => html("p", { class: "quiet bar" }, `You, ${name(gate.you)}, cannot ${act} it: ${c.bars[act]}.`)),
    barred.length > 0 && gate.local && html("p", { class: "quiet" }, prose("`interlock console --as NAME` says who you are.")));
}
