# The cases are made up, and model-labelled.
cases: { file: ./triage.cases.csv }
mocks:
  find_bugs: { output: [] }
scores:
  - id: severity
    value: ${{ result.severity == case.expected }}
  - id: searched
    value: ${{ calls.some(call => call.name == 'find_bugs') }}
require: { severity: 0.8 }
