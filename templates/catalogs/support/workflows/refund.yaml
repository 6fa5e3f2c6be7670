description: Refund an order. Use it only when the customer asks for their money back.
input:
  type: object
  required: [order]
  properties:
    order: { type: string, description: The order's id }
# The model chooses only the id. The customer and the amount never come from it.
steps:
  - id: orders
    tool: list_orders
    with: { customer: "${{ run.user }}" }
  - id: order
    value: ${{ steps.orders.find(order => order.id == input.order) }}
  - id: refuse
    if: steps.order == null || steps.order.status == 'refunded'
    return: This customer has no such order, or it is refunded already.
  - id: tell
    say: I have asked our finance team to refund order ${{ input.order }}. It is not approved yet.
  - id: review
    approval:
      message: Refund ${{ steps.order.euros }} euros to ${{ run.user }} for the ${{ steps.order.item }} (${{ input.order }})?
      approvers: [finance]
  - id: pay
    tool: pay_back
    with:
      order: ${{ input.order }}
      euros: ${{ steps.order.euros }}
      approver: ${{ steps.review.by }}
result: Finance approved the refund, and ${{ steps.order.euros }} euros were paid back.
