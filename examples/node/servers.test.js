// The official TypeScript SDK's client, through `interlock proxy`, on the real servers.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const here = import.meta.dirname;

async function connect(t, name, serverArgs) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "interlock")));
  const state = ["--state", path.join(home, "state")];
  const policy = path.join(home, "policy.yaml");
  fs.writeFileSync(policy, `{version: 1, name: ${name}, preset: ${name}}`);
  const client = new Client({ name: "example", version: "1" });
  await client.connect(new StdioClientTransport({
    command: "interlock", cwd: here, stderr: "ignore", env: { ...process.env, MEMORY_FILE_PATH: path.join(home, "memory.jsonl") },
    args: ["proxy", ...state, "--policy", policy, "--", "npx", "--no", `mcp-server-${name}`, ...serverArgs(home)],
  }));
  t.after(async () => {
    await client.close();
    fs.rmSync(home, { recursive: true });
  });
  await client.listTools(); // from here on, the client holds each result to its tool's outputSchema
  return {
    home, client,
    interlock: (args, input) => execFileSync("interlock", [...args, ...state], { input, encoding: "utf8", stdio: "pipe" }),
    async call(expected, name, args) {
      const result = await client.callTool({ name, arguments: args });
      const report = result._meta["interlock/call"];
      assert.equal(report.reason ?? report.outcome, expected, JSON.stringify(result));
      return (report.evidence ?? []).map((found) => found.handle);
    },
  };
}

async function files(t) {
  const gate = await connect(t, "filesystem", (home) => [fs.mkdirSync(path.join(home, "files"), { recursive: true })]);
  const [a, b] = ["a.txt", "b.txt"].map((name) => path.join(gate.home, "files", name));
  for (const file of [a, b]) fs.writeFileSync(file, "one\n");
  return {
    ...gate, a, b, edits: [{ oldText: "one", newText: "two" }],
    read: (file, rest) => gate.call("executed", "read_text_file", { path: file, ...rest }),
    holds: (file, text) => assert.equal(fs.readFileSync(file, "utf8"), text),
  };
}

test("a file is changed only on a read of its present content, and replaced only on all of it", async (t) => {
  const { a, b, edits, call, read, holds, interlock, home } = await files(t);
  await call("missing_evidence", "edit_file", { path: a, edits });
  await call("missing_evidence", "write_file", { path: a, content: "x" });
  await call("missing_evidence", "move_file", { source: b, destination: a });
  await call("missing_evidence", "write_file", { path: a, content: "x", evidence: await read(a, { head: 1 }) });
  await call("wrong_record", "edit_file", { path: b, edits, evidence: await read(a) });
  const before = await read(b);
  fs.writeFileSync(b, "one more\n");
  await call("stale", "edit_file", { path: b, edits, evidence: before });
  holds(a, "one\n");
  holds(b, "one more\n");

  let evidence = await read(a);
  await call("executed", "edit_file", { path: a, edits, dryRun: true, evidence });
  evidence = await call("failed", "edit_file", { path: a, edits: [{ oldText: "absent", newText: "" }], evidence });
  await call("executed", "edit_file", { path: `${path.dirname(a)}/./a.txt`, edits, evidence });
  await call("spent", "edit_file", { path: a, edits, evidence });
  evidence = await call("executed", "write_file", { path: `${a}.new`, content: "new" });
  await call("executed", "move_file", { source: `${a}.new`, destination: `${a}.moved`, evidence });
  holds(a, "two\n");
  holds(`${a}.moved`, "new");

  fs.writeFileSync(b, "one\n\n---\nafter a rule\n");
  evidence = await call("executed", "read_multiple_files", { paths: [`${a}.moved`, `${a}.missing`, b] });
  await call("executed", "write_file", { path: b, content: "from a batch", evidence });
  await call("executed", "write_file", { path: `${a}.moved`, content: "from a batch", evidence });

  const lines = interlock(["ledger", "export"]).trim().split("\n");
  const verify = (changed) => interlock(["ledger", "verify", "--file", "-", "--key", path.join(home, "state", "key.pub")], changed.join("\n"));
  const at = lines.findIndex((line) => line.includes('"reason":"wrong_record"'));
  assert.match(verify(lines), /^verified/);
  for (const changed of [lines.with(at, lines[at].replace("b.txt", "c.txt")), lines.toSpliced(at, 1), lines.toSpliced(at, 2, lines[at + 1], lines[at])]) {
    assert.throws(() => verify(changed), { status: 1 });
  }
});

test("a cancelled edit does not lock its file", async (t) => {
  const { a, edits, read, client, interlock } = await files(t);
  // The server is so quick that only a large file lets the cancellation in.
  for (let pause = 0; !interlock(["calls", "--json"]).includes('"outcome":"aborted"'); pause += 5 + (pause >> 3)) {
    fs.writeFileSync(a, "one\n" + "filler\n".repeat(300_000));
    const evidence = await read(a);
    await client.callTool({ name: "edit_file", arguments: { path: a, edits, evidence } }, undefined, { signal: AbortSignal.timeout(pause) }).catch(() => {});
    assert.ok(pause < 20_000, "no edit was cancelled while it ran");
  }
  while (interlock(["calls", "--unknown", "--json"]).includes('"blocking":true')) await new Promise((resume) => setTimeout(resume, 200));
  // On a busy machine the cancelled edit can land after acts_within. The recheck then refuses, but not as record_in_doubt.
  const write = async () => (await client.callTool({ name: "write_file", arguments: { path: a, content: "free", evidence: await read(a) } }))._meta["interlock/call"];
  let report = await write();
  if (report.reason === "stale") report = await write();
  assert.equal(report.outcome, "executed", report.reason);
});

test("an entity is changed only by a run that has read it", async (t) => {
  const { call, home } = await connect(t, "memory", () => []);
  const entities = ["billing", "search"].map((name) => ({ name, entityType: "service", observations: [] }));
  const [billing, search] = await call("executed", "create_entities", { entities });
  const relations = [{ from: "billing", to: "search", relationType: "calls" }];
  await call("wrong_record", "create_relations", { relations, evidence: [billing] });
  await call("executed", "create_relations", { relations, evidence: [billing, search] });
  await call("executed", "add_observations", { observations: [{ entityName: "billing", contents: ["is slow"] }], evidence: [billing] });
  await call("spent", "delete_entities", { entityNames: ["billing"], evidence: [billing] });
  await call("missing_evidence", "delete_entities", { entityNames: ["search"], evidence: await call("executed", "search_nodes", { query: "nothing" }) });
  await call("executed", "delete_entities", { entityNames: ["search"], evidence: await call("executed", "open_nodes", { names: ["search"] }) });
  assert.deepEqual(JSON.parse(fs.readFileSync(path.join(home, "memory.jsonl"))).observations, ["is slow"]);
});
