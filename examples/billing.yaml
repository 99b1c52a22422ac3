# Most of the language, on a billing service.
version: 1
name: billing
roles:
  support: [agent]
  supervisor: [supervisor]
tools:
  get_charge:
    reads: {record: charge, id: result.id, version: result.version}
  search_charges:
    reads: {record: charge, each: result.charges, id: item.id, version: item.version}
    mask_after_empty: 3
  refund:
    roles: [support]
    writes:
      record: charge
      id: args.charge_id
      recheck: {tool: get_charge, args: {charge_id: args.charge_id}}
      if_match: expected_version
    reads: {record: refund, id: result.refund_id}
    fields: [charge_id, amount, to]
    destination: {value: args.to, allow: [original_card, store_credit]}
    require:
      - rule: charge.status == "settled" && args.amount <= charge.amount
        else: Only a settled charge can be refunded, up to its amount.
    limits:
      - {sum: args.amount, max: 2000, per: principal, window: 24h}
    approve: {when: args.amount > 500, by: supervisor}
    stopped_if: text.startsWith("Declined")
    compensate: {tool: reverse_refund, args: {refund_id: result.refund_id}}
  reverse_refund: {irreversible: true}  # for an operator's compensation, never for an agent
  notify:
    writes: []
    needs: {record: refund, id: args.refund_id}
workflow:
  start: uninformed
  steps:
    - {from: [uninformed, informed], tool: get_charge, to: informed}
    - {from: informed, tool: refund, to: refunded}
    - {from: refunded, tool: notify, to: done}
  never:
    - {tool: refund, before: get_charge}
    - {tool: refund, after: refund}
    - {tool: notify, before: refund}
