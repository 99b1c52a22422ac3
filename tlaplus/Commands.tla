------------------------------ MODULE Commands ------------------------------
(* The gate's inputs with every field empty. A command is written as its     *)
(* other fields, as in [op |-> "halt"] @@ NoCommand.                         *)
EXTENDS Vocabulary

NoTerms ==
  [fingerprint |-> "", destination |-> "", roles |-> <<>>, effect |-> FALSE,
   compensable |-> FALSE, steps |-> <<>>, maskAfter |-> 0, ceiling |-> 0,
   handleTTL |-> 0, keep |-> 0, caseRoles |-> <<>>, edition |-> "", reported |-> FALSE,
   readers |-> <<>>, once |-> FALSE, precedent |-> ""]

NoFacts ==
  [terms |-> NoTerms, shadow |-> FALSE, receipts |-> FALSE, unlisted |-> FALSE,
   irreversible |-> FALSE, fault |-> "", objection |-> "", needs |-> <<>>,
   offered |-> <<>>, forged |-> FALSE, unmet |-> FALSE, limits |-> <<>>,
   confirm |-> FALSE, approve |-> "", wait |-> 0, approvalTTL |-> 0,
   idempotent |-> FALSE, actsWithin |-> 0, unexpired |-> FALSE, notAfter |-> <<>>]

NoCommand ==
  [op |-> "", time |-> 0, call |-> 0, of |-> 0, origin |-> NoOrigin, facts |-> NoFacts,
   reply |-> "", found |-> <<>>, empty |-> FALSE, grants |-> <<>>, by |-> "", role |-> "",
   target |-> "", letFinish |-> FALSE, left |-> FALSE, force |-> FALSE, wait |-> 0,
   edition |-> "", replaces |-> "", unheard |-> FALSE]
=============================================================================
