# For @modelcontextprotocol/server-memory: an entity is changed, linked or deleted
# only by a run that has read it. Any of the three reads will do. Before a change or
# a deletion the gate opens the entity again, and compares it with what was read.
version: 1
name: memory
pass_env: MEMORY_FILE_PATH
tools:
  open_nodes: &entities
    reads: {record: entity, each: result.entities, id: item.name}
  read_graph: *entities
  search_nodes:
    <<: *entities
    mask_after_empty: 5

  create_entities:
    <<: *entities  # it answers with those that are new
    writes: []

  add_observations:
    writes:
      record: entity
      id: args.observations.map(o, o.entityName)
      recheck: &reread {tool: open_nodes, args: {names: [id]}}
    stopped_if: text.endsWith("not found")
  delete_observations:
    writes: {record: entity, id: "args.deletions.map(d, d.entityName)", recheck: *reread}
  delete_entities:
    writes: {record: entity, id: args.entityNames, recheck: *reread}
    limits:
      - {sum: size(args.entityNames), max: 20, per: run}

  create_relations: &relations
    writes: []
    needs: {record: entity, id: "args.relations.map(r, r.from) + args.relations.map(r, r.to)"}
  delete_relations: *relations
