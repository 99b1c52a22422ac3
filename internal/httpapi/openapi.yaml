openapi: 3.0.3
info:
  title: Interlock
  version: "1"
  description: >-
    The API of `interlock serve`. A harness that runs its own tools uses an agent's token,
    and an operator an operator's. MCP clients use /mcp, which is not described here.
security: [{bearer: []}]
paths:
  /v1/runs:
    post:
      operationId: openRun
      tags: [harness]
      summary: Get a new run's name. Any other name will do as well; a run is its principal's own.
      responses:
        "201":
          description: The name.
          content:
            application/json:
              schema: {type: object, required: [run], properties: {run: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/runs/{run}:
    parameters: [{$ref: "#/components/parameters/Run"}]
    delete:
      operationId: closeRun
      tags: [harness]
      summary: Abort the run's calls and drop its handles.
      responses:
        "204": {description: It is closed.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/runs/{run}/tools:
    parameters: [{$ref: "#/components/parameters/Run"}]
    post:
      operationId: offerTools
      tags: [harness]
      summary: Get your tools as the model should see them, with the argument for evidence and without those that it may not call.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [tools], properties: {tools: {type: array, items: {type: object}, description: "In OpenAI's, Anthropic's or MCP's form."}}}
      responses:
        "200":
          description: The tools, each in its own form.
          content: {application/json: {schema: {type: object, required: [tools], properties: {tools: {type: array, items: {type: object}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/runs/{run}/calls:
    parameters: [{$ref: "#/components/parameters/Run"}]
    post:
      operationId: admitCall
      tags: [harness]
      summary: Ask to make a call. It may wait for a person, and a malformed body is a recorded refusal.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tool]
              additionalProperties: false
              properties:
                tool: {type: string}
                arguments: {type: object, description: "As the model wrote them, evidence included."}
                id: {description: "Your id for the call, a string or a number, for the ledger."}
      responses:
        "200": {$ref: "#/components/responses/Step"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/tasks/{task}:
    parameters: [{name: task, in: path, required: true, schema: {type: string}}]
    post:
      operationId: reportTask
      tags: [harness]
      summary: Report how a task ended, even after an abort, and get the next step.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                result: {nullable: true, description: What the tool returned. A string is its text.}
                error: {type: string, description: In place of result.}
                stopped: {type: boolean, description: The error proves that nothing happened.}
                in_doubt: {type: boolean, description: "After this error, the target may still act."}
      responses:
        "200": {$ref: "#/components/responses/Step"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: watchTask
      tags: [harness]
      summary: Learn of an abort. An end, or 404, means stop; an empty step means go on.
      parameters:
        - {name: wait, in: query, description: Seconds to wait for an end., schema: {type: number, minimum: 0, maximum: 300}}
      responses:
        "200": {$ref: "#/components/responses/Step"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/logins/{server}:
    description: The login of the token's person to a server with oauth.per_person. `interlock login --gate` uses it.
    parameters: [{name: server, in: path, required: true, schema: {type: string}}]
    post:
      operationId: beginLogin
      tags: [login]
      summary: Get the page at which the person logs in.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [redirect], properties: {redirect: {type: string, description: "A URL on http://127.0.0.1."}}}
      responses:
        "200":
          description: The page.
          content: {application/json: {schema: {type: object, required: [page], properties: {page: {type: string}}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: finishLogin
      tags: [login]
      summary: Give the same node the query with which the browser came back.
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [query], properties: {query: {type: string}}}}}
      responses:
        "204": {description: The login is stored.}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: logout
      tags: [login]
      summary: Forget the login.
      responses:
        "204": {description: It is forgotten.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/signin:
    description: The console's sign-in at the OpenID Connect provider. Without --oidc-client it is 404.
    get:
      operationId: beginSignIn
      tags: [login]
      security: []
      summary: Get the provider's page, with a state to compare and a PKCE verifier to keep.
      responses:
        "200":
          description: The page.
          content: {application/json: {schema: {type: object, required: [page, state, verifier], properties: {page: {type: string}, state: {type: string}, verifier: {type: string}}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: finishSignIn
      tags: [login]
      security: []
      summary: Redeem the provider's code. It is 403 for a person who is no operator.
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [code, verifier], properties: {code: {type: string}, verifier: {type: string}}}}}
      responses:
        "200":
          description: An operator's token.
          content: {application/json: {schema: {type: object, required: [token], properties: {token: {type: string}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/acts:
    get:
      operationId: listActs
      tags: [operator]
      summary: A page of what people did, the newest first. It may be empty and still have a next.
      parameters:
        - {name: before, in: query, description: The "next" of the page before., schema: {type: integer}}
        - {name: by, in: query, description: A person., schema: {type: string}}
        - {name: kind, in: query, description: "Such as approved, or halted.", schema: {type: string}}
        - {$ref: "#/components/parameters/Since"}
        - {$ref: "#/components/parameters/Until"}
      responses:
        "200":
          description: The acts.
          content:
            application/json:
              schema:
                allOf:
                  - {$ref: "#/components/schemas/Gaps"}
                  - {required: [acts], properties: {acts: {$ref: "#/components/schemas/Acts"}, next: {type: integer}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/acts/{act}:
    post:
      operationId: act
      tags: [operator]
      summary: Act, as the command of the same name does. A denied act is 409.
      parameters:
        - name: act
          in: path
          required: true
          schema: {type: string, enum: [grant, revoke, reset, disable, enable, halt, resume, confirm, approve, reject, reconsider, cancel, settle, acknowledge, compensate, close]}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                principal: {type: string, description: "For grant, revoke and reset."}
                role: {type: string, description: "For grant, revoke and reset."}
                let_finish: {type: boolean, description: For revoke and reset.}
                tool: {type: string, description: For disable and enable.}
                call: {type: string, description: For the acts on a call.}
                target: {type: string, enum: [executed, stopped], description: For settle.}
                force: {type: boolean, description: For compensate.}
                note: {type: string, description: "Why, in at most 16 KiB. Settle needs one."}
                shown:
                  type: object
                  description: >-
                    For each call that is named, the "shown" that came with it. For resume, "halt" has the "seq" of the status's halt.
                    An act on what is no longer so is denied, and the reason is changed.
                  additionalProperties: {type: string}
                calls: {type: array, items: {type: string}, description: "Several calls, for settle, reject and cancel."}
                runs: {type: array, items: {type: string}, description: For close.}
                where:
                  type: object
                  description: A filter in place of calls or runs. With no other field it needs all.
                  additionalProperties: false
                  properties: {all: {type: boolean}, policy: {type: string}, principal: {type: string}, run: {type: string}, tool: {type: string}}
                dry_run: {type: boolean, description: "List what settle, reject, cancel or close would act on, and do nothing."}
      responses:
        "202":
          description: The halt is in force. Another process holds the ledger's lock, so the next transaction records it.
          content: {application/json: {schema: {type: object}}}
        "200": {$ref: "#/components/responses/Calls"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/calls:
    get:
      operationId: listCalls
      tags: [operator]
      summary: List the calls that still matter.
      parameters:
        - name: state
          in: query
          description: Left out, all but compensable.
          schema: {type: array, items: {type: string, enum: [running, unknown, pending, compensable]}}
        - {$ref: "#/components/parameters/Since"}
        - {$ref: "#/components/parameters/Until"}
        - {$ref: "#/components/parameters/InRun"}
        - {$ref: "#/components/parameters/Principal"}
        - {$ref: "#/components/parameters/Tool"}
        - {$ref: "#/components/parameters/Record"}
        - {$ref: "#/components/parameters/Outcome"}
        - {$ref: "#/components/parameters/Policy"}
        - {$ref: "#/components/parameters/Reason"}
        - {$ref: "#/components/parameters/Only"}
      responses:
        "200": {$ref: "#/components/responses/Calls"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/calls/{call}:
    parameters: [{$ref: "#/components/parameters/Call"}]
    get:
      operationId: explainCall
      tags: [operator]
      summary: One call with each check, as `interlock explain` gives it.
      responses:
        "200":
          description: The call.
          content:
            application/json:
              schema:
                allOf:
                  - {$ref: "#/components/schemas/Call"}
                  - properties:
                      target_error: {type: string}
                      told: {type: string, description: "The text of its refusal, while that is stored."}
                      causes: {type: array, items: {$ref: "#/components/schemas/Call"}, description: The calls that led to its refusal.}
                      repeats: {type: array, items: {$ref: "#/components/schemas/Call"}, description: "Of a request: the identical calls since."}
                      grounds: {$ref: "#/components/schemas/Acts"}
                      upheld_by: {type: string, description: "Who can take back its rejection, while that stands."}
                      archived: {type: boolean, description: "Its attempt is in an archive, so it has no checks."}
                      checks:
                        type: array
                        items:
                          type: object
                          required: [check, result]
                          properties: {check: {type: string}, result: {type: string}, facts: {type: array, items: {type: string}}, remarks: {type: array, items: {type: object}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/calls/{call}/compensation:
    parameters: [{$ref: "#/components/parameters/Call"}]
    get:
      operationId: planCompensation
      tags: [operator]
      summary: What compensating the call would send. It is 409 if it cannot be compensated.
      responses:
        "200":
          description: The tool and arguments, if this gate has the call's policy.
          content:
            application/json:
              schema: {type: object, required: [shown], properties: {tool: {type: string}, args: {}, rewritten: {type: boolean, description: It needs force.}, shown: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/calls/{call}/undo:
    parameters: [{$ref: "#/components/parameters/Call"}]
    get:
      operationId: planUndo
      tags: [operator]
      summary: What undoing a coding agent's call would put back. It is 404 if this machine keeps no copy for it.
      responses:
        "200": {$ref: "#/components/responses/Undo"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: undo
      tags: [operator]
      summary: Undo it, as `interlock undo` does. It leaves the files that have changed since.
      requestBody:
        content: {application/json: {schema: {type: object, additionalProperties: false, properties: {shown: {type: string}}}}}
      responses:
        "200": {$ref: "#/components/responses/Undo"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reloads:
    get:
      operationId: reloads
      tags: [operator]
      summary: The last 20 changes of a policy, the newest first, each with what `interlock policy diff` says.
      responses:
        "200":
          description: The changes.
          content:
            application/json:
              schema:
                type: object
                required: [reloads]
                properties:
                  reloads:
                    type: array
                    items:
                      type: object
                      properties: {time: {type: integer}, policy: {type: string}, differences: {type: array, items: {type: object}}, unknown: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/coverage:
    get:
      operationId: coverage
      tags: [operator]
      summary: What guards each tool of the policy, and the policy's warnings.
      responses:
        "200":
          description: The table.
          content:
            application/json:
              schema:
                type: object
                required: [tools, warnings]
                properties:
                  warnings: {type: array, items: {type: string}}
                  tools:
                    type: array
                    items:
                      type: object
                      properties: {tool: {type: string}, guard: {type: string}, bounds: {type: array, items: {type: string}}, guesses: {type: array, items: {type: string}}, warning: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/shadow:
    get:
      operationId: shadow
      tags: [operator]
      summary: A period in figures, as `interlock report --json` gives them.
      parameters:
        - {$ref: "#/components/parameters/Since"}
        - {$ref: "#/components/parameters/Until"}
        - {$ref: "#/components/parameters/Policy"}
      responses:
        "200":
          description: The totals, the same by tool, and what would have been refused or waited, the commonest first.
          content:
            application/json:
              schema:
                allOf:
                  - {$ref: "#/components/schemas/Gaps"}
                  - required: [calls, refusable, waited, unknown, tools, would_refuse, waits]
                    properties:
                      calls: {type: integer}
                      refusable: {type: integer}
                      waited: {type: integer}
                      unknown: {type: integer}
                      tools: {type: array, items: {type: object}}
                      would_refuse:
                        type: array
                        items:
                          type: object
                          properties: {policy: {type: string}, tool: {type: string}, reason: {type: string}, calls: {type: integer}, of: {type: integer}, last: {type: string}}
                      waits:
                        type: array
                        items:
                          type: object
                          properties: {calls: {type: integer}, unanswered: {type: integer}, median_ms: {type: integer}, longest_ms: {type: integer}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/timeline:
    get:
      operationId: timeline
      tags: [operator]
      summary: A page of the latest calls that match, the oldest first, with the reads that each rested on.
      parameters:
        - {name: last, in: query, description: The size of the page., schema: {type: integer, minimum: 1, maximum: 2000, default: 2000}}
        - {name: before, in: query, description: The "next" of the page before., schema: {type: string}}
        - {$ref: "#/components/parameters/Since"}
        - {$ref: "#/components/parameters/Until"}
        - {$ref: "#/components/parameters/InRun"}
        - {$ref: "#/components/parameters/Principal"}
        - {$ref: "#/components/parameters/Tool"}
        - {$ref: "#/components/parameters/Record"}
        - {$ref: "#/components/parameters/Outcome"}
        - {$ref: "#/components/parameters/Policy"}
        - {$ref: "#/components/parameters/Reason"}
        - {$ref: "#/components/parameters/Only"}
      responses:
        "200": {$ref: "#/components/responses/Calls"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/status:
    get:
      operationId: status
      tags: [operator]
      summary: The halt switch, roles, disabled tools and the policy in force.
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reload:
    post:
      operationId: reload
      tags: [operator]
      summary: Read the policy file again. A faulty one is 409, and the old one stays.
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/ledger:
    get:
      operationId: exportLedger
      tags: [operator]
      summary: The ledger, as `interlock ledger export` prints it. With a parameter it is the events that match, unsigned.
      parameters:
        - {name: follow, in: query, description: Then send each event as it comes., schema: {type: boolean}}
        - {$ref: "#/components/parameters/Since"}
        - {$ref: "#/components/parameters/Until"}
        - {$ref: "#/components/parameters/InRun"}
        - {$ref: "#/components/parameters/Principal"}
        - {$ref: "#/components/parameters/Tool"}
        - {$ref: "#/components/parameters/Record"}
        - {$ref: "#/components/parameters/Outcome"}
        - {$ref: "#/components/parameters/Policy"}
        - {$ref: "#/components/parameters/Reason"}
        - {$ref: "#/components/parameters/Only"}
      responses:
        "200":
          description: One event a line.
          content: {application/x-ndjson: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: health
      security: []
      summary: Whether the ledger answers and the gate is not shutting down.
      responses:
        "200":
          description: It takes calls. The status is ok, or near_limit with the resources; /v1/status says whose.
          content: {application/json: {schema: {type: object, properties: {status: {type: string}, near: {type: array, items: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  parameters:
    Run: {name: run, in: path, required: true, schema: {type: string}}
    Call: {name: call, in: path, required: true, schema: {type: string}}
    Since: {name: since, in: query, description: "From this time on: 2026-03-01, 2026-03-01T09:30:00Z, or 24h ago.", schema: {type: string}}
    Until: {name: until, in: query, description: Before this time., schema: {type: string}}
    InRun: {name: run, in: query, description: A run's id or name., schema: {type: string}}
    Principal: {name: principal, in: query, schema: {type: string}}
    Tool: {name: tool, in: query, description: TOOL or TOOL.CASE., schema: {type: string}}
    Record: {name: record, in: query, description: "ID or KIND:ID.", schema: {type: string}}
    Policy: {name: policy, in: query, schema: {type: string}}
    Reason: {name: reason, in: query, description: "The reason of a refusal, in shadow mode too.", schema: {type: string}}
    Only: {name: only, in: query, schema: {type: string, enum: [agents, would-refuse, waited, unknown]}}
    Outcome: {name: outcome, in: query, schema: {$ref: "#/components/schemas/Outcome"}}
  responses:
    Problem:
      description: What went wrong.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}, reason: {type: string}}}
    Step:
      description: A task to run and report, or the call's end.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              task: {$ref: "#/components/schemas/Task"}
              end: {$ref: "#/components/schemas/End"}
    Calls:
      description: Calls.
      content:
        application/json:
          schema:
            type: object
            required: [calls]
            properties:
              calls: {type: array, items: {$ref: "#/components/schemas/Call"}}
              next: {type: string, description: 'For the timeline, the "before" of the page of older calls.'}
              archived: {type: integer, description: How many events the search could not reach.}
              runs:
                type: array
                description: For close.
                items:
                  type: object
                  properties: {run: {type: string}, policy: {type: string}, principal: {type: string}, calls: {type: integer}, handles: {type: integer}}
    Undo:
      description: Each file or ref, and what stands in its way.
      content:
        application/json:
          schema:
            type: object
            required: [steps]
            properties:
              steps:
                type: array
                items: {type: object, properties: {path: {type: string}, name: {type: string}, removes: {type: boolean}, obstacle: {type: string}}}
              shown: {type: string}
              call: {type: string, description: The undo's own call.}
    Status:
      description: The gate's state.
      content:
        application/json:
          schema:
            type: object
            required: [you, halted, disabled, roles]
            properties:
              you: {type: string}
              halted: {type: boolean}
              halt: {type: object, properties: {seq: {type: integer}, time: {type: integer}, by: {type: string}, note: {type: string}}}
              now: {type: integer, description: The gate's time of day.}
              disabled: {type: array, items: {type: string}}
              roles:
                type: array
                items:
                  type: object
                  properties: {principal: {type: string}, role: {type: string}, held: {type: boolean}, policy: {type: string}}
              policy: {type: string}
              digest: {type: string}
              shadow: {type: boolean}
              workflow: {type: object}
              known:
                type: object
                description: The names that the policy has.
                properties: {tools: {type: array, items: {type: string}}, roles: {type: array, items: {type: string}}}
              near_limits:
                type: array
                description: Shares of which four fifths are used, and without a principal capacities of the ledger.
                items:
                  type: object
                  properties: {resource: {type: string}, principal: {type: string}, used: {type: integer}, limit: {type: integer}}
  schemas:
    Outcome: {type: string, enum: [refused, executed, failed, aborted, timed_out]}
    Target: {type: string, enum: [not_sent, executed, stopped, unknown]}
    Gaps:
      type: object
      properties:
        archived: {type: integer, description: How many events the answer could not reach.}
        archived_until: {type: integer, description: They are older than this.}
    Acts:
      type: array
      items:
        type: object
        required: [seq, time, kind, by]
        properties:
          seq: {type: integer}
          time: {type: integer, description: Milliseconds since 1970.}
          kind: {type: string}
          by: {type: string}
          note: {type: string}
          call: {type: string}
          run: {type: string}
          principal: {type: string}
          tool: {type: string}
          role: {type: string}
          target: {$ref: "#/components/schemas/Target"}
          reason: {type: string}
          stopped: {type: array, items: {type: string}, description: The calls that it aborted.}
    Task:
      type: object
      required: [id, call, tool, arguments]
      properties:
        id: {type: string}
        call: {type: string}
        tool: {type: string}
        arguments: {type: object, description: Run the tool on these and no others.}
        recheck: {type: boolean, description: A read that the gate wants before the call itself.}
    Evidence:
      type: array
      items:
        type: object
        required: [record, id, version]
        properties: {record: {type: string}, id: {type: string}, version: {type: string}, handle: {type: string}}
    End:
      type: object
      required: [outcome, target, text]
      properties:
        call: {type: string}
        outcome: {$ref: "#/components/schemas/Outcome"}
        target: {$ref: "#/components/schemas/Target"}
        code: {type: string}
        reason: {type: string}
        shadow: {type: boolean}
        evidence: {$ref: "#/components/schemas/Evidence"}
        matched: {$ref: "#/components/schemas/Evidence"}
        missing: {type: array, items: {type: object}}
        text: {type: string, description: "For the model: the refusal, or the handles to add to the result."}
    Call:
      type: object
      required: [call, run, principal, tool, state]
      properties:
        call: {type: string}
        policy: {type: string}
        run: {type: string}
        principal: {type: string}
        person: {type: string}
        tool: {type: string}
        case: {type: string}
        args: {}
        state: {type: string}
        outcome: {$ref: "#/components/schemas/Outcome"}
        target: {$ref: "#/components/schemas/Target"}
        reason: {type: string}
        writes: {type: array, items: {type: object}}
        blocking: {type: boolean}
        contradicted: {type: boolean}
        compensable: {type: boolean}
        compensation: {type: string}
        confirmed_by: {type: string}
        approved_by: {type: string}
        rejected_by: {type: string}
        settled_by: {type: string}
        needs_confirmation: {type: boolean}
        needs_approval_by: {type: string}
        destination: {}
        why: {type: string, description: "What the gate doubts, if that is why a person is asked."}
        rules: {type: array, items: {type: string}, description: Why the policy asks.}
        bars: {type: object, description: "Of a request: why the token's holder cannot confirm, approve or reject it."}
        refusal: {type: object, description: "Of a request: the gate's refusal of its call, for another reason than the wait."}
        would_refuse: {type: string, description: What only shadow mode let it past.}
        request: {type: string, description: The request on which it waited.}
        records: {type: object}
        expires: {type: integer, description: Milliseconds since 1970.}
        time: {type: integer, description: When it was attempted.}
        shown: {type: string, description: "Stands for all of this. Give it back with an act, to act on nothing else."}
        changes: {type: array, items: {type: object}, description: "Of a request: writes to its records since, and reads that found them changed."}
        earlier_rejections: {$ref: "#/components/schemas/Acts"}
        compensates: {type: string}
        compensated_by: {type: string}
        acts: {$ref: "#/components/schemas/Acts"}
