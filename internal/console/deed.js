import { html } from "./dom.js";
import { callLink, joined, line, name, quiet, words } from "./parts.js";
import { moment } from "./time.js";

const verbs = {
  compensation: "asked to compensate",
  reconsidered: "took back the rejection of",
  closed: "closed the run",
  token_created: "made a token for",
  token_revoked: "revoked the token of",
};

function subject(d) {
  if (d.call) return [callLink(d.call), d.tool && ` ${d.tool}`, d.principal && ` of ${name(d.principal)}`];
  if (d.role) return `${name(d.role)}, of ${name(d.principal)}`;
  return d.tool ?? d.run ?? d.principal;
}

// deed tells of an act in the ledger: who, what, when and why.
export function deed(d) {
  const verb = d.kind === "denied" ? `was not allowed to ${d.act}` : verbs[d.kind] ?? words(d.kind);
  return html("div", { class: "deed" },
    line(moment(d.time),
      html("span", {}, html("strong", {}, name(d.by)), ` ${verb} `, subject(d),
        d.kind === "settled" && ` as ${d.target}`, d.kind === "denied" && ` (${words(d.reason)})`),
      d.stopped && quiet("which aborted ", joined(d.stopped.map(callLink)))),
    d.note && html("q", {}, d.note),
    d.erased && quiet("Its note was erased, or has expired."));
}
