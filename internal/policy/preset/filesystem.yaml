# For @modelcontextprotocol/server-filesystem: no file is edited or moved unless this
# run has read it as it now is, or wrote it. To overwrite one, it must have read all of it.
#
# A path names a record as it is spelled, once cleaned. A second spelling of one
# file (relative, or through a link) needs a read of its own, and the recheck
# still compares it with what is on disk.
version: 1
name: filesystem
tools:
  read_text_file: &read
    reads:
      record: file
      id: cleanPath(args.path)
      part: {when: has(args.head) || has(args.tail)}
      empty_if: failed && (text.startsWith("ENOENT") || text.startsWith("Parent directory does not exist"))
  read_file: *read

  # Each file stands under its path, and a line of dashes comes before the next path.
  read_multiple_files:
    reads:
      record: file
      each: >-
        lists.range(size(args.paths)).map(i,
          cel.bind(rest, ("\n---\n" + text).split("\n---\n" + args.paths[i] + ":\n", 2),
            size(rest) < 2 ? {} : {"path": args.paths[i], "content": regex.replace(
              i + 1 < size(args.paths) ? rest[1].split("\n---\n" + args.paths[i + 1] + ":", 2)[0] : rest[1], "\n$", "")}))
      id: cleanPath(item.path)
      part: {when: false}
      empty_if: false

  write_file:
    writes:
      record: file
      id: cleanPath(args.path)
      recheck: &reread {tool: read_text_file, args: {path: args.path}}
      may_create: true
      replaces: true
      renew: true
    # A client that cancels gets no answer from this server. A local disk is done
    # within this time, so the file is then free again. Raise it for a slow mount.
    acts_within: 2s
    redact: [content]

  edit_file:
    writes:
      record: file
      id: cleanPath(args.path)
      when: args.?dryRun.orValue(false) != true  # a dry run costs nothing
      recheck: *reread
      replaces: false
      renew: true
    stopped_if: text.startsWith("Could not find exact match")  # the agent gets a fresh handle
    acts_within: 2s
    redact: [edits]

  # A folder cannot be read as a file, so this does not move one.
  move_file:
    writes:
      - record: file
        id: cleanPath(args.source)
        recheck: {tool: read_text_file, args: {path: args.source}}
        replaces: false
      - record: file
        as: destination
        id: cleanPath(args.destination)
        recheck: {tool: read_text_file, args: {path: args.destination}}
        may_create: true
        replaces: true
        renew: true
    acts_within: 2s

  create_directory: {writes: [], acts_within: 2s}

  # Neither evidence nor effect.
  read_media_file: {}
  list_directory: {}
  list_directory_with_sizes: {}
  directory_tree: {}
  search_files: {}
  get_file_info: {}
  list_allowed_directories: {}
