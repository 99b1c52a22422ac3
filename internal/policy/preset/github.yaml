# For the default tools of github/github-mcp-server: no file, issue or pull request
# is changed unless this run has read it as it is now. init drafts any other tool.
#
# A file is read with "ref" set to the branch that will be written.
version: 1
name: github
pass_env: GITHUB_*
tools:
  get_file_contents:
    reads:
      record: file
      id: joinID([args.owner.lowerAscii(), args.repo.lowerAscii(), regex.replace(args.ref, "^refs/heads/", ""), cleanPath("/" + args.path).substring(1)])
      when: has(args.path) && has(args.ref) && !has(args.sha)
      # A listing, a link or a file from another branch has no version, and so is no evidence.
      version: 'regex.extract(text, "^successfully downloaded [a-z]+ file \\(SHA: (\\w+)\\)$").orValue(null)'
      unsure_if: text.startsWith("Resolved potential matches")
      # After any failure the server lists paths that end alike, and stops at three. So a list of three proves nothing.
      empty_if: >-
        failed && (text.endsWith("the file does not exist in the repository.") || text.contains("409 Git Repository is empty."))
        || text.startsWith("Resolved potential matches") && text.endsWith("]).")
        && cel.bind(paths, parseJSON(regex.extract(text, "matching files: (.*)\\)\\.$").value()),
          size(paths) < 3 && !(cleanPath("/" + args.path).substring(1) in paths))

  create_or_update_file:
    writes:
      <<: &file
        record: file
        id: joinID([args.owner.lowerAscii(), args.repo.lowerAscii(), args.branch, cleanPath("/" + args.path).substring(1)])
        recheck:
          tool: get_file_contents
          args: {owner: args.owner, repo: args.repo, ref: '"refs/heads/" + args.branch', path: args.path}
          else: &unreadable If the branch is new, make it with create_branch first.
      may_create: true
      renew: true
    redact: [content]
  delete_file:
    writes: *file
  push_files:
    writes:
      record: file
      id: args.files.map(f, joinID([args.owner.lowerAscii(), args.repo.lowerAscii(), args.branch, cleanPath("/" + f.path).substring(1)]))
      recheck:
        tool: get_file_contents
        args: {owner: args.owner, repo: args.repo, ref: '"refs/heads/" + args.branch', path: 'id.split("/", 4)[3]'}
        else: *unreadable
      may_create: true
      renew: true
    redact: [files.content]

  issue_read:
    reads:
      record: issue
      id: joinID([args.owner.lowerAscii(), args.repo.lowerAscii(), result.number])
      version: result.updated_at
      when: args.method == "get"
  issue_write:
    cases:
      - {name: create, when: args.method == "create", writes: []}
      - name: update
        when: args.method == "update"
        writes: &issue
          record: issue
          id: joinID([args.owner.lowerAscii(), args.repo.lowerAscii(), args.issue_number])
          recheck: {tool: issue_read, args: {method: '"get"', owner: args.owner, repo: args.repo, issue_number: args.issue_number}}
          renew: true
  sub_issue_write:
    writes: *issue
    confirm: args.?replace_parent.orValue(false) != false  # that changes an issue which the call does not name
  assign_copilot_to_issue:
    writes: *issue

  pull_request_read:
    reads:
      record: pull_request
      id: joinID([args.owner.lowerAscii(), args.repo.lowerAscii(), result.number])
      version: result.updated_at + " " + result.head.sha
      when: args.method == "get"
  update_pull_request: &pull_request
    writes:
      record: pull_request
      id: &pull joinID([args.owner.lowerAscii(), args.repo.lowerAscii(), args.pullNumber])
      recheck: &reread {tool: pull_request_read, args: {method: '"get"', owner: args.owner, repo: args.repo, pullNumber: args.pullNumber}}
      renew: true
  # These two are not renewed: the next write would rest on commits that the agent has not seen.
  merge_pull_request: &commits
    writes: {record: pull_request, id: *pull, recheck: *reread}
  update_pull_request_branch: *commits
  pull_request_review_write:
    cases:
      # A thread's id is not tied to the pull request that the call names.
      - {name: thread, when: args.method.endsWith("_thread"), writes: [], confirm: true}
      - {name: review, when: true, <<: *pull_request}

  delete_repository: {irreversible: true}

  # These only add something.
  add_comment_to_pending_review: &adds {writes: []}
  add_issue_comment: *adds
  add_reply_to_pull_request_comment: *adds
  create_branch: *adds
  create_pull_request: *adds
  create_repository: *adds
  fork_repository: *adds
  request_copilot_review: *adds

  get_commit: {}
  get_label: {}
  get_latest_release: {}
  get_me: {}
  get_release_by_tag: {}
  get_tag: {}
  get_team_members: {}
  get_teams: {}
  list_branches: {}
  list_commits: {}
  list_issue_fields: {}
  list_issue_types: {}
  list_issues: {}
  list_pull_requests: {}
  list_releases: {}
  list_repository_collaborators: {}
  list_tags: {}
  search_code: {}
  search_commits: {}
  search_issues: {}
  search_pull_requests: {}
  search_repositories: {}
  search_users: {}
