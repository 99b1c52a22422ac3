// Runs a real coding agent against a scripted stand-in for its model, and prints the
// tool results that the model was shown, and then its last request, as JSON. Start it with only loopback up.
//
//   node drive.js AGENT SCRIPT [FLAG...]
//
// SCRIPT is a JSON list of calls, {tool, args}. With "before", that command runs first,
// as another writer would. HANDLE stands for the last handle shown. The agent gets no variable but PATH, HOME and those below.
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";

const [name, scriptText, ...flags] = process.argv.slice(2);
const script = JSON.parse(scriptText);
const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

// For each agent: how it starts, the results in a request, and the events that make a call or end the task.
const agent = {
  claude: {
    start: (url) => [["-p", "Go.", "--allowedTools", "Read,Edit,Write,Bash"], { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }],
    results: (body) => body.messages.flatMap((m) => m.content).filter((part) => part.type === "tool_result").map((part) => part.content),
    events: (call, id) => [
      { type: "message_start", message: { id: `msg_${id}`, type: "message", role: "assistant", model: "mock", content: [], usage } },
      { type: "content_block_start", index: 0, content_block: call ? { type: "tool_use", id, name: call.tool, input: {} } : { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: call ? { type: "input_json_delta", partial_json: JSON.stringify(call.args) } : { type: "text_delta", text: "Done." } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ],
  },
  codex: {
    start: (url) => [["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", "--model", "gpt-5.5",
      "-c", "model_provider=mock", "-c", `model_providers.mock={name="mock",base_url="${url}/v1",wire_api="responses",env_key="KEY"}`, "Go."], { KEY: "dummy" }],
    results: (body) => body.input.filter((item) => item.type?.endsWith("_call_output")).map((item) => item.output),
    events: (call, id) => [
      { type: "response.created", response: { id } },
      {
        type: "response.output_item.done",
        item: !call ? { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] }
          : typeof call.args === "string" ? { type: "custom_tool_call", call_id: id, name: call.tool, input: call.args }
          : { type: "function_call", call_id: id, name: call.tool, arguments: JSON.stringify(call.args) },
      },
      { type: "response.completed", response: { id, usage } },
    ],
  },
  gemini: {
    start: (url) => [["-p", "Go.", "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--skip-trust"], { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "dummy" }],
    results: (body) => body.contents.flatMap((m) => m.parts).filter((part) => part.functionResponse).map((part) => part.functionResponse.response),
    events: (call) => [{ candidates: [{ content: { role: "model", parts: [call ? { functionCall: { name: call.tool, args: call.args } } : { text: "Done." }] }, finishReason: "STOP" }] }],
  },
}[name];

let shown = [];
let last;
const model = http.createServer(async (request, response) => {
  if (request.method !== "POST" || !/\/messages(\?|$)|\/responses$|:streamGenerateContent/.test(request.url)) return response.writeHead(404).end();
  const body = await json(request);
  if (body.tools?.length) [shown, last] = [agent.results(body), body]; // a request without tools asks for a title or the like
  const handle = JSON.stringify(shown).match(/ev_[a-z0-9]+/g)?.at(-1);
  const next = body.tools?.length ? script[shown.length] : undefined;
  const call = next && JSON.parse(JSON.stringify(next).replace("HANDLE", handle));
  if (call?.before) execSync(call.before);
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  for (const event of agent.events(call, `call_${shown.length}`)) response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  response.end();
}).listen(0, "127.0.0.1");
await once(model, "listening");

const [args, env] = agent.start(`http://127.0.0.1:${model.address().port}`);
const child = spawn(join(import.meta.dirname, "node_modules/.bin", name), [...args, ...flags],
  { env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env }, stdio: ["ignore", 2, 2], timeout: 240_000 });
const [status] = await once(child, "exit");
console.log(JSON.stringify([...shown, last].map((result) => (typeof result === "string" ? result : JSON.stringify(result)))));
model.close();
process.exitCode = status ?? 1;
