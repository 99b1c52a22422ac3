// One call: why it ended as it did, and what can still be done about it.
import { actButton } from "./act.js";
import { gate, request } from "./api.js";
import { deed } from "./deed.js";
import { html } from "./dom.js";
import { drawEntry } from "./entry.js";
import { drawOpen } from "./open.js";
import { line, name, prose, quiet, section, table, warning, words } from "./parts.js";
import { drawRequest } from "./request.js";
import { snapshot } from "./snapshot.js";
import { takeBack } from "./takeback.js";

function checks(c) {
  const remark = (r) => html("div", {},
    !c.told?.includes(r.text) && r.text && prose(r.text), r.rule && html("pre", {}, r.rule), r.error && html("div", { class: "bad" }, r.error));
  const kinds = { passed: "good", "not reached": "quiet", skipped: "quiet" };
  return table(["Check", "Result", "Why"], c.checks.map((k) => [
    k.check,
    html("span", { class: kinds[k.result] ?? "bad" }, words(k.result)),
    [!kinds[k.result] && c.told && html("div", {}, prose(c.told)), (k.facts ?? []).map((fact) => html("div", {}, fact)), (k.remarks ?? []).map(remark)],
  ]));
}

function rejection(c) {
  const question = () => ({
    act: "reconsider", title: `Take back the rejection of ${c.call}`, order: { call: c.call },
    details: html("p", {}, "This sends nothing. The agent may then ask again."),
  });
  return line(quiet(`The rejection stands for the rest of its run, unless ${name(c.upheld_by)} takes it back.`),
    c.upheld_by === gate.you && actButton("Take back", question));
}

export function call(_, id) {
  return snapshot(async () => {
    if (!id) throw new Error("the address names no call; one is written like #call/c17");
    const [c, { calls }, status] = await Promise.all([`calls/${encodeURIComponent(id)}`, "calls", "status"].map((path) => request(path)));
    Object.assign(gate, status);
    const same = calls.filter((x) => x.call === c.call), pending = same.find((x) => x.state === "pending");
    const entries = (title, id, all) => all && section(title, html("div", { id }, all.map((other) => drawEntry(other))));
    return [
      section(`Call ${c.call}`, html("div", { id: "call" }, drawEntry(c, { whole: true }),
        c.archived && warning("Its attempt is among the archived events, so this is only what the gate still holds of it."),
        c.target_error && warning("The target answered with an error:", html("pre", {}, c.target_error)),
        c.grounds && html("div", { id: "grounds" }, c.grounds.map(deed)),
        c.upheld_by && rejection(c),
        await takeBack(c))),
      same.length > 0 && section("It is still open", pending ? drawRequest(pending) : drawOpen(same[0], false)),
      entries("The calls that led to this", "causes", c.causes),
      entries("The agent repeated it", "repeats", c.repeats),
      c.checks.length > 0 && section("The checks", html("div", { id: "checks" }, checks(c))),
    ];
  });
}
