// The frame of the page: which view is shown, the gate's status, and whether that is current.
import { access } from "./access.js";
import { gate, poll, token } from "./api.js";
import { call } from "./call.js";
import { byId, html, keepingFocus, list, visible } from "./dom.js";
import { haltButton, whoHalted } from "./halt.js";
import { acts, history } from "./history.js";
import { logOut, startLogin, takeLink } from "./login.js";
import { now } from "./now.js";
import { badge, line, name, quiet } from "./parts.js";
import { returnToPlace } from "./place.js";
import { policy } from "./policy.js";
import { report } from "./report.js";
import { gateNow, setClock, updateAges, utc } from "./time.js";

// A view has nodes, and either update, which is called every second, or reload and the promise loaded.
const views = new Map(Object.entries({ now, history, acts, report, access, policy, call }));
const pollEvery = 1000, staleAfter = 3500;

let view, confirmed, failure, timer, turns = 0;

const status = list("state", (s) => line(
  s.policy && html("span", {}, `policy ${s.policy}`), s.shadow && badge("shadow"), quiet(name(s.you)),
  s.halted && badge("halted"), haltButton(s),
  html("button", { type: "button", click: () => logOut() }, "Log out")), "");
const halt = list("halt", ({ halt }) => html("div", { class: "notice bad" }, whoHalted(halt)), "");

function checkAge() {
  const stale = Boolean(token()) && (Boolean(failure) || gateNow() - confirmed > staleAfter);
  const text = visible(`Out of date: ${failure ?? "the gate does not answer"}. Nothing here is newer than ${utc(confirmed)}.`);
  if (stale && byId("stale").textContent !== text) byId("stale").textContent = text;
  byId("stale").hidden = !stale;
  document.body.classList.toggle("stale", stale);
  updateAges();
}

// refresh has one round of requests under way at a time, so an old answer never replaces a newer one.
async function refresh() {
  clearTimeout(timer);
  if (++turns > 1) return;
  const shown = view;
  try {
    if (shown) {
      const s = await poll("status");
      Object.assign(gate, s);
      setClock(s.now);
      sessionStorage.setItem("was-in", true);
      status.show([{ policy: s.policy, shadow: s.shadow, you: s.you, halted: s.halted, halt: s.halt }]);
      halt.show(s.halted ? [{ halt: s.halt }] : []);
      await shown.update?.(s);
    }
    [confirmed, failure] = [gateNow(), undefined];
  } catch (error) {
    if (shown === view) failure = error.message;
  }
  checkAge();
  timer = setTimeout(refresh, turns > 1 ? 0 : pollEvery);
  turns = 0;
}

function route() {
  takeLink();
  const [path, terms] = location.hash.slice(1).split(/\?(.*)/s), [asked, id] = path.split("/");
  const chosen = views.has(asked) ? asked : "now", nav = document.querySelector("nav");
  byId("login").hidden = Boolean(token());
  nav.hidden = byId("status").hidden = !token();
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${chosen}` ? "page" : null;
  document.querySelector("dialog")?.close();
  view = token() && views.get(chosen)(new URLSearchParams(terms), id);
  keepingFocus(byId("view"), () => byId("view").replaceChildren(html("div", { class: "stack" }, view?.nodes)));
  const title = chosen === "call" ? `Call ${id ?? ""}` : nav.querySelector("[aria-current]").textContent;
  document.title = visible(`${view ? title : "Log in"} · Interlock`);
  scrollTo(0, 0);
  view?.loaded?.then(returnToPlace);
  if (!view) [status, halt].forEach((part) => part.show([]));
  refresh();
}

confirmed = Date.now();
byId("status").append(status);
byId("stale").after(halt);
await startLogin();
addEventListener("hashchange", route);
addEventListener("login", route);
addEventListener("acted", () => { view?.reload?.(); refresh(); });
document.addEventListener("visibilitychange", () => { checkAge(); refresh(); });
setInterval(checkAge, 500);
route();
