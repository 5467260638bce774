# yaml-language-server: $schema=.antigen.schema.json
version: 1
{% if language %}
# The language of the API tests.
language: {{ language }}
{% endif %}
# The API's OpenAPI or Swagger description: a file or a URL.
{{ "spec: " ~ spec if spec else "# spec: openapi.yaml" }}

# Where the API runs. Antigen makes data there, so name a test server and never production.
{{ "baseUrl: " ~ base_url if base_url else "# baseUrl: http://localhost:8080" }}
{% if server %}
# Antigen starts the application on a free port, which stands for {port}. So do the tests, unless API_BASE_URL is set.
server:
  {{ server }}
{% else %}
# Or have Antigen start it on a free port, which stands for {port} in baseUrl.
# server:
#   command: ./start-server.sh
#   env: {PORT: "{port}"}
{% endif %}
# Credentials. Keep them in variables.
# auth:
#   {{ auth }}

# By default the tests change and delete only what they made, and leave out calls such as "delete all".
# Set this to true if the server may be wrecked: a container, or one that keeps its data in memory.
disposable: false

# Operations that may be called although they change what the tests did not make.
# allow: ["DELETE /cache"]

# Operations never to call.
# exclude: ["DELETE /admin/*"]

# Who writes the tests: builtin needs no model. auto takes a model if one is set up, or Claude Code if it is logged in.
author: auto

# The share of injected faults that the tests must catch.
validation:
  faultDetectionThreshold: 100%

# The goal of `antigen unit`, in percent.
# unit:
#   threshold: 80
#   mutationThreshold: 70
