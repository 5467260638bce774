spec: api-spec.yaml

# The built-in author needs no model and no key.
author: builtin

# Antigen fills {port} with a free port.
baseUrl: http://localhost:{port}

# The shop keeps its data in memory, so the tests may change anything in it.
disposable: true

auth:
  users:
    # Tests act as the first user. This one has no credentials, so each test signs up its own.
    customer: {}
    staff:
      login:
        path: /api/v1/auth/login
        # The demo shop has this account built in. A real password belongs in a variable: "${env:NAME}".
        body: {email: staff@example.com, password: demo-staff-Kq72}

# Started before the tests and stopped after them, for both generateAITests and test.
server:
  mainClass: com.example.shop.Shop
  env:
    PORT: "{port}"
  readyPath: /api/v1/health
