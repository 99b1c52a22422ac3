// Back and Forward return to where the reader was: the same scroll, and the same link.
import { byId } from "./dom.js";

history.scrollRestoration = "manual";

addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  if (!link) return;
  const place = { top: scrollY, href: link.getAttribute("href"), call: link.closest("[data-call]")?.dataset.call };
  history.replaceState({ place }, "");
}, { capture: true });

// returnToPlace is called once a view has been drawn.
export function returnToPlace() {
  const place = history.state?.place;
  if (!place) return;
  const isSame = (link) => link.getAttribute("href") === place.href && link.closest("[data-call]")?.dataset.call === place.call;
  [...byId("view").querySelectorAll("a")].find(isSame)?.focus({ preventScroll: true });
  scrollTo(0, place.top);
}
