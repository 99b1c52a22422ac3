// What the policy guards, and how it has changed.
import { request } from "./api.js";
import { html } from "./dom.js";
import { drawWorkflow } from "./graph.js";
import { badge, line, none, prose, quiet, section, table, warning } from "./parts.js";
import { snapshot } from "./snapshot.js";
import { moment } from "./time.js";

function coverage({ tools, warnings }) {
  const guard = (t) => [
    [t.guard, ...(t.bounds ?? [])].map((text) => html("div", {}, prose(text))),
    t.warning && html("div", { class: "bad" }, t.warning),
    (t.guesses ?? []).map((guess) => html("div", {}, quiet(prose(guess)))),
  ];
  return html("div", { id: "coverage" }, warnings.map((text) => warning(text)), table(["Tool", "Guard"], tools.map((t) => [t.tool, guard(t)])));
}

function reload(r) {
  const difference = (d) => html("div", {},
    line(html("strong", {}, d.name), badge(d.verdict, d.verdict === "unknown" ? "may be laxer" : d.verdict)),
    (d.findings ?? []).map((text) => html("p", {}, prose(text))));
  return html("article", {},
    line(moment(r.time), `The policy ${r.policy} changed.`),
    r.unknown ? warning(r.unknown) : r.differences.length ? r.differences.map(difference) : none("Every tool is guarded as it was."));
}

export function policy() {
  return snapshot(async () => {
    const [status, covered, { reloads }] = await Promise.all(["status", "coverage", "reloads"].map((path) => request(path)));
    return [
      status.shadow && warning("This policy is not enforced. ", html("a", { href: "#report" }, "The report"), " has what it would have refused."),
      section("What guards each tool", status.policy ? coverage(covered) : none("This console was started without a policy.")),
      status.workflow && section("Workflow", html("div", { id: "workflow" }, drawWorkflow(status.workflow))),
      section("Changes, the newest first", html("div", { id: "reloads" }, reloads.length ? reloads.map(reload) : none("No policy has changed."))),
    ];
  });
}
