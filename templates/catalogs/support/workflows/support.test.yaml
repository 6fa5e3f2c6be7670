# The model's turns are scripted here, so these tests need no model.
- name: shows the model the help page, the customer's orders and the earlier messages
  run: { user: ada }
  mocks:
    sort: { output: { kind: question } }
    answer/model:
      - output: It costs 6 euros.
      - output: It arrives on Friday.
  messages:
    - text: How much is shipping?
      expect:
        reply: It costs 6 euros.
        told: { answer/model: [Shipping costs 6 euros] }
    - text: Where is my lamp?
      expect:
        calls: { orders: { customer: ada } }
        told: { answer/model: [A101, How much is shipping?] }

- name: holds a refund for finance, and goes on talking
  run: { user: ada }
  mocks:
    sort: [{ output: { kind: refund_request } }, { output: { kind: question } }]
    settle/model: { calls: [{ name: refund, with: { order: A100 } }] }
    answer/model: { output: Finance has not decided yet. }
    settle/refund/orders: { output: [{ id: A100, item: kettle, euros: 49, status: delivered }] }
    settle/refund/review: { after: never }
  messages:
    - text: Please refund my kettle.
      expect:
        status: waiting
        reply: I have asked our finance team to refund order A100. It is not approved yet.
    - text: Any news?
      expect: { reply: Finance has not decided yet. }
  expect:
    skipped: [settle/refund/pay]
