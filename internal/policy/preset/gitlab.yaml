# For @modelcontextprotocol/server-gitlab: no file is overwritten unless this run
# has read it on that branch, or wrote it. Its other writes only make new things.
#
# A project has a number and a path. Read and write it by the same one.
version: 1
name: gitlab
pass_env: GITLAB_*
tools:
  get_file_contents:
    reads:
      record: file
      id: joinID([args.project_id, args.ref, cleanPath(args.file_path)])
      version: result.blob_id
      when: has(args.ref)
      empty_if: 'failed && text.endsWith("GitLab API error: Not Found")'

  create_or_update_file:
    writes:
      - record: file
        id: joinID([args.project_id, args.branch, cleanPath(args.file_path)])
        recheck: {tool: get_file_contents, args: {project_id: args.project_id, ref: args.branch, file_path: args.file_path}}
        may_create: true
        renew: true
      - record: file
        as: previous
        id: joinID([args.project_id, args.branch, cleanPath(args.previous_path)])
        when: has(args.previous_path)
        recheck: {tool: get_file_contents, args: {project_id: args.project_id, ref: args.branch, file_path: args.previous_path}}
    redact: [content]

  # The server asks GitLab to create each of these files, which fails for one that exists.
  push_files: {writes: [], redact: [files.content]}
  create_repository: {writes: []}
  create_issue: {writes: []}
  create_merge_request: {writes: []}
  create_branch: {writes: []}
  fork_repository: {writes: []}

  search_repositories: {}
