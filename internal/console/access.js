// Who holds which role, and which tools are disabled.
import { actButton, ask } from "./act.js";
import { html, list } from "./dom.js";
import { badge, buttons, line, name, quiet, section, warning } from "./parts.js";

const quoted = JSON.stringify;
const grant = (order, details) => ({ act: "grant", title: `Grant ${quoted(order.role)} to ${quoted(order.principal)}`, order, details });

function drawRole({ principal, role, held, policy, strange }) {
  const revoke = () => ({
    act: "revoke", title: `Revoke ${quoted(role)} from ${quoted(principal)}`, order: { principal, role }, danger: true,
    details: [
      html("p", {}, "This holds for every policy, and aborts the calls that rest on the role. It does not prove that they stopped."),
      html("label", { class: "tick" }, html("input", { type: "checkbox", name: "let_finish" }), "Let the calls that were sent finish"),
    ],
  });
  const reset = () => ({
    act: "reset", title: `Reset ${quoted(role)} of ${quoted(principal)}`, order: { principal, role },
    details: html("p", {}, "The policy files then say whether the role is held. Where one does not grant it, the calls that rest on it are aborted."),
  });
  return html("article", { "data-principal": principal },
    line(html("strong", {}, name(role)), strange && badge("strange", "not in the policy"),
      html("span", { class: "grow" }, name(principal), " ", quiet(policy ? `by the policy ${policy}` : "by an operator, under every policy")),
      !held && badge("revoked"),
      buttons(held ? actButton("Revoke", revoke) : actButton("Grant", () => grant({ principal, role })), !policy && actButton("Reset", reset))));
}

const drawDisabled = (tool) => html("article", {},
  line(html("strong", { class: "grow" }, name(tool)),
    actButton("Enable", () => ({ act: "enable", title: `Enable ${quoted(tool)}`, order: { tool } }))));

// nameField offers the known names. Its method doubt returns a warning if another was typed.
function nameField(field, label, lack) {
  const input = html("input", { name: field, list: `known-${field}`, required: true, autocomplete: "off" });
  const choices = html("datalist", { id: `known-${field}` });
  let known;
  return Object.assign(html("label", {}, label, input, choices), {
    offer(names) {
      if (quoted(names) !== quoted(known)) choices.replaceChildren(...(names ?? []).map((value) => html("option", { value })));
      known = names;
    },
    doubt() {
      if (!known) return warning(`This console has no policy, so it cannot check the name ${quoted(input.value)}.`);
      const near = known.find((other) => other.toLowerCase() === input.value.trim().toLowerCase());
      return !known.includes(input.value) && warning(`${lack} ${quoted(input.value)}. `, near ? `Did you mean ${quoted(near)}?` : "Check its spelling.");
    },
  });
}

function form(id, label, inputs, question) {
  const submit = (event) => {
    event.preventDefault();
    ask(question(Object.fromEntries(new FormData(event.target)), inputs.map((input) => input.doubt())));
  };
  return html("form", { id, class: "line", submit }, inputs, html("button", {}, label));
}

export function access() {
  const roles = list("roles", drawRole, "Nobody holds a role."), disabled = list("disabled", drawDisabled, "None.");
  const principal = nameField("principal", "Principal", "No role has ever been held by");
  const role = nameField("role", "Role", "The policy has no role"), tool = nameField("tool", "Tool", "The policy has no tool");
  const disable = (order, doubts) => ({
    act: "disable", title: `Disable ${quoted(order.tool)}`, order, danger: true,
    details: [doubts, html("p", {}, "This holds for every policy, and aborts the tool's running calls.")],
  });
  return {
    nodes: [section("Roles", roles, form("grant", "Grant", [principal, role], grant)), section("Disabled tools", disabled, form("disable", "Disable", [tool], disable))],
    async update(status) {
      roles.show(status.roles.map((r) => ({ ...r, strange: !r.policy && status.known?.roles.includes(r.role) === false })));
      disabled.show(status.disabled);
      principal.offer([...new Set(status.roles.map((r) => r.principal))]);
      role.offer(status.known?.roles);
      tool.offer(status.known?.tools);
    },
  };
}
