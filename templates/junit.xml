<?xml version="1.0" encoding="UTF-8"?>
{% set total = report.gates | length or 1 %}
{% set failures = report.gates | rejectattr("passed") | list | length %}
<testsuites name="reportgen" tests="{{ total }}" failures="{{ failures }}" errors="0">
  <testsuite name="{{ report.name }}" tests="{{ total }}" failures="{{ failures }}" errors="0" skipped="0" time="0"
    timestamp="{{ report.provenance.created[:19] }}">
  {% for gate in report.gates %}
    <testcase classname="{{ report.name }}" name="{{ gate.label }}" time="0">
    {% if gate.passed %}
      <system-out>{{ gate.detail }}</system-out>
    {% else %}
      <failure type="gate" message="{{ gate.detail }}">{{ gate.detail }}</failure>
    {% endif %}
    </testcase>
  {% else %}
    {# Some CI servers fail a job whose results hold no test. #}
    <testcase classname="{{ report.name }}" name="a report was made (no gate was set)" time="0">
      <system-out>{{ ([lead.headline] + lead.answers) | join(" ") }}</system-out>
    </testcase>
  {% endfor %}
  </testsuite>
</testsuites>
