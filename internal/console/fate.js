// A confirmation or an approval sends nothing by itself. This follows the call until it is known what became of it.
import { poll } from "./api.js";
import { callLink, prose, words } from "./parts.js";

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const isWait = (reason) => reason === "confirmation" || reason === "approval";

// fateOf returns the kind of notice and its text. A kind of "open" may yet change.
async function fateOf(request) {
  const first = await poll(`calls/${request}`);
  const answered = first.acts?.findLast((d) => d.kind === "confirmed" || d.kind === "approved")?.seq ?? 0;
  const c = first.repeats?.at(-1) ?? first, link = callLink(c.call);
  if (c.state === "running" || c.state === "paused") return ["open", [link, " was sent, and has no answer yet."]];
  if (c.request === c.call && c.call !== request) return ["bad", ["It was not sent. Its repeat opened a new request, ", link, "."]];
  if (c.state !== "ended" || c.moved < answered || isWait(c.reason)) {
    const { calls } = await poll("calls?state=pending"), open = calls.find((x) => x.call === request);
    if (open) return ["open", `Nothing has been sent yet: it waits for ${awaited(open)}.`];
    return c.state === "ended" && c.moved < answered ? ["open", "Nothing has been sent, and the request has closed."] : ["open", "It is being decided."];
  }
  if (c.outcome === "executed") return ["good", [link, " was sent, and executed."]];
  const { told, target_error } = c === first ? c : await poll(`calls/${c.call}`);
  const end = c.target === "not_sent" ? `was not sent: ${words(c.reason)}.` : `was sent: ${words(c.outcome)}, target ${c.target}.`;
  return ["bad", [link, ` ${end} `, prose(told ?? target_error ?? "")]];
}

export function awaited(c) {
  const people = [
    c.needs_confirmation && `${c.person ?? "a person"} to confirm`,
    c.needs_approval_by && `a holder of ${c.needs_approval_by} to approve`,
  ];
  return people.filter(Boolean).join(" and ") || "the agent to repeat it";
}

// follow rewrites a notice as the request's call moves on.
export async function follow(request, recorded, rewrite) {
  for (let wait = 200; ; wait = Math.min(2 * wait, 2000)) {
    const [kind, text] = await fateOf(request).catch((error) => ["open", `What became of it is not known: ${error.message}.`]);
    if (!rewrite(kind, [recorded, " ", text]) || kind !== "open") return;
    await pause(wait);
  }
}
