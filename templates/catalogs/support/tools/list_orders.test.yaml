- name: lists only that customer's orders
  input: { customer: kenji }
  expect:
    output: [{ id: B200 }]
