import { request, token } from "./api.js";
import { byId, html } from "./dom.js";
import { prose } from "./parts.js";

const changed = () => dispatchEvent(new Event("login"));

const say = (text) => byId("login-error").replaceChildren(html("span", {}, prose(text)));

export function logOut(why = "") {
  sessionStorage.clear();
  say(why);
  changed();
}

function logIn(text) {
  const stray = text.match(/[^!-~]/u);
  if (stray) {
    const code = stray[0].codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    return logOut(`That token has a character that no token has, U+${code}, at place ${stray.index + 1}. Copy it again.`);
  }
  sessionStorage.setItem("token", text);
  say("");
  changed();
}

// `interlock console` prints a link that ends in a token.
export function takeLink() {
  if (!location.hash.startsWith("#ilk_")) return;
  sessionStorage.setItem("token", location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}

async function beginSignIn() {
  const { page, state, verifier } = await request("signin");
  sessionStorage.setItem("sign-in", JSON.stringify({ state, verifier, hash: location.hash }));
  location.assign(page);
}

// finishSignIn takes the provider's answer, if the address has one and this tab asked for it.
async function finishSignIn() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("state")) return;
  const begun = JSON.parse(sessionStorage.getItem("sign-in"));
  sessionStorage.removeItem("sign-in");
  history.replaceState(null, "", location.pathname + (begun?.hash ?? ""));
  if (answer.get("state") !== begun?.state) throw new Error("This tab did not begin that sign-in. Sign in again.");
  if (answer.has("error")) throw new Error(`The provider refused the sign-in: ${answer.get("error")}`);
  logIn((await request("signin", { code: answer.get("code"), verifier: begun.verifier })).token);
}

export async function startLogin() {
  const report = (error) => say(error.message);
  addEventListener("unauthorized", (event) =>
    logOut(`${sessionStorage.getItem("was-in") ? "Log in again" : "That token was not accepted"}: ${event.detail}`));
  byId("login").addEventListener("submit", (event) => {
    event.preventDefault();
    logIn(byId("token").value.trim());
    event.target.reset();
  });
  byId("sign-in").addEventListener("click", () => beginSignIn().catch(report));
  await finishSignIn().catch(report);
  request("signin").then(() => (byId("sign-in").hidden = false), (error) => error.status === 404 || token() || report(error));
}
