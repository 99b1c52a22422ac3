// What the page says after an act. The newest comes first.
import { byId, html } from "./dom.js";
import { gateNow, moment } from "./time.js";

const goodStays = 8000;

// tell adds a notice, and returns a function that rewrites it. That returns false once the notice has been dismissed.
export function tell(kind, text) {
  const node = html("div"), sent = gateNow();
  let dismissed = false, shown;
  const dismiss = () => {
    dismissed = true;
    node.remove();
  };
  addEventListener("login", dismiss, { once: true });

  const rewrite = (kind, text) => {
    const content = html("span", { class: "grow" }, text);
    if (dismissed || shown === content.textContent) return !dismissed;
    shown = content.textContent;
    node.className = `notice line ${kind}`;
    node.replaceChildren(moment(sent), content, html("button", { type: "button", click: dismiss }, "Dismiss"));
    byId("results").prepend(node);
    byId("results").scrollTop = 0;
    if (kind === "good") setTimeout(dismiss, goodStays);
    return true;
  };
  rewrite(kind, text);
  return rewrite;
}
