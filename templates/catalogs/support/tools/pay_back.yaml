description: Pay an order's price back.
input:
  type: object
  required: [order, euros, approver]
  properties:
    order: { type: string }
    euros: { type: number }
    approver: { type: string }
# This handler only writes a file in refunds/. Replace it with an `http` request to your payment provider.
handler: ./pay_back.ts
