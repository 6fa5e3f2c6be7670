description: Answers questions about the shop and your orders, and arranges refunds.
chat: true
# A small model calls whatever it is offered, so it gets one narrow job at a time, and the lookups are made for it.
steps:
  - id: help
    tool: search_help
    with: { query: "${{ input.message }}" }
  - id: orders
    tool: list_orders
    with: { customer: "${{ run.user }}" }
  - id: sort
    agent:
      instructions: |
        Classify the customer's last message. Examples:
        "Where is my parcel?" is a question.
        "I want my money back." is a refund_request.
        "How do refunds work?" is a question.
        "Refund the chair, please." is a refund_request.
        "Hello" is other.
      history: 2
      output:
        type: object
        required: [kind]
        properties:
          kind: { enum: [question, refund_request, other] }
  - id: facts
    value: >-
      ${{ steps.orders.map(o => `Order ${o.id} is a ${o.item} for ${o.euros} euros. Its status: ${o.status}.`).join('\n') }}
  - id: reply
    switch:
      - id: settle
        if: steps.sort.kind == 'refund_request'
        agent:
          instructions: |
            Call refund for the order that the customer means. Then tell them the outcome in one sentence.
            ${{ steps.facts }}
          # With `history`, a small model copies its earlier answers and makes no call, so they are quoted here.
          prompt: |
            ${{ conversation.messages.slice(-2).map(m => `${m.role}: ${m.text}`).join('\n') }}
            user: ${{ input.message }}
          workflows: [refund]
          max_turns: 3
          speak: true
      - id: answer
        agent:
          instructions: You are a shop's support assistant. Answer in one or two sentences, using only the facts given.
          prompt: |
            Facts:
            ${{ steps.facts }}
            ${{ steps.help.map(found => found.text).join('\n') }}

            Question: ${{ input.message }}
          history: true
          speak: true
