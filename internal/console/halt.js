// The switch that stops every gate.
import { actButton } from "./act.js";
import { deed } from "./deed.js";
import { html } from "./dom.js";
import { warning } from "./parts.js";

const halting = () => ({
  act: "halt", title: "Halt everything", danger: true,
  details: html("p", {}, "Every gate on this ledger refuses all calls and compensations, and aborts those that are running. ",
    "That does not prove that they stopped."),
});

export const whoHalted = (halt) => (halt ? deed({ ...halt, kind: "halted" }) : "Acts says who halted the gate.");

const resuming = (halt) => ({
  act: "resume", title: "Resume", order: { shown: { halt: String(halt?.seq ?? 0) } },
  details: [warning(whoHalted(halt)), html("p", {}, "Every gate on this ledger takes calls again.")],
});

export const haltButton = (s) => (s.halted ? actButton("Resume", () => resuming(s.halt)) : actButton("Halt everything", halting, "danger"));
