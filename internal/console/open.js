// A call that is running, or whose effect is unknown.
import { about, actButton } from "./act.js";
import { html } from "./dom.js";
import { badge, callLink, heading, joined, line, quiet, recordLink, stateBadge, warning } from "./parts.js";
import { age } from "./time.js";
import { argumentsOf } from "./values.js";

export const isUnknown = (c) => c.state === "ended" && c.target === "unknown";

function state(c) {
  if (c.outcome) return badge(c.outcome);
  return c.abandoned ? badge("refused", "will not be sent") : stateBadge(c.state);
}

const summary = (c) => [
  line(heading(c), state(c), c.target && badge(c.target, `target ${c.target}`), quiet(age(c.time)),
    c.compensates && quiet("reverses ", callLink(c.compensates)),
    c.writes && html("span", {}, c.blocking ? "blocks " : "writes ", joined(c.writes.map(recordLink)))),
  c.contradicted && warning(`Its late answer contradicts how it was settled. The target says: ${c.target}.`),
  c.abandoned && quiet("Its request has closed: a repeat may have used it."),
  c.restarted && warning("A gate has started since this call began. If its own gate is gone, it ends at its deadline, ", age(c.expires), "."),
  argumentsOf(c),
];

const assertions = {
  executed: "You have seen at the target that this took effect.",
  stopped: "You have made sure that this had no effect, and can have none.",
};

export const settlement = (calls, target) => ({
  act: "settle",
  title: `Settle ${calls.length === 1 ? calls[0].call : `${calls.length} calls`} as ${target}`,
  order: { ...about(...calls), target },
  needsNote: "How you know",
  details: [html("p", {}, assertions[target]), calls.map((c) => html("article", {}, summary(c)))],
});

export function drawOpen(c, selectable) {
  const button = (label, act, text) =>
    actButton(label, () => ({ act, title: `${label} ${c.call}`, order: about(c), details: [summary(c), html("p", {}, text)] }));
  const settle = (target) => actButton(`It ${target}`, () => settlement([c], target), target);
  const tick = html("label", { class: "tick" }, html("input", { type: "checkbox", value: c.shown, "aria-label": `Select ${c.call}` }), "Select");
  return html("article", { "data-call": c.call }, summary(c),
    line(isUnknown(c) && [selectable && tick, settle("executed"), settle("stopped")],
      c.state !== "ended" && !c.abandoned && button("Cancel", "cancel", "This aborts the call. It does not prove that the target stopped."),
      c.contradicted && button("Acknowledge", "acknowledge", "This records that you have seen the contradiction, and takes it off the list.")));
}
