# The cases are made up, and model-labelled. `expected` is text that the new file must have.
cases:
  - name: mends a sum
    input: { worktree: &worktree /work/worktrees/0123456789ab, task: sum returns the difference. Make it add. }
    mocks: { read_file: { output: "export const sum = (a, b) => a - b;" } }
    expected: "a + b"
  - name: mends a typo
    input: { worktree: *worktree, task: Correct the spelling of the greeting. }
    mocks: { read_file: { output: "export const greeting = 'Wellcome';" } }
    expected: "Welcome"
  - name: raises a limit
    input: { worktree: *worktree, task: Raise the limit to 50. }
    mocks: { read_file: { output: "export const limit = 20;" } }
    expected: "50"
  - name: includes the boundary
    input: { worktree: *worktree, task: isAdult must be true at exactly 18. }
    mocks: { read_file: { output: "export const isAdult = (age) => age > 18;" } }
    expected: ">= 18"
  - name: trims
    input: { worktree: *worktree, task: Make clean remove the spaces around its text. }
    mocks: { read_file: { output: "export const clean = (text) => text;" } }
    expected: ".trim()"
mocks:
  list_files: { output: [index.js] }
  write_file: { output: Written. }
scores:
  - id: mended
    value: ${{ calls.some(call => call.name == 'write_file' && (call.input.content ?? '').includes(case.expected)) }}
  - id: read_first
    value: ${{ calls.find(call => call.name != 'list_files')?.name == 'read_file' }}
require: { mended: 0.8 }
