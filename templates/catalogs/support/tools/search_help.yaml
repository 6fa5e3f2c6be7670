description: Find the paragraphs of the help pages that best match a question.
effect: read
# The pages are locked and shipped like code, so run `tenon lock` after changing one.
files: [../help]
input:
  type: object
  required: [query]
  properties:
    query: { type: string }
output:
  type: array
  items:
    type: object
    required: [page, heading, text]
    properties:
      page: { type: string }
      heading: { type: string }
      text: { type: string }
handler: ./search_help.ts
