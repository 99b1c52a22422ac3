// The gate's logins to servers, and agents' logins to the gate, against oidc-provider and the official TypeScript SDK.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { auth, UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { browse, startProvider, startServer } from "./provider.js";

const machine = "{grant: client_credentials, client_id: machine, client_secret: '${SECRET}', issuer: '${ISSUER}'}";

async function firstMatch(stream, pattern) {
  for await (const line of readline.createInterface(stream)) {
    if (pattern.test(line)) return line.match(pattern)[1];
  }
}

async function setUp(t, { oauth, seconds, pay = "{writes: []}" } = {}) {
  const provider = await startProvider(t, seconds);
  const server = await startServer(t, provider);
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "interlock"));
  const options = { cwd: home, env: { ...process.env, INTERLOCK_STATE: "state", SECRET: "machine-secret", ISSUER: provider.issuer } };
  const stops = [];
  let log = "";
  const logged = (stream) => stream.on("data", (text) => (log += text));
  fs.writeFileSync(path.join(home, "policy.yaml"),
    `{version: 1, name: bank, servers: {bank: {url: "${server.url}"${oauth ? `, oauth: ${oauth}` : ""}}}, tools: {whoami: {}, pay: ${pay}}}`);
  t.after(async () => {
    for (const stop of stops.reverse()) await stop();
    const stored = fs.readdirSync(path.join(home, "state"), { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const all = log + stored.map((file) => fs.readFileSync(path.join(file.parentPath, file.name), "latin1"));
    fs.rmSync(home, { recursive: true });
    assert.ok(!provider.secrets.some((secret) => all.includes(secret)), "a token was logged, or stored in the clear");
  });
  const connect = async (transport, client = new Client({ name: "example", version: "1" })) => {
    await client.connect(transport);
    stops.push(() => client.close());
    return (name) => client.callTool({ name, arguments: {} }).then((result) => result.content[0].text, (error) => error.message);
  };
  return {
    provider, server, connect,
    run: async (...args) => (await promisify(execFile)("interlock", args, options)).stdout.trim(),
    async login(user, args, env) {
      const child = spawn("interlock", ["login", "--no-browser", ...args], { ...options, env: { ...options.env, ...env } });
      const ended = once(child, "close");
      logged(child.stderr);
      const page = await firstMatch(child.stdout, /^(http.*)/);
      assert.ok(page, log);
      child.stdout.resume();
      await fetch(await browse(page, user));
      assert.equal((await ended)[0], 0, log);
    },
    proxy() {
      const transport = new StdioClientTransport({ ...options, command: "interlock", args: ["proxy", "--policy", "policy.yaml", "--log-level", "debug"], stderr: "pipe" });
      logged(transport.stderr);
      return connect(transport);
    },
    async serve(...args) {
      const child = spawn("interlock", ["serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0", "--drain", "0s", "--log-level", "debug", ...args], options);
      const ended = once(child, "close");
      stops.push(() => (child.kill(), ended));
      const url = await firstMatch(logged(child.stderr), /mcp=(\S+)/);
      child.stderr.resume();
      assert.ok(url, log);
      return new URL(url);
    },
  };
}

test("one login serves several gates, which refresh it in turn", async (t) => {
  const { provider, server, login, proxy, run } = await setUp(t, { seconds: 8 });
  await assert.rejects(proxy(), /interlock login bank/);
  await login("ann", ["bank", "--policy", "policy.yaml"]);
  assert.match(await run("init", "--url", server.url), /whoami/);
  const gates = [await proxy(), await proxy(), await proxy()];
  while (provider.grants.filter((grant) => grant === "refresh_token").length < 2) {
    assert.deepEqual(await Promise.all(gates.map((call) => call("whoami"))), ["ann", "ann", "ann"]);
    await sleep(200);
  }
  await run("logout", "bank", "--policy", "policy.yaml");
  await assert.rejects(proxy(), /interlock login bank/);
});

test("a write that got a 401 is not sent again, and the next has a new token", async (t) => {
  const { provider, server, login, proxy } = await setUp(t);
  await login("ann", [server.url]);
  const call = await proxy();
  server.rejects = true;
  assert.match(await call("pay"), /401, and the request was not sent again/);
  server.rejects = false;
  assert.equal(await call("pay"), "paid 2");
  assert.deepEqual(provider.grants, ["authorization_code", "refresh_token"]);
});

test("client credentials need no browser", async (t) => {
  const { proxy } = await setUp(t, { oauth: machine });
  assert.equal(await (await proxy())("whoami"), "machine");
});

test("under serve, each person's agent uses that person's login", async (t) => {
  const { connect, login, run, serve } = await setUp(t, { oauth: "{per_person: true}" });
  const tokens = { ann: await run("token", "create", "bot", "--for", "ann"), bob: await run("token", "create", "bot", "--for", "bob") };
  const url = await serve();
  const agentOf = (person) => connect(new StreamableHTTPClientTransport(url, { requestInit: { headers: { authorization: `Bearer ${tokens[person]}` } } }));
  await login("ann at the bank", ["bank", "--gate", url.href], { INTERLOCK_TOKEN: tokens.ann });
  await assert.rejects(agentOf("bob"), /bob must run `interlock login bank`/);
  await login("bob at the bank", ["bank", "--gate", url.href], { INTERLOCK_TOKEN: tokens.bob });
  for (const person of ["ann", "bob"]) assert.equal(await (await agentOf(person))("whoami"), `${person} at the bank`);
});

// person is what an MCP client keeps of its user's login.
function person(user, scope) {
  const redirectUrl = "http://127.0.0.1:1/callback"; // never fetched
  const saved = {};
  return {
    saved, redirectUrl, clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none", scope },
    clientInformation: () => saved.client, saveClientInformation: (client) => (saved.client = client),
    tokens: () => saved.tokens, saveTokens: (tokens) => (saved.tokens = tokens),
    codeVerifier: () => saved.verifier, saveCodeVerifier: (verifier) => (saved.verifier = verifier),
    redirectToAuthorization: async (page) => (saved.code = (await browse(page, user)).searchParams.get("code")),
  };
}

for (const [name, flags] of Object.entries({ "the default scope": [], "a scope of its own": ["--oidc-scope", "mcp"] })) {
  test(`a client that knows only the gate's URL logs in with ${name}, and its user confirms but is no operator`, async (t) => {
    const { provider, connect, run, serve } = await setUp(t, { oauth: machine, pay: "{writes: [], confirm: true}" });
    const url = await serve("--oidc-issuer", provider.issuer, "--oidc-operator-audience", "urn:console", ...flags);
    const authProvider = person("boss");
    const first = new StreamableHTTPClientTransport(url, { authProvider });
    await assert.rejects(connect(first), UnauthorizedError);
    await first.finishAuth(authProvider.saved.code);
    const client = new Client({ name: "example", version: "1" }, { capabilities: { elicitation: {} } });
    client.setRequestHandler(ElicitRequestSchema, async () => {
      await new Promise((resolve) => setTimeout(resolve, 1100)); // as a person reads the form
      return { action: "accept", content: { confirm: true } };
    });
    const call = await connect(new StreamableHTTPClientTransport(url, { authProvider }), client);
    assert.equal(await call("pay"), "paid 1");
    assert.equal(JSON.parse(await run("calls", "--json", "--tool", "pay")).confirmed_by, "boss");

    const status = async ({ saved }) => (await fetch(new URL("/v1/status", url), { headers: { authorization: `Bearer ${saved.tokens.access_token}` } })).status;
    assert.equal(await status(authProvider), 403);
    for (const [user, expected] of Object.entries({ boss: 200, ann: 401 })) {
      const operator = { ...person(user), validateResourceURL: async () => new URL("urn:console") };
      await auth(operator, { serverUrl: url });
      await auth(operator, { serverUrl: url, authorizationCode: operator.saved.code });
      assert.equal(await status(operator), expected);
    }
  });
}
