export default defineConfig({
  test: {
    include: ["{{ output }}/**/*.api-test.ts"],
    setupFiles: ["{{ output }}/setup.ts"],
{% if application %}
    globalSetup: ["{{ output }}/global-setup.ts"],
{% endif %}
{% if runs_alone %}
    // Some tests change what the others have made.
    fileParallelism: false,
{% endif %}
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
