# For mcp-server-git: nothing is staged, unstaged, committed or checked out unless
# this run has seen the repository's present status.
#
# The status names the branch and the changed files, and not their content. So a
# further change to a file that is already listed goes unnoticed.
version: 1
name: git
tools:
  git_status:
    reads:
      record: status
      id: cleanPath(args.repo_path)
      empty_if: '!failed && !text.startsWith("Repository status:")'

  git_add: &change
    writes:
      record: status
      id: cleanPath(args.repo_path)
      recheck: {tool: git_status, args: {repo_path: args.repo_path}}
      renew: true
  git_commit: *change
  git_reset: *change  # which only unstages
  git_checkout: *change

  git_create_branch: {writes: []}

  git_diff_unstaged: {}
  git_diff_staged: {}
  git_diff: {}
  git_log: {}
  git_show: {}
  git_branch: {}
