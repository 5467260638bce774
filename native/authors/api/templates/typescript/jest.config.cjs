/* global module */
module.exports = {
  rootDir: "{{ up }}",
  roots: ["<rootDir>/{{ output }}"],
  testMatch: ["**/*.api-test.ts"],
  setupFilesAfterEnv: ["<rootDir>/{{ output }}/setup.ts"],
{% if application %}
  globalSetup: "<rootDir>/{{ output }}/global-setup.ts",
{% endif %}
{% if transformer == "ts-jest" %}
  transform: {
    "\\.ts$": [
      "ts-jest",
      {
        diagnostics: false,
        tsconfig: {
          module: "commonjs",
          target: "es2022",
          isolatedModules: true,
          verbatimModuleSyntax: false,
        },
      },
    ],
  },
{% else %}
  transform: { "\\.ts$": "{{ transformer }}" },
{% endif %}
{% if has_modules %}
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
{% endif %}
{% if runs_alone %}
  // Some tests change what the others have made.
  maxWorkers: 1,
{% endif %}
  testTimeout: 120_000,
};
