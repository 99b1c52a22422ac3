// The token lives in this tab alone and travels in a header, never in a cookie.
export const token = () => sessionStorage.getItem("token");

// A number that JavaScript would round keeps its digits: a person must approve what was sent.
const exact = (_, value, { source }) => (typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value);

// request posts the body, if there is one. An error has a status only if the gate itself answered.
export async function request(path, body, signal) {
  let response, answer;
  try {
    response = await fetch(`v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: token() ? { Authorization: `Bearer ${token()}` } : {},
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal,
    });
    answer = JSON.parse(await response.text(), exact);
  } catch {
    throw new Error("the gate does not answer");
  }
  const { status } = response;
  if (token() && (status === 401 || status === 403)) dispatchEvent(new CustomEvent("unauthorized", { detail: answer.error }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status, reason: answer.reason });
  return Object.assign(answer, { recorded: status !== 202 });
}

// poll gives up on a connection that has died, so that the next can be tried.
export const poll = (path) => request(path, undefined, AbortSignal.timeout(15000));

// gate is the last status that the page has had.
export const gate = {};
