------------------------------- MODULE Policy -------------------------------
(* The policy that the world runs under: a few tools, each a set of traits,  *)
(* and the facts that the runtime derives for a call of one. Every caller    *)
(* acts for "user". Time is counted in ticks.                                *)
EXTENDS Commands

Traits ==
  [get          |-> {"reads"},
   scan         |-> {"reads", "digest"},
   search       |-> {"reads", "masks"},
   look         |-> {"reads", "step"},
   list         |-> {"reads", "lists"},
   secret       |-> {"reads", "precedent"},
   move         |-> {"writes", "moves"},
   put          |-> {"writes"},
   put_once     |-> {"writes", "once"},
   put_and_get  |-> {"writes", "echoes"},
   put_checked  |-> {"writes", "recheck"},
   put_if       |-> {"writes", "if_match"},
   put_soon     |-> {"writes", "acts_within"},
   put_again    |-> {"writes", "idempotent"},
   save_again   |-> {"writes", "idempotent", "recheck"},
   create       |-> {"writes", "recheck", "may_create"},
   book         |-> {"writes", "compensable"},
   book_and_get |-> {"writes", "compensable", "echoes"},
   refund       |-> {"writes", "approve"},
   wire         |-> {"confirm", "approve"},
   wire_again   |-> {"approve", "idempotent"},
   grant        |-> {"role", "confirm"},
   send         |-> {"role"},
   mail         |-> {"once"},
   mail_asked   |-> {"once", "confirm"},
   mail_again   |-> {"once", "idempotent"},
   pay          |-> {"limit"},
   pay_again    |-> {"limit", "idempotent", "compensable"},
   pay_hourly   |-> {"window"},
   tip_hourly   |-> {"window", "acts_within"},
   pay_in_run   |-> {"per_run"},
   ship         |-> {"step"},
   ship_again   |-> {"step", "idempotent"},
   ship_soon    |-> {"step", "acts_within"},
   leak         |-> {},
   deploy       |-> {"precedent"},
   wipe         |-> {"irreversible"},
   stranger     |-> {"unlisted"},
   overreach    |-> {"objection"},
   garble       |-> {"fault"},
   undo         |-> {}]

Is(tool, trait) == trait \in Traits[tool]

Ceiling == 1
ActsWithin == 2
Allowance == 1
Window == 1
HandleTTL == 2
ApprovalTTL == 2

People == {"agent", "user", "boss"}

\* Runs r1 and r2 are the agent's under policy p. Run b1 is another principal's.
\* Run q1 is the agent's under policy q, which shares the ledger and grants nothing.
PrincipalOf(run) == IF run = "b1" THEN "bot" ELSE "agent"
PolicyOf(run) == IF run = "q1" THEN "q" ELSE "p"
OwnerOf(run) == PolicyOf(run) \o PrincipalOf(run)

\* Everyone may approve, so that only the rules keep the caller and its person out.
FirstGrants ==
  << [principal |-> "agent", role |-> "sender"], [principal |-> "bot", role |-> "sender"],
     [principal |-> "agent", role |-> "approver"],
     [principal |-> "user", role |-> "approver"], [principal |-> "boss", role |-> "approver"] >>

\* A run looks first, and then ships once.
StepsOf(tool) ==
  IF ~Is(tool, "step") THEN <<>>
  ELSE IF Is(tool, "reads")
  THEN << [from |-> "", to |-> "informed"], [from |-> "informed", to |-> "informed"] >>
  ELSE << [from |-> "informed", to |-> "done"] >>

\* The claims "never leak after secret" and "never deploy after deploy".
NotAfter(tool) == CASE tool = "leak" -> <<"secret">> [] tool = "deploy" -> <<"deploy">> [] OTHER -> <<>>

