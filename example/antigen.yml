spec: api-spec.yaml

# The built-in author needs no model and no key.
author: builtin

# Antigen fills {port} with a free port.
baseUrl: http://localhost:{port}

# Started before the tests and stopped after them, for both generateAITests and test.
server:
  mainClass: com.example.shop.Shop
  env:
    PORT: "{port}"
  readyPath: /api/v1/health
