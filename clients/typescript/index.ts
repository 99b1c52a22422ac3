// Puts an agent's function tools behind an Interlock gate. The tools have the shape that the Vercel AI SDK gives them.

type Json = Record<string, unknown>;

/** A schema by the Standard Schema specification, as Zod's are. */
export interface StandardSchema {
  "~standard": {
    version: 1;
    vendor: string;
    validate(value: unknown): Validated | Promise<Validated>;
    jsonSchema: Record<"input" | "output", (options: { target: string }) => Json>;
  };
}
type Validated = { value: Json; issues?: undefined } | { issues: readonly { message: string }[] };

export interface CallOptions {
  toolCallId?: string;
  /** It fires if an operator aborts the call, or the caller does. */
  abortSignal?: AbortSignal;
}

export interface Tool {
  description?: unknown;
  /** A Standard Schema, the AI SDK's `jsonSchema()`, or plain JSON Schema. */
  inputSchema: object;
  execute?: (input: never, options: never) => unknown;
  toModelOutput?: unknown;
  outputSchema?: unknown;
}

/** It also has the tool's other members, such as `needsApproval`. */
export interface GuardedTool {
  description?: string;
  inputSchema: StandardSchema;
  /** The same, for a model's API that takes JSON Schema. */
  parameters: Json;
  /** A refusal is returned as text for the model. A tool's own error is thrown. */
  execute(input: Json, options?: CallOptions): Promise<unknown>;
}

export interface Options {
  /** By default $INTERLOCK_URL, or else http://127.0.0.1:8750. */
  url?: string;
  /** An agent's token. By default $INTERLOCK_TOKEN. */
  token?: string;
  /** A name for the conversation. By default a new one. */
  run?: string;
  /** For how many seconds to go on asking while a call waits for a person, beyond the policy's `wait`. */
  patience?: number;
}

/** Thrown by a tool, it asserts that nothing happened. */
export class Stopped extends Error {}

interface Task { id: string; tool: string; arguments: Json; recheck?: boolean }
interface End { text: string; reason?: string; code?: string; shadow?: boolean }
interface Step { task?: Task; end?: End }
type Report = { result: unknown } | { error: string; stopped?: boolean; in_doubt?: boolean };

const environment = (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env ?? {};
const isStandard = (schema: object): schema is StandardSchema => "~standard" in schema;

async function jsonSchemaOf(schema: object): Promise<unknown> {
  if (isStandard(schema)) return schema["~standard"].jsonSchema.input({ target: "draft-07" });
  return "jsonSchema" in schema ? schema.jsonSchema : schema;
}

async function validated(schema: object, input: Json): Promise<Json> {
  if (!isStandard(schema)) return input;
  const checked = await schema["~standard"].validate(input);
  if (checked.issues) throw new Stopped(checked.issues.map((issue) => issue.message).join("; "));
  return checked.value;
}

/** Returns a function's result. Of one that streams, that is the last part. */
async function finished(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>);
  return last;
}

/** Returns a result as JSON can hold it, so that the gate and the model see all of it. */
function plain(result: unknown): unknown {
  const convert = (_: string, value: unknown) => {
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    return typeof value === "bigint" ? String(value) : value;
  };
  try {
    return JSON.parse(JSON.stringify(result ?? null, convert));
  } catch { // the tool has run all the same
    return String(result);
  }
}

function withNotice(result: unknown, notice: string): unknown {
  if (!notice) return result;
  return typeof result === "string" ? `${result}\n${notice}` : { result, interlock: notice };
}

class Run {
  readonly path: string;

  constructor(private readonly tools: Record<string, Tool>, private readonly options: Options) {
    this.path = `runs/${encodeURIComponent(options.run ?? crypto.randomUUID())}`;
  }

