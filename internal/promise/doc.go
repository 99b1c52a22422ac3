// Package promise holds only tests. They keep the promises that span the whole project:
// every command and flag of a release is still there, the steps that a release recorded
// still give the same events, and imports run one way.
package promise
