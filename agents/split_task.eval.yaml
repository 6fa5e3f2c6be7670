# The cases are made up, and model-labelled. `expected` says whether the task needs splitting.
cases:
  - { input: { goal: Launch a blog, task: Fix the typo in the blog's title }, expected: false }
  - { input: { goal: Move house, task: Ring the removal firm to confirm the date }, expected: false }
  - { input: { goal: Hire a designer, task: Send Monday's candidate the office's address }, expected: false }
  - { input: { goal: Release version 2, task: Raise the version number in package.json }, expected: false }
  - { input: { goal: Hold a conference, task: Book a table for six for the speakers' dinner }, expected: false }
  - { input: { goal: Cut costs, task: Cancel the unused fax line }, expected: false }
  - { input: { goal: Sell online, task: Build a shop with accounts and payments }, expected: true }
  - { input: { goal: Grow abroad, task: Open an office in Lisbon }, expected: true }
  - { input: { goal: Hold a conference, task: Organise three days of talks for 500 guests }, expected: true }
  - { input: { goal: Cut costs, task: Move forty services to another cloud }, expected: true }
  - { input: { goal: Teach statistics, task: Write and publish a textbook }, expected: true }
  - { input: { goal: Move house, task: Sell the flat and buy a house }, expected: true }
scores:
  - id: splits
    value: ${{ (result.subtasks.length > 0) == case.expected }}
require: { splits: 0.8 }
