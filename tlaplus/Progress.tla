------------------------------ MODULE Progress ------------------------------
(* A careful agent gets through. The gate is a function, so the promise looks *)
(* ahead from each state that the world can reach, whatever its bounds on     *)
(* calls: it reads a record, and then writes it on that read.                 *)
EXTENDS Invariants

\* The writes that need neither a person nor a place in a workflow, and that the policy allows.
Plain(tool) ==
  /\ Traits[tool] \cap {"reads", "moves", "step", "confirm", "approve"} = {}
  /\ Traits[tool] \cap {"irreversible", "unlisted", "objection", "fault"} = {}
  /\ NotAfter(tool) = <<>>

\* A write was sent, and neither its target nor an operator nor `acts_within` has ended it.
Unresolved(d) == Effect(d) /\ "dispatched" \in d.log /\ d.at # "over" /\ (d.until = 0 \/ gate.now < d.until)

\* A call that may have used up the limit that call c counts towards.
Fills(d, c) ==
  /\ Traits[c.tool] \cap Traits[d.tool] \cap {"limit", "window", "per_run"} # {}
  /\ OwnerOf(d.run) = OwnerOf(c.run) /\ (Is(c.tool, "per_run") => d.run = c.run)
  /\ "dispatched" \in d.log /\ ("stopped" \notin d.log \/ d.first # 0)

\* After an error, a settlement can be news to a caller who has heard once.
NothingToHear(d) == "stopped" \in d.log \/ (d.told /\ (d.reply = "executed" \/ ~On("settle")))

\* No operator has stopped call c, its record is in no doubt, its limit has room, and its caller awaits no result.
Clear(c) ==
  /\ ~env.halted /\ env.disabled \notin {"get", c.tool} /\ env.revoked = {} /\ ~env.unmet
  /\ c.needs # <<>> => store["A"].version > 0 \/ Is(c.tool, "may_create")
  /\ \A d \in Range(real) :
       /\ Unresolved(d) => ~Identical(c, d) /\ Written(d) \cap Written(c) = {}
       /\ ~Fills(d, c)
       /\ Is(c.tool, "once") /\ Identical(c, d) => NothingToHear(d)

\* The write that cites the read that is made next.
Careful(tool) ==
  IF Is(tool, "writes")
  THEN [Asking(tool, "r1", "A") EXCEPT !.needs = <<"A">>, !.cites = <<[call |-> NewId, index |-> 1]>>]
  ELSE Asking(tool, "r1", "")

GetsThrough(c) ==
  LET found == <<SightingOf(Saw("get", "A", store["A"].version))>>
      write == [call |-> NewId + 1] @@ AttemptOf(c)
  IN \E asked \in {Step(gate, Command(AttemptOf(Asking("get", "r1", ""))))} :
     \E read \in {Step(asked, Command([op |-> "answer", call |-> NewId, reply |-> "executed", found |-> found]))} :
     \E tried \in {Step(read, Command(write))} :
       /\ Dispatches(asked.out) # {}
       /\ Dispatches(IF ~Is(c.tool, "recheck") THEN tried.out
                     ELSE Step(tried, Command([op |-> "proceed", found |-> found] @@ write)).out) # {}

CarefulAgentAdmitted ==
  [](\A c \in {Careful(tool) : tool \in {t \in Tools : Plain(t)}} : Clear(c) => GetsThrough(c))
=============================================================================
