// A scripted model in the Vercel AI SDK. The test confirms its mail, and cancels its report.
import assert from "node:assert/strict";
import { once } from "node:events";
import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { guard, Stopped } from "interlock-gate";
import { z } from "zod";

const notes = new Map([["n1", "the first text"]]);
const tools = await guard({
  get_note: tool({
    inputSchema: z.object({ note_id: z.string() }),
    execute: ({ note_id }) => (notes.has(note_id) ? { note_id, size: 1n, fields: new Map([["text", notes.get(note_id)]]) } : null),
  }),
  update_note: tool({
    inputSchema: z.strictObject({ note_id: z.string(), text: z.string() }),
    async *execute({ note_id, text }) {
      yield "updating";
      yield notes.set(note_id, text) && "updated";
    },
  }),
  send_mail: tool({ inputSchema: z.object({}), needsApproval: false, execute: () => "sent" }),
  get_report: tool({
    inputSchema: z.object({}),
    execute: async (_, { abortSignal }): Promise<string> => {
      await once(abortSignal!, "abort");
      throw new Stopped("it was aborted");
    },
  }),
}, { patience: 60 });

assert.ok("needsApproval" in tools.send_mail);

const read = { note_id: "n1" }, update = { note_id: "n1", text: "mine" };
const script: [string, object, string][] = [
  ["update_note", update, "needs evidence"],
  ["get_note", read, "ev_"],
  ["update_note", update, "another writer's text"],
  ["get_note", read, "ev_"],
  ["update_note", update, "updated"],
  ["send_mail", {}, "sent"],
  ["get_report", {}, "cancelled"],
];

let turn = 0;
const model = new MockLanguageModelV3({
  doGenerate: async ({ prompt, tools: offered }) => {
    assert.match(JSON.stringify(offered), /"evidence"/);
    const shown = JSON.stringify(prompt.at(-1));
    assert.ok(turn === 0 || shown.includes(script[turn - 1][2]), shown);
    if (turn === 2) notes.set("n1", "another writer's text");
    const [toolName, args] = script[turn++] ?? [];
    const input = JSON.stringify(toolName === "update_note" ? { ...args, evidence: shown.match(/ev_\w+/g) ?? [] } : args);
    return {
      content: toolName ? [{ type: "tool-call", toolCallId: `t${turn}`, toolName, input }] : [{ type: "text", text: "Done." }],
      finishReason: { unified: toolName ? "tool-calls" : "stop", raw: undefined },
      usage: { inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 }, outputTokens: { total: 1, text: 1, reasoning: 0 } },
      warnings: [],
    };
  },
});

const { text } = await generateText({ model, tools, prompt: "Go.", stopWhen: stepCountIs(10) });
assert.equal(text, "Done.");
assert.equal(notes.get("n1"), "mine");
