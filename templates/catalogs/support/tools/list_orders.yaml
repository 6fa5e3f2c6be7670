description: List one customer's orders.
effect: read
input:
  type: object
  required: [customer]
  properties:
    customer: { type: string }
output:
  type: array
  items:
    type: object
    required: [id, item, euros, status]
    properties:
      id: { type: string }
      item: { type: string }
      euros: { type: number }
      status: { type: string }
# This handler reads sample data. Replace it with an `http` request to your shop.
handler: ./list_orders.ts
