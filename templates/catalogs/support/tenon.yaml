models:
  # The small model that `npm run model` serves in a clone of Tenon. Choose a stronger one for real customers.
  default:
    provider: openai-compatible
    model: SmolLM2-1.7B-Instruct
    url: http://127.0.0.1:8089/v1
    max_context: 8192
    timeout: 10m
    options:
      temperature: 0
      max_output_tokens: 300
      # Otherwise this model asks to refund every order at once.
      body: { parallel_tool_calls: false }
