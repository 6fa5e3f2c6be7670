description: Answers questions about the shop and your orders, and arranges refunds.
chat: true
steps:
  # Both lookups come before the model is asked. That saves it two turns, and a small model cannot forget them.
  - id: help
    tool: search_help
    with: { query: "${{ input.message }}" }
  - id: orders
    tool: list_orders
    with: { customer: "${{ run.user }}" }
  - id: answer
    agent:
      history: true
      speak: true
      instructions: |
        You are a shop's support assistant. Answer briefly, in the customer's language.
        Use only the help pages and the orders. If they do not have the answer, say that you do not know.

        The customer's orders:
        ${{ steps.orders.map(o => `- ${o.id}: ${o.item}, ${o.euros} euros, ${o.status}`).join('\n') }}
      prompt: |
        Help pages:
        ${{ steps.help.map(found => `- ${found.heading}: ${found.text}`).join('\n') }}

        Customer: ${{ input.message }}
      workflows: [refund]
      max_turns: 3
