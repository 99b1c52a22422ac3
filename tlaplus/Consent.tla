------------------------------ MODULE Consent ------------------------------
(* Confirmation and approval. A request is bound to principal, person,       *)
(* fingerprint (tool and arguments), destination and record versions.        *)
EXTENDS Evidence, Authority

\* The open request for this call, as a set of at most one.
Asked(s, c, f) ==
  {r \in s.requests : /\ r.origin.principal = c.origin.principal
                      /\ r.origin.person = c.origin.person
                      /\ r.fingerprint = f.terms.fingerprint}

Versions(s, c, f) == Map(Matched(s, c, f, f.needs), LAMBDA e : e.sighting)
Standing(s, c, f) == {r \in Asked(s, c, f) : Must(r.versions = Versions(s, c, f))}

\* The rejections that stand against this call in its run.
Refusals(s, c, f) ==
  {x \in s.rejections : /\ x.run = c.origin.run
                        /\ x.origin.principal = c.origin.principal
                        /\ x.origin.person = c.origin.person
                        /\ x.fingerprint = f.terms.fingerprint}

\* Why `who` cannot approve; "" if they can. An approver is neither the caller, nor the one it acts for.
Unfit(s, origin, edition, role, who) ==
  (   Unless(who = "" \/ role = "" \/ ~Holds(s, Grantor(origin, edition), who, role), "not_entitled")
   ++ Unless(who = origin.principal, "same_person")
   ++ Unless(who = origin.person, "same_person")).reason

Wanting(s, c, f, consent) ==
     Unless(f.confirm /\ ~consent.confirmed, "confirmation")
  ++ Unless(f.approve # "" /\ Unfit(s, c.origin, f.terms.edition, f.approve, consent.approver) # "", "approval")

\* A call that was sent before keeps the consent that it was sent on.
ConsentOf(s, c, f) ==
  IF c.sent \/ Standing(s, c, f) = {} THEN c.consent
  ELSE (CHOOSE r \in Standing(s, c, f) : TRUE).consent

CheckDestination(s, c, f) ==
     Unless(\E r \in Asked(s, c, f) : r.destination # f.terms.destination, "destination_changed")
  ++ Unless(c.sent /\ c.terms.destination # f.terms.destination, "destination_changed")

\* A call never moves to another request: a person who names it must get the
\* request that they were shown. Nor does a call wait once it has been sent.
CheckConsent(s, c, f) ==
  LET wanting == Wanting(s, c, f, ConsentOf(s, c, f))
      needed == f.confirm \/ f.approve # ""
      refusals == Refusals(s, c, f)
  IN    Blaming({x.request : x \in refusals}, Unless(refusals # {}, "rejected"))
     ++ Unless(\E r \in Asked(s, c, f) : r.rejected, "rejected")
     ++ IF c.sent THEN Unless(wanting # Pass, "expired")
        ELSE IF c.request = 0 \/ ~needed THEN wanting
        ELSE    Unless(~\E r \in Asked(s, c, f) : r.id = c.request, "expired")
             ++ Unless(Standing(s, c, f) = {}, "stale")
             ++ wanting

CloseRequest(s, c, f) == [s EXCEPT !.requests = @ \ Asked(s, c, f)]

\* The request that call c joins or opens. One about other versions is replaced.
RequestFor(s, c, f) ==
  LET base == IF Standing(s, c, f) # {} THEN CHOOSE r \in Standing(s, c, f) : TRUE
              ELSE [id |-> c.id, calls |-> {}, joined |-> {}, origin |-> c.origin,
                    fingerprint |-> f.terms.fingerprint, destination |-> f.terms.destination,
                    versions |-> Versions(s, c, f), confirm |-> FALSE, approve |-> "",
                    edition |-> "", consent |-> NoConsent, rejected |-> FALSE,
                    expires |-> s.now + f.approvalTTL]
  IN [base EXCEPT !.calls = @ \cup {c.id}, !.confirm = f.confirm, !.approve = f.approve,
                  !.edition = f.terms.edition, !.joined = (@ \cup {c.origin.run}) \ {base.origin.run}]

\* Why cmd.by cannot confirm, approve or reject request r; "" if they can.
Barred(s, r, cmd) ==
  LET person == cmd.by # "" /\ cmd.by = r.origin.person
      unfit == Unfit(s, r.origin, r.edition, r.approve, cmd.by)
  IN CASE cmd.op = "confirm" -> Unless(~person \/ ~r.confirm, "not_entitled").reason
       [] cmd.op = "approve" -> unfit
       [] cmd.op = "reject"  -> IF person THEN "" ELSE unfit

Respond(s, cmd) ==
  LET named == {r \in s.requests : cmd.call \in r.calls /\ ~r.rejected}
      r == CHOOSE r \in named : TRUE
      \* A rejection stands for each run that has asked.
      rejections == [request : {r.id}, calls : {r.calls}, run : r.joined \cup {r.origin.run},
                     origin : {r.origin}, fingerprint : {r.fingerprint}, by : {cmd.by}]
      Record(kind, new) ==
        Emit([s EXCEPT !.requests = (@ \ {r}) \cup {new}, !.rejections = IF new.rejected THEN @ \cup rejections ELSE @],
             [kind |-> kind, call |-> r.id, origin |-> r.origin, by |-> cmd.by])
  IN IF named = {} THEN Deny(s, cmd, "no_request")
     ELSE IF Barred(s, r, cmd) # "" THEN Deny(s, cmd, Barred(s, r, cmd))
     ELSE CASE cmd.op = "confirm" -> Record("confirmed", [r EXCEPT !.consent.confirmed = TRUE])
            [] cmd.op = "approve" -> Record("approved", [r EXCEPT !.consent.approver = cmd.by])
            [] cmd.op = "reject"  -> Record("rejected", [r EXCEPT !.rejected = TRUE])

\* Whoever rejected a request takes that back. It gives no consent: the agent may only ask again.
Reconsider(s, cmd) ==
  LET named == {x \in s.rejections : cmd.call \in x.calls}
      x == CHOOSE x \in named : TRUE
  IN IF named = {} THEN Deny(s, cmd, "no_request")
     ELSE IF ~Must(cmd.by = x.by) THEN Deny(s, cmd, "not_entitled")
     ELSE Emit([s EXCEPT !.rejections = @ \ named, !.requests = {r \in @ : r.id # x.request}],
               [kind |-> "reconsidered", call |-> x.request, origin |-> x.origin, by |-> cmd.by])

\* A call that someone cancels before it is sent takes its request with it. A client also cancels
\* when it tires of waiting, so a request that nobody has answered outlasts its own caller's cancel.
Withdraw(s, c, cmd) ==
  LET own == Asked(s, c, [terms |-> c.terms])
      answered == \E r \in own : r.consent # NoConsent
  IN IF c.sent \/ cmd.left \/ cmd.by = "" \/ (cmd.by = c.origin.principal /\ ~answered) THEN s
     ELSE [s EXCEPT !.requests = @ \ own]
=============================================================================
