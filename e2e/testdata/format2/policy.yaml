# The times are long so that the stored state never expires.
version: 1
name: kept
handle_ttl: 876000h
wait: 0s
approval_ttl: 876000h
late: 0s
keep: 876000h
shares: {doubts: 100}
cut_off_after: 0
roles: {support: [agent, other], supervisor: [approver]}
tools:
  echo: {}
  get_charge:
    reads: {record: charge, id: result.id, version: result.version, aliases: [result.name]}
  search:
    reads: {record: charge, each: result.charges, id: item.id, version: item.version}
    mask_after_empty: 1
  refund:
    roles: [support]
    writes: {record: charge, id: args.charge_id}
    require: [{rule: args.amount <= charge.amount, else: Too much.}]
    limits: [{sum: args.amount, max: 1000, per: principal, window: 876000h}]
    approve: {when: args.amount > 500, by: supervisor}
    stopped_if: text.startsWith("Declined")
    compensate: {tool: reverse, args: {id: args.charge_id}}
  mail: {writes: [], idempotent: true}
  manage:
    cases:
      - {name: show, when: args.action == "show"}
      - {name: void, when: args.action == "void", writes: []}
  reverse: {irreversible: true}
workflow:
  start: new
  steps: [{from: new, tool: echo, to: greeted}]
  never: [{tool: echo, after: echo}]
