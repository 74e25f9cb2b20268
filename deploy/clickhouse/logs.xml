<!-- For config.d of a ClickHouse server. Statements hold what callers search for, and no erasure reaches a log. -->
<clickhouse>
  <query_log remove="1"/>
  <query_thread_log remove="1"/>
  <query_views_log remove="1"/>
  <text_log remove="1"/>
  <error_log remove="1"/>
  <processors_profile_log remove="1"/>
  <opentelemetry_span_log remove="1"/>
  <asynchronous_insert_log remove="1"/>
  <!-- Below this level, the log file gets every statement, and the key values that it looked for. -->
  <logger>
    <level>warning</level>
  </logger>
  <!-- An error still quotes its statement. -->
  <query_masking_rules>
    <rule>
      <name>strings</name>
      <regexp>'[^']*'?</regexp>
      <replace>'?'</replace>
    </rule>
  </query_masking_rules>
</clickhouse>
