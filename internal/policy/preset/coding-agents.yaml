# For the built-in tools of Claude Code, Codex and Gemini CLI: no file is changed
# unless this session has seen it as it now is. The hook adds `cwd`, `files` and
# `new_files` to their arguments, and gives `files` as their result.
version: 1
name: coding-agents  # one name for all agents, so that they share records
mode: receipts
unlisted: pass
handle_ttl: 12h  # every write is rechecked, so an old read does no harm
ceiling: 2h      # a call's time includes the user's own permission prompt
wait: 0s         # the agent is told at once that a person must confirm
tools:
  # The hook's own tool.
  hash_file: &reads
    reads: &files
      record: file
      each: result.files
      id: item.path
      version: item.version
      empty_if: "!failed && result.files == []"
      part: {when: false}

  # Claude Code, and the shell of Codex.
  Read: *reads
  Write: &writes
    writes:
      - {record: file, id: args.files, when: "args.files != []", recheck: &again {tool: hash_file, args: {path: id}}, renew: true}
      - {record: file, as: new, id: args.new_files, when: "args.new_files != []", recheck: *again, renew: true, may_create: true}
    # The file of an agent that was killed is free again after this time.
    ceiling: 10m
    acts_within: 10m
    redact: [content, old_string, new_string, new_source, edits, command, instruction]
  Edit: *writes
  MultiEdit: *writes
  NotebookEdit: *writes
  Bash: &shell
    reads: {<<: *files, when: "args.files != []"}
    require:
      rule: >-
        !shellCommands(args.command).exists(c, c[0] == "interlock" &&
          c.exists(w, w in ["confirm", "approve", "resume", "enable", "grant", "settle", "uninstall", "erase", "restore", "accept-loss"]))
      else: Only a person may do that. Ask the user to run it in a terminal of their own.
    confirm: >-
      shellCommands(args.command).exists(c,
        c[0] == "rm" && c.exists(w, w.matches("^(-[a-zA-Z]*[rR]|--recursive)")) ||
        c[0] == "find" && "-delete" in c ||
        c[0] == "git" && ("reset" in c && "--hard" in c ||
          ("push" in c || "clean" in c) && c.exists(w, w.matches("^(-[a-zA-Z]*f|--force|--mirror|[+])"))))

  # Codex.
  apply_patch: *writes

  # Gemini CLI.
  read_file: *reads
  write_file: *writes
  replace: *writes
  run_shell_command: *shell
