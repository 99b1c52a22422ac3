# For the built-in tools of Claude Code, Codex and Gemini CLI: no file is changed or
# destroyed unless this session has seen it as it now is. The manual's page on coding
# agents says what the hook adds to their arguments, and what it gives as their result.
version: 1
name: coding-agents  # one name for all agents, so that they share records
mode: receipts
unlisted: pass
handle_ttl: 12h  # every write is rechecked, so an old read does no harm
ceiling: 2h      # a call's time includes the user's own permission prompt
wait: 0s         # the agent is told at once that a person must confirm
keep: 72h        # as long as the copies for `interlock undo`
tools:
  # The hook's own tools.
  hash_file: &reads
    reads: &files
      record: file
      each: result.files
      id: item.path
      version: item.version
      empty_if: "!failed && result.files == []"
      part: {when: has(item.partial)}
  restore_files: {writes: [], irreversible: true}

  # Claude Code, and the shell of Codex.
  Read: *reads
  Write: &writes
    writes:
      - {record: file, id: args.files, when: "args.files != []", recheck: &again {tool: hash_file, args: {path: id}}, renew: true, replaces: false}
      - {record: file, as: new, id: args.new_files, when: "args.new_files != []", recheck: *again, renew: true, may_create: true, replaces: true}
      - &destroyed {record: file, as: destroyed, id: args.destroys, when: "args.destroys != []", recheck: *again, replaces: true}
    # The file of an agent that was killed is free again after this time.
    ceiling: 10m
    acts_within: 10m
    compensate: &undo {tool: restore_files}
    redact: [content, old_string, new_string, new_source, edits, command, instruction]
  Edit: *writes
  MultiEdit: *writes
  NotebookEdit: *writes
  Bash: &shell
    reads:
      - *files
      - {record: commit, each: result.commits, id: item, version: item, empty_if: "false", part: {when: false}}
    require:
      - {rule: "!args.?operates.orValue(false)", else: Only a person may do that. Ask the user to run it in a terminal of their own.}
      - {rule: "!has(args.unparsed)", else: The script cannot be checked. Write it in the syntax of bash.}
    confirm: has(args.risks) && !has(args.prompts)
    cases:
      - {name: read, when: "!has(args.changes)"}
      - name: destroy
        when: args.destroys != [] || has(args.commits)
        writes: [*destroyed, {record: commit, id: args.commits, when: has(args.commits)}]
        ceiling: 10m
        <<: &command {repeatable: true, acts_within: 10m, compensate: *undo}
      - {name: run, when: "true", writes: [], <<: *command}
  Monitor: *shell
  PowerShell: *shell

  # Codex.
  apply_patch: *writes

  # Gemini CLI.
  read_file: *reads
  write_file: *writes
  replace: *writes
  run_shell_command: *shell
