// Times are in UTC, and by the gate's clock: the browser's may be wrong.
import { html } from "./dom.js";

let skew = 0;
export const gateNow = () => Date.now() + skew;

export function setClock(now) {
  const tolerance = 2000; // the time that an answer takes
  if (Math.abs(now - gateNow()) > tolerance) skew = now - Date.now();
}

export const iso = (time) => new Date(time).toISOString();
export const utc = (time) => `${iso(time).slice(0, 19).replace("T", " ")} UTC`;
export const moment = (time) => html("time", { class: "quiet" }, utc(time));

function inUnits(seconds) {
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, length] = units.find(([, n]) => Math.abs(seconds) >= 2 * n) ?? ["second", 1];
  return [Math.trunc(seconds / length), unit];
}

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const fromNow = (time) => relative.format(...inUnits((time - gateNow()) / 1000));

export function duration(milliseconds) {
  const [count, unit] = inUnits(milliseconds / 1000);
  return count.toLocaleString("en", { style: "unit", unit });
}

// age is a time such as "3 min. ago", which updateAges keeps true. A call whose attempt is archived has none.
export const age = (time) => (time ? html("time", { "data-time": time, title: utc(time) }, fromNow(time)) : "at an archived time");

export function updateAges() {
  for (const node of document.querySelectorAll("[data-time]")) node.textContent = fromNow(Number(node.dataset.time));
}
