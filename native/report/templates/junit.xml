<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Antigen" tests="{{ tests }}" failures="{{ failures }}" errors="{{ errors }}">
{% for suite in suites %}
  <testsuite name="{{ suite.name }}" tests="{{ suite.cases | length }}" failures="{{ suite.failures }}" errors="{{ suite.errors }}" skipped="{{ suite.skipped }}">
  {% for case in suite.cases %}
    {% if case.verdict == "caught" %}
    <testcase classname="{{ suite.name }}" name="{{ case.name }}"/>
    {% else %}
    <testcase classname="{{ suite.name }}" name="{{ case.name }}">
      {% set tag = {"escaped": "failure", "inconclusive": "error", "excused": "skipped"}[case.verdict] %}
      <{{ tag }} message="{{ case.message }}">{{ case.details }}</{{ tag }}>
    </testcase>
    {% endif %}
  {% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
