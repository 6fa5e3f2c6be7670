- name: finds a Chinese paragraph, though it has no spaces
  input: { query: 包裹多久到中国？ }
  expect:
    output: [{ heading: 配送 }]

- name: needs no accents or capitals
  input: { query: EXPEDITION }
  expect:
    output: [{ heading: Expédition }]

- name: finds nothing on another subject
  input: { query: giraffes }
  expect:
    output: []
