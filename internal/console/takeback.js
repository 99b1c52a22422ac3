// The ways to take a call back: a compensation, or for a coding agent's call an undo.
import { ask } from "./act.js";
import { request } from "./api.js";
import { html } from "./dom.js";
import { tell } from "./notices.js";
import { callLink, heading, joined, line, prose, recordLink, warning } from "./parts.js";
import { fields } from "./values.js";

async function askToCompensate(c) {
  const plan = await request(`calls/${c.call}/compensation`);
  const sends = plan.serverless ? `A gate that has its server would send ${plan.tool}` : `The gate will send ${plan.tool}`;
  ask({
    act: "compensate", title: `Compensate ${c.call}`, danger: true,
    order: { call: c.call, shown: { [c.call]: plan.shown }, force: Boolean(plan.rewritten) },
    details: [
      line(heading(c), c.writes && html("span", {}, "wrote ", joined(c.writes.map(recordLink)))), c.args && fields(c.args),
      plan.tool ? [html("h3", {}, sends), fields(plan.args)]
        : warning(`This console does not have the policy ${c.policy}, so it cannot show the call that will be sent.`),
      plan.serverless && warning("This gate has no server, so it cannot send it. Unless another gate on this ledger can, nothing is sent."),
      plan.rewritten && warning("Its record has been written again since. The compensation may undo that too."),
    ],
  });
}

function stepText(step) {
  const what = step.path ?? step.name;
  if (step.obstacle) return `Leaves ${what}: ${step.obstacle}`;
  return `${step.removes ? "Removes" : "Restores"} ${what}`;
}

function undone(title, { steps, call }) {
  const left = steps.filter((step) => step.obstacle);
  const back = call && [" Undoing ", callLink(call), " takes this back."];
  if (left.length === 0) return ["good", [`Done: ${title}.`, back]];
  return ["bad", [`${title}: ${steps.length - left.length} of ${steps.length} were put back. `, left.map((step) => `${stepText(step)}. `), back]];
}

async function askToUndo(c) {
  const path = `calls/${c.call}/undo`, plan = await request(path);
  ask({
    act: "undo", title: `Undo ${c.call}`, danger: true, path, order: { shown: plan.shown }, outcome: undone, note: false,
    details: [
      line(heading(c)),
      html("div", {}, plan.steps.map((step) => html("p", { class: step.obstacle && "bad" }, stepText(step)))),
      Object.entries(plan.left_out ?? {}).map(([folder, why]) => warning(`Not covered: ${folder}: ${why}`)),
      plan.steps.some((step) => step.forcible) && warning(prose(`\`interlock undo ${c.call} --force\` also overwrites what has changed since.`)),
    ],
  });
}

// takeBack returns the button that applies to a call, if one does.
export async function takeBack(c) {
  const button = (label, act, question) => {
    const click = () => question(c).catch((error) => tell("bad", `Not done: ${label} ${c.call}. The reason: ${error.message}.`));
    return line(html("button", { type: "button", "data-act": act, click }, label));
  };
  const orNothing = (error) => {
    if (error.status !== 404 && error.status !== 409) throw error;
  };
  const undo = await request(`calls/${c.call}/undo`).catch(orNothing);
  if (undo) return undo.steps.length > 0 && button("Undo", "undo", askToUndo);
  const plan = c.compensable && await request(`calls/${c.call}/compensation`).catch((error) => orNothing(error) ?? error);
  if (plan instanceof Error) return html("p", { class: "quiet" }, `${plan.message}.`);
  return plan && button("Compensate", "compensate", askToCompensate);
}
