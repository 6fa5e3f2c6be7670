description: Count the words in a text.
# A tool that changes nothing should say `read`, so that a call that failed or was cut off can be made again.
effect: write
input:
  type: object
  required: [text]
  properties:
    text: { type: string }
output:
  type: object
  required: [words]
  properties:
    words: { type: integer }
handler: ./__NAME__.ts
