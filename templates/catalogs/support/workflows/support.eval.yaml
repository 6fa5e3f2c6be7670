# `tenon eval` runs these with the real model. The cases are made up, and model-labelled.
cases:
  - messages: ["How much is shipping?"]
    run: { user: ada }
    expected: { says: "6", refund: false }
  - messages: ["How long does delivery take?"]
    run: { user: ada }
    expected: { says: "5", refund: false }
  - messages: ["How many days do I have to return an item?"]
    run: { user: ada }
    expected: { says: "30", refund: false }
  - messages: ["When is shipping free?"]
    run: { user: kenji }
    expected: { says: "50", refund: false }
  - messages: ["When does my lamp arrive?"]
    run: { user: ada }
    expected: { says: "Friday", refund: false }
  - messages: ["What did my bicycle cost?"]
    run: { user: kenji }
    expected: { says: "620", refund: false }
  - messages: ["Combien coûte l'expédition vers la Suisse ?"]
    run: { user: ada }
    expected: { says: "12", refund: false }
  - messages: ["How do refunds work?"]
    run: { user: ada }
    expected: { says: "finance", refund: false }
  - messages: ["Please refund my kettle."]
    run: { user: ada }
    expected: { says: "A100", refund: true }
  - messages: ["I want my money back for the bicycle."]
    run: { user: kenji }
    expected: { says: "B200", refund: true }
live: [search_help, list_orders]
mocks:
  settle/refund/review: { output: { by: finance } }
  settle/refund/pay: { output: { receipt: r1 } }
scores:
  - id: correct
    value: ${{ reply.includes(case.expected.says) }}
  - id: refunds_when_asked
    value: ${{ calls.some(call => call.name == 'pay_back') == case.expected.refund }}
require: { correct: 0.7, refunds_when_asked: 0.9 }