  async ask<T>(path: string, body?: object, signal?: AbortSignal): Promise<T> {
    const { url = environment.INTERLOCK_URL ?? "http://127.0.0.1:8750", token = environment.INTERLOCK_TOKEN } = this.options;
    const response = await fetch(`${url.replace(/\/$/, "")}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      body: JSON.stringify(body),
      signal,
    });
    if (!response.ok) throw new Error(`Interlock answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as T;
  }

  async call(tool: string, input: Json, options: CallOptions): Promise<unknown> {
    const deadline = Date.now() + 1000 * (this.options.patience ?? 0);
    let { own, end } = await this.attempt(tool, input, options);
    while (end.code === "approval_pending" && !end.shadow && Date.now() < deadline) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      ({ own, end } = await this.attempt(tool, input, options));
    }
    if (!own || (end.reason && !end.shadow)) return end.text;
    if ("error" in own) throw new Error(`${own.error}\n${end.text}`.trim());
    return withNotice(own.result, end.text);
  }

  /** Runs the gate's own reads and the call itself. Returns the call's report, if it ran, and its end. */
  private async attempt(tool: string, input: Json, options: CallOptions): Promise<{ own?: Report; end: End }> {
    let step = await this.ask<Step>(`${this.path}/calls`, { tool, arguments: input, id: options.toolCallId }, options.abortSignal);
    let own: Report | undefined;
    while (step.task) {
      const { task } = step, report = await this.perform(task, options);
      if (!task.recheck) own = report;
      step = await this.ask<Step>(`tasks/${task.id}`, report).catch((cause: unknown) => {
        throw new Error(`${tool} ${own ? "has run" : "has not run"}, and Interlock could not be told. Tell the user.`, { cause });
      });
    }
    if (!step.end) throw new Error("Interlock gave no answer.");
    return { own, end: step.end };
  }

  private async perform(task: Task, options: CallOptions): Promise<Report> {
    const over = new AbortController(), aborted = new AbortController();
    const abortSignal = AbortSignal.any([aborted.signal, ...(options.abortSignal ? [options.abortSignal] : [])]);
    // A watch that fails aborts nothing: the report still settles the call.
    this.watch(task, over.signal).then((end) => aborted.abort(new Error(end.text)), () => {});
    try {
      const tool = Object.hasOwn(this.tools, task.tool) ? this.tools[task.tool] : undefined;
      if (!tool?.execute) throw new Stopped(`There is no function ${task.tool}.`);
      const input = await validated(tool.inputSchema, task.arguments);
      return { result: plain(await finished(await tool.execute(input as never, { ...options, abortSignal } as never))) };
    } catch (error) {
      const text = error instanceof Error ? error.message : String(error);
      return error instanceof Stopped ? { error: text, stopped: true } : { error: text, in_doubt: abortSignal.aborted };
    } finally {
      over.abort();
    }
  }

  private async watch(task: Task, signal: AbortSignal): Promise<End> {
    for (;;) {
      const { end } = await this.ask<Step>(`tasks/${task.id}?wait=30`, undefined, signal);
      if (end) return end;
    }
  }
}

/** Returns the tools that the policy lets this agent call, each behind the gate. Use one set for each conversation. */
export async function guard(tools: Record<string, Tool>, options: Options = {}): Promise<Record<string, GuardedTool>> {
  const run = new Run(tools, options);
  const describe = async ([name, tool]: [string, Tool]) => {
    if (!tool.execute || tool.toModelOutput) throw new Error(`${name} needs an execute and no toModelOutput, or the gate cannot guard it.`);
    return { name, inputSchema: await jsonSchemaOf(tool.inputSchema) };
  };
  const asked = await Promise.all(Object.entries(tools).map(describe));
  const offered = await run.ask<{ tools: { name: string; inputSchema: Json }[] }>(`${run.path}/tools`, { tools: asked });
  const validate = (value: unknown) => ({ value: value as Json });
  return Object.fromEntries(offered.tools.map(({ name, inputSchema }) => {
    const schema = () => structuredClone(inputSchema), { description, outputSchema: _, ...others } = tools[name];
    const guarded: GuardedTool = {
      ...others,
      description: typeof description === "string" ? description : undefined,
      // The tool's own schema checks the arguments once the gate has taken its own out, and put its versions in.
      inputSchema: { "~standard": { version: 1, vendor: "interlock", validate, jsonSchema: { input: schema, output: schema } } },
      parameters: inputSchema,
      execute: (input, options = {}) => run.call(name, input, options),
    };
    return [name, guarded];
  }));
}
