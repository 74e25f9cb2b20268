<!-- For config.d of a ClickHouse server: where records go after CISTERN_COLD_AFTER_DAYS. -->
<clickhouse>
  <storage_configuration>
    <disks>
      <cistern_cold>
        <type>s3</type>
        <!-- The store's cold/ prefix, such as http://seaweedfs:8333/cistern/lake/cold/ -->
        <endpoint from_env="COLD_URL"/>
        <region from_env="AWS_REGION"/>
        <!-- AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, a web identity, a profile or a role. -->
        <use_environment_credentials>true</use_environment_credentials>
        <!-- ClickHouse must start while S3 is away. -->
        <skip_access_check>true</skip_access_check>
      </cistern_cold>
      <!-- The same place, for `cistern doctor`. The disk above would hide a fault behind hundreds of retries. -->
      <cistern_cold_probe>
        <type>s3</type>
        <endpoint from_env="COLD_URL"/>
        <region from_env="AWS_REGION"/>
        <use_environment_credentials>true</use_environment_credentials>
        <skip_access_check>true</skip_access_check>
        <s3_retry_attempts>1</s3_retry_attempts>
      </cistern_cold_probe>
    </disks>
    <policies>
      <cistern_cold>
        <volumes>
          <default>
            <disk>default</disk>
          </default>
          <cold>
            <disk>cistern_cold</disk>
            <perform_ttl_move_on_insert>false</perform_ttl_move_on_insert>
          </cold>
        </volumes>
        <move_factor>0</move_factor>
      </cistern_cold>
    </policies>
  </storage_configuration>
</clickhouse>