\* Each kind of limit is a total of its own. The policy that changes the route
\* also rewords its limits, which gives them new keys.
LimitsOf(c, route) ==
  LET key(kind, r) == OwnerOf(c.run) \o kind \o r
  IN Map(SelectSeq(<<"limit", "window", "per_run">>, LAMBDA kind : Is(c.tool, kind)),
         LAMBDA kind : [key |-> key(kind, route), former |-> IF route = "here" THEN <<>> ELSE <<key(kind, "here")>>,
                        perRun |-> kind = "per_run", amount |-> 1, max |-> Allowance,
                        window |-> IF kind = "window" THEN Window ELSE 0])

\* Record Q is policy q's, which knows it by the id that p has for record A.
RecordOf(r) == IF r = "Q" THEN [policy |-> "q", kind |-> "row", id |-> "A"]
               ELSE [policy |-> "p", kind |-> "row", id |-> r]

\* A move writes A and B, and needs C if there is one.
Written(c) == IF Is(c.tool, "moves") THEN {"A", "B"} ELSE {c.record} \ {""}

\* Version 0 is a record that does not exist.
VersionText(n) == IF n = 0 THEN "" ELSE ToString(n)
\* A digest names the tool that it comes from. A version that the target gave names none.
SourceOf(tool) == IF Is(tool, "digest") THEN tool ELSE ""
SightingOf(x) == [record |-> RecordOf(x.record), version |-> [source |-> x.source, value |-> VersionText(x.version)]]

OriginOf(c) ==
  [policy |-> PolicyOf(c.run), run |-> c.run, principal |-> PrincipalOf(c.run),
   person |-> "user", tool |-> c.tool, case |-> "", invocation |-> ""]

\* Call c cites a handle for each record that it needs; call -1 is a forgery.
\* `route` and `unmet` are what the policy, as now loaded, makes of its arguments.
FactsOf(c, route, unmet) ==
  LET is(trait) == Is(c.tool, trait)
      need(i) == [record |-> RecordOf(c.needs[i]), write |-> c.needs[i] \in Written(c),
                  recheck |-> is("recheck"), mayCreate |-> is("may_create"),
                  from |-> IF c.cites[i].call > 0 THEN c.cites[i] ELSE NoHandle]
  IN [NoFacts EXCEPT
       !.terms = [fingerprint |-> PolicyOf(c.run) \o c.tool \o c.record, destination |-> route,
                  roles |-> IF is("role") THEN <<"sender">> ELSE <<>>,
                  effect |-> ~is("reads"), compensable |-> is("compensable"),
                  steps |-> StepsOf(c.tool), maskAfter |-> IF is("masks") THEN 2 ELSE 0,
                  ceiling |-> Ceiling, handleTTL |-> HandleTTL,
                  keep |-> IF is("once") THEN 9 ELSE 1,  \* a result is kept for longer than any search runs
                  readers |-> IF is("recheck") THEN <<"get">> ELSE <<>>, once |-> is("once"),
                  precedent |-> IF is("precedent") THEN c.tool ELSE ""] @@ NoTerms,
       !.needs = [i \in DOMAIN c.needs |-> need(i)] \o <<>>,
       !.offered = SelectSeq(c.cites, LAMBDA h : h.call > 0 /\ ~c.receipts),
       !.forged = \E h \in Range(c.cites) : h.call < 0,
       !.receipts = c.receipts, !.shadow = c.shadow, !.unmet = unmet,
       !.irreversible = is("irreversible"), !.unlisted = is("unlisted"),
       !.objection = IF is("objection") THEN "field_not_writable" ELSE "",
       !.fault = IF is("fault") THEN "bad_arguments" ELSE "",
       !.limits = LimitsOf(c, route), !.notAfter = NotAfter(c.tool),
       !.confirm = is("confirm"), !.approve = IF is("approve") THEN "approver" ELSE "",
       !.wait = 1, !.approvalTTL = ApprovalTTL, !.idempotent = is("idempotent"),
       !.actsWithin = IF is("acts_within") THEN ActsWithin ELSE 0]
=============================================================================
