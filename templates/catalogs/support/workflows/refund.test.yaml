- name: pays the order's price once finance approves
  input: { order: A100 }
  run: { user: ada }
  mocks:
    orders: &orders { output: [{ id: A100, item: kettle, euros: 49, status: delivered }] }
    review: { output: { by: fran } }
    pay: {}
  expect:
    calls:
      orders: { customer: ada }
      pay: { order: A100, euros: 49, approver: fran }

- name: pays nothing if finance rejects
  input: { order: A100 }
  mocks:
    orders: *orders
    review: { error: rejected }
  expect:
    error: rejected
    skipped: [pay]

- name: refuses another customer's order
  input: { order: B200 }
  run: { user: ada }
  expect:
    skipped: [review, pay]
