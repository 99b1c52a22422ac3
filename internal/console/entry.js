// A call in the history. Nothing can be done from here: its link leads to a page that does not move.
import { deed } from "./deed.js";
import { html } from "./dom.js";
import { badge, callLink, heading, joined, line, name, quiet, recordLink, searchLink, stateBadge, words } from "./parts.js";
import { moment } from "./time.js";
import { argumentsOf } from "./values.js";

const some = (nodes, most) => [joined(nodes.slice(0, most)), nodes.length > most && ` and ${nodes.length - most} more`];
const said = (...text) => html("span", {}, text);

function fate(c) {
  const hasLeft = c.state === "ended" && c.target === "not_sent" && (c.reason === "confirmation" || c.reason === "approval");
  if (hasLeft) return [badge("asked", `asked for ${c.reason}`), quiet("this attempt was not sent")];
  const fault = c.fault && [": ", recordLink(c.fault)];
  return [
    c.outcome ? badge(c.outcome) : stateBadge(c.state),
    c.outcome && c.outcome !== c.target && c.target !== "not_sent" && badge(c.target, `target ${c.target}`),
    c.would_refuse && html("span", { class: "bad" }, "would be refused: ", words(c.would_refuse), fault),
    c.reason && !c.shadow && html("span", { class: "bad" }, words(c.reason), !c.would_refuse && fault),
  ];
}

// drawEntry gives the arguments on one line, unless it is to be whole.
export function drawEntry(c, { whole } = {}) {
  return html("article", { "data-call": c.call },
    line(c.time && moment(c.time), heading(c), fate(c), c.by_gate && quiet("the gate's own"),
      c.masked && badge("masked"), c.compensation && badge(c.compensation, `compensation ${c.compensation}`),
      c.compensates && said("reverses ", callLink(c.compensates)),
      c.compensated_by && said("its compensation is ", callLink(c.compensated_by)),
      c.approved_by && said(`approved by ${name(c.approved_by)}`),
      c.confirmed_by && said(`confirmed by ${name(c.confirmed_by)}`)),
    line(quiet("in the run ", searchLink({ run: c.run }, c.run)),
      c.request && c.request !== c.call && quiet("waited on the request ", callLink(c.request)),
      c.matched && quiet("rests on ", some(c.matched.map((e) => [recordLink(e), ", read by ", callLink(e.read.call)]), 10)),
      c.read && quiet("found ", some(c.read.map(recordLink), 4))),
    c.args && !whole ? html("div", { class: "args" }, JSON.stringify(c.args)) : argumentsOf(c),
    c.acts ? c.acts.map(deed) : c.note && html("q", {}, c.note));
}
